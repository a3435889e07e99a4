/**
 * Prints the table of docs/real-gpus.md: `npx tsx scripts/accuracy/main.ts FOLDER [--points]`. FOLDER holds the
 * published data sets, which are not part of this project. `--points` also lists every point, on stderr.
 */
import { InputError } from "@tritonsim/core";
import { describePair, HEADER, scoreRow } from "./score.ts";
import { TRIALS } from "./trials.ts";

const [folder, flag, ...extra] = process.argv.slice(2);
if (!folder || (flag ?? "--points") !== "--points" || extra.length > 0) {
  console.error("Usage: npx tsx scripts/accuracy/main.ts FOLDER [--points]");
  process.exit(2);
}

try {
  console.log(HEADER);
  for (const trial of TRIALS) {
    for (const [name, pairs] of Object.entries(trial(folder))) {
      console.log(scoreRow(name, pairs));
      if (flag) console.error(pairs.map(describePair).join("\n"));
    }
  }
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  console.error(`${error.message}\n${error.fix}`);
  process.exitCode = 2;
}
