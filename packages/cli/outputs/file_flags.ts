/** What every flag that names a file or a folder does with it. */
import { readProfile } from "@tritonsim/core/files";
import type { Option } from "commander";

/** A kind of output. */
export interface OutputKind {
  name: string;
  /** Whether a file, of which `start` is the beginning, is an earlier output of this kind. */
  isOne?: (start: string, path: string) => boolean;
  /** Whether it may replace only its own kind. It is the one that a slip of the shell's completion lands on. */
  isStrict?: boolean;
  /** Whether its command makes the folder that it goes into. */
  makesFolder?: boolean;
  /** For a folder, the paths in it that get written. */
  holds?: RegExp;
  /** The variable of the environment that names it when the flag is absent. */
  variable?: string;
}

function isProfile(_: string, path: string): boolean {
  try {
    return Boolean(readProfile(path));
  } catch {
    return false;
  }
}

/** By each flag's long name and the name of its value. A test asks for a line here for every flag that takes a path. */
export const FILE_FLAGS: Record<string, OutputKind | "input"> = {
  "--html <file>": { name: "page", isOne: (start) => start.includes("<title>tritonsim</title>"), isStrict: true },
  "--output <file>": { name: "profile", isOne: isProfile, isStrict: true },
  "--timeline <file>": { name: "timeline", isOne: (start) => start.includes('"traceEvents"') },
  "--diff <file>": { name: "patch", isOne: (start) => /^--- .*\n\+\+\+ /.test(start) },
  "--manifest <file>": { name: "manifest", isOne: (start) => start.includes("Planned by tritonsim") },
  "--junit <file>": { name: "JUnit report", isOne: (start) => start.includes("<testsuites"), makesFolder: true },
  "--summary <file>": { name: "summary", makesFolder: true, variable: "GITHUB_STEP_SUMMARY" },
  "--output <folder>": {
    name: "run",
    makesFolder: true,
    holds: /^(\d+[\\/])?(run\.json|perf\.csv|(stats|metrics)_(before|after)\.\w+|model_repository([\\/].*)?|\d+)$/,
  },
  "--save <folder>": { name: "saved files", makesFolder: true, holds: /^page-\d+\.json$/ },
  "--monitoring <path>": "input",
  "--profile <file>": "input",
  "--scenario <file>": "input",
  "--arrivals <file>": "input",
  "--demand <file>": "input",
  "--images <path>": "input",
  "--samples <path>": "input",
  "--python <path>": "input",
  "--ssl-grpc-root-certifications-file <file>": "input",
  "--ssl-grpc-private-key-file <file>": "input",
  "--ssl-grpc-certificate-chain-file <file>": "input",
};

/** A flag's key in {@link FILE_FLAGS}, if its value is a path. */
export function takesPath({ flags }: Option): string | undefined {
  return /--\S+ <(file|folder|path)>$/.exec(flags)?.[0];
}
