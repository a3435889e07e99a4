import { availableParallelism } from "node:os";
import { localEvaluator, type Plan, planWith } from "@tritonsim/analysis/plan";
import { counted, encodeConfig } from "@tritonsim/core";
import { writeAtomically } from "@tritonsim/core/files";
import type { Command } from "commander";
import { addScenarioOptions, type Inputs, readInputs, type ScenarioFlags } from "../scenario/mod.ts";
import { EXIT, print, printJson, progress, warn } from "../terminal/mod.ts";
import { diffOf, editsOf, writeEdits } from "./apply.ts";
import { entryFlag, recordFlags, type TypedFlag, verifyCommand } from "./confirm.ts";
import { addPlanOptions, type PlanFlags } from "./options.ts";
import { planReport } from "./page.ts";
import { Pool } from "./pool.ts";
import { planContent, planText } from "./text.ts";

/** A round of the search has too few tasks to keep more threads busy. */
const MOST_USEFUL_WORKERS = 8;

interface Flags extends ScenarioFlags, PlanFlags {
  verbose?: boolean;
  write?: boolean;
  diff?: string;
  html?: string;
  json?: boolean;
}

async function search({ repository, profile, scenario }: Inputs, flags: Flags): Promise<Plan> {
  const { gpu, workers = Math.min(availableParallelism(), MOST_USEFUL_WORKERS) } = flags;
  const asked = gpu === undefined ? scenario : { ...scenario, host: { ...scenario.host, gpu } };
  const pool = new Pool(workers);
  const evaluator = workers > 1 ? pool.evaluator.bind(pool) : localEvaluator;
  const status = progress();
  try {
    return await planWith(
      evaluator,
      { repository, profile, scenario: asked },
      {
        ...flags,
        onProgress: (simulated, stage) => status.update(`${counted(simulated, "simulation")} so far, ${stage}`),
      },
    );
  } finally {
    status.done();
    await pool.close();
  }
}

async function run(paths: string[], flags: Flags, typed: TypedFlag[]): Promise<void> {
  const inputs = readInputs(paths, flags);
  const found = await search(inputs, flags);
  const edits = found.met ? editsOf(inputs.unchanged, [...inputs.settings, ...found.finalists[0].settings]) : [];
  const diff = diffOf(edits);
  const isWritten = flags.write === true && edits.length > 0;
  if (flags.diff !== undefined) writeAtomically(flags.diff, encodeConfig(diff));
  const { modelConfigName, disableAutoCompleteConfig } = flags;
  // Only the repository is read again: any other input may have been a pipe.
  if (isWritten)
    writeEdits(edits, readInputs(inputs.repositoryPaths, { modelConfigName, disableAutoCompleteConfig }).unchanged);
  const written = isWritten ? edits.map(({ after }) => after.file) : [];
  // The settings of the runners-up count from the configs as they were.
  const confirmable = found.met ? found.finalists.slice(0, isWritten ? 1 : undefined) : [];
  const given = [...typed, ...entryFlag(inputs)];
  const commands = confirmable.map((candidate) => verifyCommand(paths, given, candidate, isWritten));
  for (const warning of found.warnings) warn(warning);
  const content = planContent(found, commands, inputs.profile.host?.gpu);
  if (flags.json) printJson({ ...found, diff, written, commands });
  else {
    print(planText(content, diff, flags.verbose === true));
    if (flags.write) print(`\n${isWritten ? `Wrote ${written.length} of the configs.` : "Nothing was written."}`);
  }
  if (flags.html !== undefined)
    (await import("../report/mod.ts")).writeReport(flags.html, { ...planReport(found, content, inputs, flags), diff });
  process.exitCode = found.met ? EXIT.done : EXIT.no;
}

export function define(command: Command): void {
  command
    .description(
      "Searches instance counts and batching for the best configs within an SLO. Exits with 1 if none meets it.",
    )
    .argument("[repository...]", "the model repositories of one server");
  const typed = recordFlags(addPlanOptions(command), addScenarioOptions);
  command
    .option("--verbose", "also show the runners-up, the trade-offs, the sweep and every caveat")
    .option("--write", "apply the answer to the configs: all of them, or none")
    .option("--diff <file>", "save the answer as a patch, which patch -p0 applies")
    .option("--html <file>", "write a page that works offline")
    .action((paths: string[], flags: Flags) => run(paths, flags, typed));
}
