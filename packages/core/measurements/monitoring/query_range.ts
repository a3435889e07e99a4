/** What Prometheus's HTTP API answers for a range of time: a matrix, with the samples of each series. */
import * as z from "zod/mini";
import { errorAt, type TextFile } from "../../tables/mod.ts";
import { checkJson, findJson } from "../json.ts";
import type { Samples } from "./samples.ts";

const RAW_COUNTERS = 'Export the counters as they are, with no rate() or sum(): the query is {__name__=~"nv_.*"}';

/** Reads every series of one or more answers, and returns the number of samples that were taken. */
export function readQueryRange(file: TextFile, samples: Samples): number {
  if (!/"resultType"\s*:\s*"matrix"/.test(file.text)) return 0;
  // An answer may hold millions of samples, so it is parsed a series at a time, and they are checked by hand.
  const schema = z.object({ metric: z.record(z.string(), z.string()), values: z.custom<unknown[]>(Array.isArray) });
  let [count, unnamed] = [0, -1];
  for (const found of findJson(file, /\{\s*"(?:metric|values)"\s*:/g)) {
    const { metric: labels, values } = checkJson(found, schema, "a series");
    if (labels.__name__ === undefined) unnamed = found.offset;
    const series = samples.series(labels.__name__ ?? "", new Map(Object.entries(labels)), "");
    for (const sample of series ? values : []) {
      if (!Array.isArray(sample) || !(sample[0] > 0 && Number.isFinite(sample[0])))
        throw errorAt(file, found.offset, "Cannot read a series: a sample has no time", "Save it again, unchanged");
      const value = Number(sample[1]);
      if (!(value >= 0 && Number.isFinite(value))) continue;
      series?.set(sample[0], value);
      count++;
    }
  }
  if (count > 0) return count;
  if (unnamed >= 0) throw errorAt(file, unnamed, "Its series have no metric name", RAW_COUNTERS);
  return 0;
}
