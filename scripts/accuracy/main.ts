/**
 * Prints the table of published measurements in docs/accuracy.md. FOLDER holds the data sets, which are not part of this
 * project. `--points` also lists every point, on stderr.
 */
import { InputError, Random } from "@tritonsim/core";
import { Command } from "commander";
import { DATA_SETS } from "./data_sets.ts";
import { choices, type Draw, describePair, HEADER, predictSplit, scoreRow } from "./score.ts";

/** A choice among fewer configs says little. */
const LEAST_CONFIGS = 4;

const command = new Command("tsx scripts/accuracy/main.ts")
  .argument("<folder>")
  .option("--draws <n>", "seeded choices of calibration runs", Number, 10)
  .option("--only <pattern>", "the data sets whose name matches", "")
  .option("--effort <n>", "as simulate takes it", Number, 0.25)
  .option("--points")
  .parse();
const {
  draws: count,
  only,
  effort,
  points,
} = command.opts<{ draws: number; only: string; effort: number; points?: true }>();

try {
  console.log(HEADER);
  const pooled: Draw[] = Array.from({ length: count }, () => ({ pairs: [], choices: [] }));
  for (const { name, isSweep, draw } of DATA_SETS.filter((set) => new RegExp(only).test(set.name))) {
    const draws = pooled.map((all, index) => {
      const split = draw(command.args[0] ?? "", new Random(index + 1, name));
      const pairs = predictSplit(split, { effort });
      const own = { pairs, choices: isSweep && split.unseen.length >= LEAST_CONFIGS ? choices(pairs) : [] };
      if (points)
        console.error([`From ${split.seen.map((run) => run.name).join(", ")}:`, ...pairs.map(describePair)].join("\n"));
      if (isSweep) all.pairs.push(...pairs);
      all.choices.push(...own.choices);
      return own;
    });
    console.log(scoreRow(name, draws));
  }
  console.log(scoreRow("**All sweeps of one model**", pooled));
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  console.error(`${error.message}\n${error.fix}`);
  process.exitCode = 2;
}
