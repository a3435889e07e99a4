/**
 * A range of Triton's metrics, a page at a time. `query_range` gives each value the time of a step and not of its scrape,
 * which blurs short windows, so the samples are fetched as they were stored unless there are too many.
 */
import {
  formatDuration,
  formatTime,
  groupBy,
  highest,
  InputError,
  MAX_SAMPLES,
  MAX_SCRAPES,
  METRICS,
  sumOf,
} from "@tritonsim/core";
import * as z from "zod/mini";
import { type Prometheus, TooLargeError } from "./prometheus.ts";

/** The samples that a page is meant to hold: about 20 MB. */
const PAGE_SAMPLES = 800_000;
/** Prometheus refuses more than 11,000 points for a series. */
const PAGE_POINTS = 10_000;
/** A page is not halved below this length. */
const LEAST_PAGE_SECONDS = 30;
/** The series that are read for one of a model's successes: its other counters, and a failure for each of four reasons. */
const SERIES_PER_MODEL = 13;
/** The samples are first counted in this many parts of the range, none shorter than this. */
const PROBES = 8;
const PROBE_SECONDS = 300;

const SUCCESSES = "nv_inference_request_success";

/** What to fetch. Times are Unix seconds. */
export interface MonitoringQuery {
  fromSeconds: number;
  toSeconds: number;
  /** Label matchers, with or without their braces. */
  selector?: string | undefined;
  /** Above this many, the samples are thinned. Default: as many as can be read. */
  maxSamples?: number;
  onWarning?: (text: string) => void;
}

/** One answer, as the server wrote it. */
export interface Page {
  text: string;
  seconds: number;
  /** The share of the range that has been fetched. */
  share: number;
}

/** The samples of one series, and the server that it is of. */
interface Count {
  target: string;
  samples: number;
}

function countsIn(text: string, prometheus: Prometheus): Count[] {
  const series = z.object({ metric: z.record(z.string(), z.string()), value: z.tuple([z.number(), z.string()]) });
  try {
    const { result } = z.object({ data: z.object({ result: z.array(series) }) }).parse(JSON.parse(text)).data;
    return result.map(({ metric, value }) => ({
      target: `${metric.pod} ${metric.instance}`,
      samples: Number(value[1]),
    }));
  } catch {
    throw new InputError("Cannot read its answer", "Check that it is a Prometheus server", { file: prometheus.name });
  }
}

/** Calls `ask` for one part of a range after another. A part that is refused for its size is halved, and so are the rest. */
async function* inParts(
  { fromSeconds, toSeconds }: MonitoringQuery,
  first: number,
  step: number,
  ask: (from: number, to: number) => Promise<string>,
): AsyncGenerator<Page> {
  for (let [from, length] = [fromSeconds, first]; from < toSeconds; ) {
    const to = Math.min(toSeconds, from + step * Math.max(1, Math.floor(length / step)));
    try {
      yield { text: await ask(from, to), seconds: to - from, share: (to - fromSeconds) / (toSeconds - fromSeconds) };
      from = to;
    } catch (error) {
      length = (to - from) / 2;
      if (!(error instanceof TooLargeError) || length < Math.max(step, LEAST_PAGE_SECONDS)) throw error;
    }
  }
}

/** The pages of a range, in order of time. */
export async function* monitoringPages(prometheus: Prometheus, wanted: MonitoringQuery): AsyncGenerator<Page> {
  const query = { ...wanted, fromSeconds: Math.floor(wanted.fromSeconds), toSeconds: Math.ceil(wanted.toSeconds) };
  const matchers = (query.selector ?? "").trim().replace(/^\{(.*)\}$/s, "$1");
  const select = (names: readonly string[]) => `{__name__=~"${names.join("|")}",${matchers}}`;
  const [successes, all] = [select([SUCCESSES]), select(METRICS)];
  const seconds = query.toSeconds - query.fromSeconds;

  const parts: { counts: Count[]; seconds: number }[] = [];
  const count = (from: number, to: number) =>
    prometheus.ask("query", { query: `count_over_time(${successes}[${to - from}s])`, time: to });
  for await (const page of inParts(query, Math.max(PROBE_SECONDS, seconds / PROBES), 1, count))
    parts.push({ counts: countsIn(page.text, prometheus), seconds: page.seconds });
  const samplesIn = (counts: Count[]) => SERIES_PER_MODEL * sumOf(counts, ({ samples }) => samples);
  const counts = parts.flatMap((part) => part.counts);
  if (counts.length === 0) {
    const reason = `It has no sample of ${SUCCESSES}{${matchers}} from ${formatTime(query.fromSeconds)} to ${formatTime(query.toSeconds)}`;
    throw new InputError(reason, "Check `since` and `selector`, and that it scrapes Triton's port 8002", {
      file: prometheus.name,
    });
  }
  const most = (some: Count[]) => highest(some, ({ samples }) => samples)?.samples ?? 0;
  const scrapes = sumOf(parts, (part) => sumOf([...groupBy(part.counts, ({ target }) => target).values()], most));
  const every = Math.ceil(Math.max(samplesIn(counts) / (query.maxSamples ?? MAX_SAMPLES), scrapes / MAX_SCRAPES));
  const pageSeconds = (every * PAGE_SAMPLES) / Math.max(...parts.map((part) => samplesIn(part.counts) / part.seconds));
  if (every === 1) {
    yield* inParts(query, pageSeconds, 1, (from, to) =>
      prometheus.ask("query", { query: `${all}[${to - from}s]`, time: to }),
    );
    return;
  }
  const step = every * Math.max(1, Math.round(Math.min(...parts.map((part) => part.seconds / most(part.counts)))));
  query.onWarning?.(
    `Of ${scrapes} scrapes, one every ${formatDuration(step)} is fetched: no request is lost, but short peaks are flattened. Shorten \`since\` to fetch all`,
  );
  yield* inParts(query, Math.min(pageSeconds, PAGE_POINTS * step), step, (start, end) =>
    prometheus.ask("query_range", { query: all, start, end, step }),
  );
}
