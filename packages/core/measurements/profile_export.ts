/** perf_analyzer's `--profile-export-file`: the times of every request, in nanoseconds. */
import * as z from "zod/mini";
import { isRecord } from "../collections.ts";
import type { TextFile } from "../tables/mod.ts";
import { checkJson, type Found, readEach } from "./json.ts";
import { type Load, loadName, makeRun, PERCENTILES, type Reading } from "./reading.ts";
import type { Latency, MeasuredPoint } from "./run.ts";

/** perf_analyzer reports on the last three windows of a level; the earlier ones are its warm-up. */
const REPORTED_WINDOWS = 3;

function exportSchema() {
  const time = z.number().check(z.gte(0), z.lte(2 ** 64));
  const experiment = z.object({
    experiment: z.object({ mode: z.enum(["concurrency", "request_rate"]), value: z.number().check(z.gte(0)) }),
    requests: z.array(z.object({ timestamp: time, response_timestamps: z.array(time) })),
    window_boundaries: z.array(time),
  });
  return z.object({ experiments: z.array(experiment) });
}

type Experiment = z.infer<ReturnType<typeof exportSchema>>["experiments"][number];

function loadOf({ experiment }: Experiment): Load {
  return { [experiment.mode === "concurrency" ? "concurrency" : "requestRate"]: experiment.value || undefined };
}

function pointOf(experiment: Experiment, batchSize: number): MeasuredPoint[] {
  const { requests, window_boundaries } = experiment;
  const windows = window_boundaries.slice(-REPORTED_WINDOWS - 1);
  const [start = 0, end = 0] = [windows[0], windows.at(-1)];
  // Parsing rounds these times to 256 ns, which is below the microsecond that anything here is reported to.
  const latencies = requests
    .flatMap(({ timestamp, response_timestamps }) => {
      const answered = response_timestamps.at(-1) ?? -1;
      return answered >= Math.max(start, timestamp) && answered <= end ? [(answered - timestamp) / 1e6] : [];
    })
    .sort((a, b) => a - b);
  const count = latencies.length;
  if (count === 0 || end <= start) return [];
  const mean = latencies.reduce((sum, ms) => sum + ms, 0) / count;
  const latencyMs: Partial<Latency> = { mean };
  for (const key of PERCENTILES) latencyMs[key] = latencies[Math.round((Number(key.slice(1)) / 100) * (count - 1))];
  const squares = latencies.reduce((sum, ms) => sum + (ms - mean) ** 2, 0);
  return [
    {
      ...loadOf(experiment),
      throughput: (count * batchSize * 1e9) / (end - start),
      latencyMs,
      latencyDeviationMs: count > 1 ? Math.sqrt(squares / (count - 1)) : undefined,
      requestCount: count,
      models: new Map(),
    },
  ];
}

function readOne(found: Found, batchSize: number): Reading | undefined {
  if (!isRecord(found.value) || !("experiments" in found.value)) return undefined;
  const { path } = found.file;
  const { experiments } = checkJson(found, exportSchema(), "the profile export");
  const levels = experiments.map((experiment) => ({
    load: loadOf(experiment),
    points: pointOf(experiment, batchSize),
  }));
  const points = levels.flatMap((level) => level.points);
  const lost = levels.filter((level) => level.points.length === 0).map(({ load }) => loadName(load));
  const why = `no request ended inside a measurement window at ${lost.join(" or ") || "any load"}`;
  if (points.length === 0) return { empty: [why] };
  const warnings = lost.length > 0 ? [`${path}: ${why}`] : [];
  return { sweeps: [{ source: "profile export", run: makeRun(path, { points }) }], warnings };
}

/** Reads a profile export, or returns undefined if this is not one. The file does not give the batch size. */
export function readProfileExport(file: TextFile, batchSize = 1): Reading | undefined {
  if (!/"experiments"\s*:/.test(file.text) || !file.text.includes('"experiment"')) return undefined;
  return readEach(file, /\{\s*"/g, (found) => readOne(found, batchSize));
}
