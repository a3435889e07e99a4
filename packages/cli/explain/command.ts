import type { Command } from "commander";
import { addScenarioOptions } from "../scenario/mod.ts";
import { EXIT, print, printJson } from "../terminal/mod.ts";
import { answerFor, type ExplainFlags } from "./answer.ts";
import { howToKeepProfile, withSavedProfile } from "./fitted_profile.ts";
import { changeItems, timeTable } from "./outlook_text.ts";
import { explanationReport } from "./page.ts";
import { explanationText } from "./text.ts";

interface Flags extends ExplainFlags {
  json?: boolean;
  html?: string;
}

async function run(paths: string[], flags: Flags): Promise<void> {
  const answer = answerFor(paths, flags);
  const { explanation, outlook } = answer;
  // An overloaded server has no mean latency to divide up.
  const tables = outlook && !outlook.point.overloaded ? [timeTable(outlook)] : [];
  const changes = [
    ...(outlook ? changeItems(outlook) : []),
    ...(answer.fittedWith ? [howToKeepProfile(paths, answer.fittedWith)] : []),
  ];
  if (flags.json) printJson({ ...explanation, bottleneck: explanation.bottleneck ?? null, prediction: outlook });
  else print(explanationText(explanation, tables, changes));
  if (flags.html !== undefined) {
    const { writeReport } = await import("../report/mod.ts");
    writeReport(flags.html, explanationReport(withSavedProfile(answer, flags.html), flags, tables, changes));
  }
  process.exitCode = explanation.bottleneck ? EXIT.done : EXIT.inconclusive;
}

export function define(command: Command): void {
  command
    .description(
      "Says what limits a deployment at the highest load measured, and what would and would not help. " +
        "With a repository it also predicts the best changes; the flags for costs and the load serve that prediction.",
    )
    .argument("[paths...]", "measurement files, run folders and a model repository; - is standard input");
  addScenarioOptions(command)
    .option("--no-predict", "explain the measurements only, which is instant")
    .option("--html <file>", "write a page that works offline")
    .action(run);
}
