/** Reads the files of runs, and thins out scrapes of which there are too many. */
import { groupBy } from "../collections.ts";
import {
  gatherMonitoring,
  MAX_SAMPLES,
  MAX_SCRAPES,
  originsOf,
  type RunInput,
  SampleBudget,
  samplesInScrape,
} from "../measurements/mod.ts";
import { sumOf } from "../statistics.ts";
import { decodeText } from "../text.ts";
import { readBytes } from "./io.ts";

/** The largest measurement file. */
export const MAX_MEASUREMENT_BYTES = 128 * 2 ** 20;

/** A server with fewer scrapes than this is never thinned. */
const FEW_SCRAPES = 100;

function readText(path: string): string {
  return decodeText(readBytes(path, MAX_MEASUREMENT_BYTES));
}

/** The long series of scrapes among some files, each in order of time, with the samples in one of its scrapes. */
function seriesOfScrapes(paths: readonly string[]): { paths: string[]; samples: number }[] {
  const timed = originsOf(paths).flatMap(({ source, seconds }, index) =>
    seconds === undefined ? [] : { source, seconds, path: paths[index] ?? "" },
  );
  return [...groupBy(timed, ({ source }) => source).values()]
    .filter(({ length }) => length >= FEW_SCRAPES)
    .map((own) => {
      own.sort((a, b) => a.seconds - b.seconds);
      // Any one scrape may have failed.
      const tried = [0.25, 0.5, 0.75].flatMap((share) => own[Math.floor(share * own.length)] ?? []);
      const counts = tried.map((one) => samplesInScrape({ path: one.path, text: readText(one.path) }, one));
      return { paths: own.map(({ path }) => path), samples: Math.max(...counts) };
    })
    .filter(({ samples }) => samples > 0);
}

/** Reads some of a list of files at a time, within limits that hold for the whole list. */
export class InputReader {
  readonly warnings: string[] = [];
  private readonly budget = new SampleBudget();
  private readonly skipped = new Set<string>();
  private done = 0;
  private readonly total: number;

  constructor(
    paths: readonly string[],
    private readonly onProgress?: (share: number) => void,
  ) {
    const series = seriesOfScrapes(paths);
    const scrapes = sumOf(series, (one) => one.paths.length);
    const every = Math.ceil(
      Math.max(scrapes / MAX_SCRAPES, sumOf(series, (one) => one.paths.length * one.samples) / MAX_SAMPLES),
    );
    // The counters run on, so what is skipped is not lost: the windows only get longer.
    for (const one of series)
      for (const [index, path] of one.paths.entries()) if (index % every > 0) this.skipped.add(path);
    if (every > 1) {
      const effect = `no request is lost, but windows are ${every} times as long, so short peaks are flattened`;
      this.warnings.push(`Of ${scrapes} scrapes, one in ${every} is read: ${effect}. Pass a shorter time to read all`);
    }
    this.total = paths.length - this.skipped.size;
  }

  read(paths: readonly string[]): RunInput[] {
    const read = (path: string) => () => {
      this.onProgress?.(Math.min(1, this.done++ / this.total));
      return readText(path);
    };
    const files = paths.filter((path) => !this.skipped.has(path)).map((path) => ({ path, read: read(path) }));
    return gatherMonitoring(files, this.budget);
  }
}
