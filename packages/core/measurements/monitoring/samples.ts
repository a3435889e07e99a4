/** Samples of Triton's metrics, gathered by server and by moment in whatever order they come. */
import { InputError } from "../../errors.ts";
import { COUNTERS, METRICS } from "../metrics.ts";

/** The most samples that are read at once: a week of 25 models at 15 seconds. Each takes 8 bytes. */
export const MAX_SAMPLES = 14_000_000;
/** The most scrapes, of all servers together. */
export const MAX_SCRAPES = 200_000;

/** Room is made for this many samples of a series at a time. */
const BLOCK = 128;

/** What the files that are read together have used of the limits. */
export class SampleBudget {
  private samples = 0;
  private scrapes = 0;

  /** It allows half as much again, since what is thinned to the limits beforehand is thinned by an estimate. */
  take(samples: number, scrapes: number): void {
    this.samples += samples;
    this.scrapes += scrapes;
    if (this.samples <= 1.5 * MAX_SAMPLES && this.scrapes <= 1.5 * MAX_SCRAPES) return;
    const limit = this.scrapes > MAX_SCRAPES ? `${1.5 * MAX_SCRAPES} scrapes` : `${1.5 * MAX_SAMPLES} samples`;
    const fix = "Export a shorter time, fewer servers or a longer step";
    throw new InputError(`Cannot read so much monitoring at once: the limit is ${limit}`, fix);
  }
}

/** One metric of one version of a model, or of one GPU. */
export class Series {
  private readonly blocks: (Float64Array | undefined)[] = [];

  constructor(
    readonly metric: string,
    readonly model: string,
    readonly version: string,
    readonly gpu: string,
    private readonly server: ServerSamples,
  ) {}

  /** Its value in the server's scrape of that number, or NaN. */
  at(scrape: number): number {
    return this.blocks[Math.floor(scrape / BLOCK)]?.[scrape % BLOCK] ?? Number.NaN;
  }

  set(seconds: number, value: number): void {
    const scrape = this.server.scrapeAt(seconds);
    const index = Math.floor(scrape / BLOCK);
    if (!this.blocks[index]) this.server.budget.take(BLOCK, 0);
    const block = this.blocks[index] ?? new Float64Array(BLOCK).fill(Number.NaN);
    this.blocks[index] = block;
    block[scrape % BLOCK] = value;
  }
}

/** The series of one server. */
export class ServerSamples {
  readonly series = new Map<string, Series>();
  /** The number of each scrape, by its time in milliseconds. */
  readonly scrapes = new Map<number, number>();
  private last = { seconds: Number.NaN, scrape: 0 };

  constructor(
    readonly name: string,
    readonly budget: SampleBudget,
  ) {}

  scrapeAt(seconds: number): number {
    if (seconds === this.last.seconds) return this.last.scrape;
    const ms = Math.round(1000 * seconds);
    const scrape = this.scrapes.get(ms) ?? this.scrapes.size;
    if (scrape === this.scrapes.size) {
      this.budget.take(0, 1);
      this.scrapes.set(ms, scrape);
    }
    this.last = { seconds, scrape };
    return scrape;
  }
}

/** The labels that Triton sets. */
const OWN_LABELS = new Set(["__name__", "model", "version", "gpu_uuid", "reason"]);

/** A server is told by its target, so one that two jobs scrape counts once. Without a target, every other label tells. */
function serverName(labels: ReadonlyMap<string, string>, source: string): string {
  const target = ["cluster", "pod", "instance"].flatMap((key) => labels.get(key) || []);
  if (labels.has("pod") || labels.has("instance")) return target.join(" ");
  const others = [...labels].filter(([key]) => !OWN_LABELS.has(key)).sort();
  return [source, ...others.map(([, value]) => value)].join(" ").trim();
}

/** The samples of one or more servers. */
export class Samples {
  readonly servers = new Map<string, ServerSamples>();

  constructor(private readonly budget: SampleBudget) {}

  /** The series of a metric that is read. `source` tells servers apart where the labels do not. */
  series(metric: string, labels: ReadonlyMap<string, string>, source: string): Series | undefined {
    if (!METRICS.includes(metric) || (COUNTERS.has(metric) && !labels.has("model"))) return undefined;
    const name = serverName(labels, source);
    const server = this.servers.get(name) ?? new ServerSamples(name, this.budget);
    this.servers.set(name, server);
    const [model = "", version = "", gpu = "", reason] = ["model", "version", "gpu_uuid", "reason"].map((key) =>
      labels.get(key),
    );
    const key = JSON.stringify([metric, model, version, gpu, reason]);
    const series = server.series.get(key) ?? new Series(metric, model, version, gpu, server);
    server.series.set(key, series);
    return series;
  }
}
