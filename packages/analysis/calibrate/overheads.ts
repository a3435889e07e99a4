/** The overheads as a function of the unknowns, each starting from the figure of the runs that shows it best. */
import { clamp, findModel, median, type Overheads, sumOf, tensorBytes } from "@tritonsim/core";
import type { Evidence, TrustedPoint } from "./evidence.ts";
import { tidy } from "./tidy.ts";
import type { Handle, Unknowns, Values } from "./unknowns.ts";

/** What is usual between a client and a Triton on one host. Each is only where a fit starts, with a wide prior. */
const USUAL = {
  transportMs: 0.5,
  megabyteMs: 1,
  dispatchMs: 0.08,
  responseMs: 0.08,
  stepMs: 0.04,
  turnaroundMs: 0.05,
  spread: 0.03,
};

/** Where a fit starts for the share of the cost of bytes that requests cannot pay side by side. */
const SERIAL_SHARE = 1 / 3;

/** Percentiles, the steadiest first, and how many standard deviations above the median they lie. */
const TAILS = [
  ["p90", 1.28],
  ["p95", 1.645],
  ["p99", 2.33],
] as const;

/** Requests smaller than this, in megabytes, show nothing of the cost of bytes. */
const LEAST_MB = 0.05;

/** The lightest point of each run, where overheads are not hidden by queues. */
function lightest(evidence: readonly Evidence[]): TrustedPoint[] {
  return evidence.flatMap(({ points }) => points.filter(({ isInferred }) => !isInferred).slice(0, 1));
}

function requestMb({ repository, scenario, pipelines }: Evidence): number {
  if (scenario.sharedMemory) return 0;
  if (pipelines) return Number.POSITIVE_INFINITY;
  const { input, output } = findModel(repository, scenario.model).config;
  const bytes =
    sumOf([...input, ...output], (tensor) => tensorBytes(tensor) ?? 0) +
    (Array.isArray(scenario.shape) ? scenario.shape.reduce((a, b) => a * b, 1) : 0);
  return (scenario.batchSize * bytes) / 1e6;
}

/** The spread of execution times that the lightest points' tails suggest. Contention only adds to it, so the least counts. */
export function likelySpread(evidence: readonly Evidence[]): number {
  const spreads = evidence.flatMap(({ points: [point], scenario }) => {
    const figure = TAILS.find(([name]) => point?.latencyMs[name]);
    if (!point || !figure) return [];
    const { p50, mean } = point.latencyMs;
    const middleMs = p50 ?? mean ?? (1000 * (point.concurrency ?? Number.NaN) * scenario.batchSize) / point.throughput;
    return Math.log((point.latencyMs[figure[0]] ?? 0) / middleMs) / figure[1] || [];
  });
  return spreads.length > 0 ? clamp(Math.min(...spreads), 0.01, 1) : USUAL.spread;
}

/** The unknowns of the time spent around the models. */
export class OverheadUnknowns {
  /** Those that the runs can say something about. */
  readonly free: Handle[];
  /** The milliseconds that a megabyte has the link to itself, where requests are large enough to show that. */
  readonly link: Handle | undefined;
  private readonly transport: Handle;
  private readonly megabyte: Handle;
  private readonly dispatch: Handle;
  private readonly response: Handle;
  private readonly step: Handle;
  private readonly turnaround: Handle;
  private readonly spread: Handle;

  constructor(evidence: readonly Evidence[], unknowns: Unknowns) {
    const points = lightest(evidence);
    const mb = Math.max(...evidence.map(requestMb));
    const outside = median(
      points.map(({ latencyMs, entry }) => (latencyMs.mean ?? Number.NaN) - (entry?.serverMs ?? Number.NaN)),
    );
    // One size of request cannot tell a constant from a cost of bytes. The constant varies far less between hosts.
    const isLarge = mb >= LEAST_MB;
    const bytesMs = outside === undefined ? undefined : Math.max(outside - USUAL.transportMs, 0.1 * outside, 0.01);
    const idleQueues = points
      .filter(({ concurrency }) => concurrency === 1)
      .flatMap(({ entry, models }) => (models.size > 0 ? [...models.values()] : [entry]));
    const dispatchMs = median(
      idleQueues.map((figures) => (figures?.queueMs && figures.queueMs < 0.5 ? figures.queueMs : undefined)),
    );
    // By Little's law, a closed loop's workers spend what latency leaves of their time between reply and request.
    const gaps = evidence.flatMap(({ points: [point], scenario }) =>
      point?.concurrency && point.latencyMs.mean && !point.isInferred
        ? (1000 * point.concurrency * scenario.batchSize) / point.throughput - point.latencyMs.mean
        : [],
    );
    this.transport = isLarge
      ? unknowns.scale(USUAL.transportMs, 0.3)
      : unknowns.scale(Math.max(outside ?? USUAL.transportMs, 0.05), 1, 0.4);
    // Part of the cost of bytes is paid by one request at a time, which spreads a batch's next requests out.
    const megabyteMs = isLarge && bytesMs && Number.isFinite(mb) ? bytesMs / mb : USUAL.megabyteMs;
    this.link = isLarge ? unknowns.scale(SERIAL_SHARE * megabyteMs, 1, 0.4) : undefined;
    this.megabyte = unknowns.scale((isLarge ? 1 - SERIAL_SHARE : 1) * megabyteMs, 1, 0.4);
    this.dispatch = unknowns.scale(dispatchMs ?? USUAL.dispatchMs, 0.5);
    this.response = unknowns.scale(USUAL.responseMs, 1);
    this.step = unknowns.scale(USUAL.stepMs, 1);
    this.turnaround = unknowns.scale(Math.max(median(gaps) ?? 0, USUAL.turnaroundMs), 0.7);
    this.spread = unknowns.scale(0.35, 0.25);
    const hasSteps = evidence.some(({ repository }) =>
      [...repository.models.values()].some(({ backend }) => backend === "ensemble"),
    );
    const fromClient = [this.transport, this.turnaround, this.spread, ...(this.link ? [this.megabyte, this.link] : [])];
    this.free = [this.response, ...(hasSteps ? [this.step] : []), ...(points.length > 0 ? fromClient : [])];
  }

  overheads(values: Values): Overheads {
    const read = (handle: Handle) => tidy(handle.read(values));
    const halfMs = tidy(this.transport.read(values) / 2);
    return {
      requestMs: halfMs,
      replyMs: halfMs,
      megabyteMs: read(this.megabyte),
      cores: 1,
      dispatchMs: read(this.dispatch),
      responseMs: read(this.response),
      stepMs: read(this.step),
      turnaroundMs: read(this.turnaround),
      spread: read(this.spread),
    };
  }

  /** Where each overhead came from. */
  origins(isFitted: (handle: Handle) => boolean): NonNullable<Overheads["origin"]> {
    const of = (handle: Handle) => (isFitted(handle) ? "fitted" : "assumed");
    return {
      requestMs: of(this.transport),
      replyMs: of(this.transport),
      megabyteMs: of(this.megabyte),
      cores: "assumed",
      dispatchMs: Math.abs(this.dispatch.read([]) - USUAL.dispatchMs) < 1e-9 ? "assumed" : "measured",
      responseMs: of(this.response),
      stepMs: of(this.step),
      turnaroundMs: of(this.turnaround),
      spread: of(this.spread),
    };
  }
}
