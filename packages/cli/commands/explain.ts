import type { Command } from "commander";
import { answerFor, type ExplainFlags } from "../explain/answer.ts";
import { formatOutlook } from "../explain/outlook.ts";
import { formatExplanation } from "../explain/text.ts";
import { addScenarioOptions } from "../scenario/options.ts";
import { EXIT, print, printJson } from "../terminal/output.ts";

interface Flags extends ExplainFlags {
  json?: boolean;
}

function run(paths: string[], flags: Flags): void {
  const { explanation, outlook } = answerFor(paths, flags);
  if (flags.json) printJson({ ...explanation, bottleneck: explanation.bottleneck ?? null, prediction: outlook });
  else print(formatExplanation(explanation, outlook ? formatOutlook(outlook) : []));
  process.exitCode = explanation.bottleneck ? EXIT.done : EXIT.inconclusive;
}

export function define(command: Command): void {
  command
    .description(
      "Says what limits a deployment at the highest load measured, and what would and would not help. " +
        "With a repository it also predicts the best changes; the flags for costs and the load serve that prediction.",
    )
    .argument("[paths...]", "measurement files, run folders and a model repository; - is standard input");
  addScenarioOptions(command).option("--no-predict", "explain the measurements only, which is instant").action(run);
}
