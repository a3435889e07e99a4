/** Fails if the source breaks a rule about what may import what. */
import { importFaults } from "./import_rules.ts";
import { sourceFiles } from "./project_files.ts";

const faults = importFaults(sourceFiles());
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
