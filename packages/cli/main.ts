import { InputError } from "@tritonsim/core";
import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { EXIT, printError } from "./terminal/output.ts";

interface Entry {
  summary: string;
  /** Only the command that runs is loaded, so that `simulate` never pays for gRPC or sharp. */
  load: () => Promise<{ define: (command: Command) => void }>;
}

const COMMANDS: Record<string, Entry> = {
  check: { summary: "say whether Triton would load a repository", load: () => import("./commands/check.ts") },
  explain: { summary: "say what limits a measured deployment", load: () => import("./commands/explain.ts") },
  calibrate: { summary: "fit a cost profile to measurements", load: () => import("./commands/calibrate.ts") },
  simulate: { summary: "predict throughput, latency and the bottleneck", load: () => import("./commands/simulate.ts") },
  compare: { summary: "put set-ups side by side, or gate on an SLO", load: () => import("./commands/compare.ts") },
  plan: { summary: "search for the best configuration", load: () => import("./commands/plan.ts") },
  measure: { summary: "measure a live Triton", load: () => import("./commands/measure.ts") },
  verify: { summary: "hold predictions against a live Triton", load: () => import("./commands/verify.ts") },
};

async function main(args: string[]): Promise<void> {
  const program = new Command("tritonsim").description(manifest.description).version(manifest.version).exitOverride();
  const wanted = args[0] === "help" ? args[1] : args[0];
  for (const [name, { summary, load }] of Object.entries(COMMANDS)) {
    const command = program.command(name).summary(summary);
    if (name !== wanted) continue;
    (await load()).define(command);
    command.option("--json", "print one JSON object instead of text");
    command.showHelpAfterError(`Run "tritonsim ${name} --help" for the options`);
  }
  await program.parseAsync(args, { from: "user" });
}

// A reader that stops early, as `head` does, is no fault.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code === "EPIPE") return;
    if (stream === process.stdout)
      printError(new InputError(`Cannot print: ${error.message}`, "Check the redirection"));
    process.exitCode = EXIT.badInput;
  });
}

try {
  await main(process.argv.slice(2));
} catch (error) {
  if (error instanceof InputError) printError(error);
  else if (!(error instanceof CommanderError)) throw error;
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? EXIT.done : EXIT.badInput;
}
