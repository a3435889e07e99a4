import { MAX_GPUS } from "@tritonsim/core";
import { readRuns } from "@tritonsim/core/files";
import { type ExplainOptions, explain } from "@tritonsim/simulator/explain";
import type { Command } from "commander";
import { formatExplanation } from "../explain/text.ts";
import { integerFlag, numberFlag } from "../flags.ts";
import { EXIT, print, printJson, warn } from "../terminal/output.ts";

interface Flags extends ExplainOptions {
  model?: string;
  batchSize?: number;
  json?: boolean;
}

function run(paths: string[], flags: Flags): void {
  const runs = readRuns(paths, { model: flags.model, batchSize: flags.batchSize });
  const warnings = [...new Set(runs.flatMap((one) => one.warnings))];
  const explanation = explain(runs, flags);
  for (const warning of warnings) warn(warning);
  if (flags.json) printJson({ ...explanation, bottleneck: explanation.bottleneck ?? null, warnings });
  else print(formatExplanation(explanation, []));
  process.exitCode = explanation.bottleneck ? EXIT.done : EXIT.inconclusive;
}

export function define(command: Command): void {
  command
    .description("Say what limits a deployment at the highest load measured, and what would and would not help.")
    .argument("<paths...>", "measurement files, run folders and a model repository; - is standard input")
    .option("-m, --model <name>", "the entry model, where the files do not name it")
    .option("-b, --batch-size <n>", "items in a request, where the files do not give it", integerFlag(1))
    .option("--gpus <n>", "GPUs of the host that was measured", integerFlag(0, MAX_GPUS))
    .option("--host-cores <n>", "cores of the host that was measured", numberFlag(0.01))
    .option("--link-gbps <n>", "bandwidth between client and server", numberFlag(0.001))
    .action(run);
}
