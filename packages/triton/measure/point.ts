import { formatPercent, InputError, type MeasuredPoint, type ModelMeasurement } from "@tritonsim/core";
import type { LevelResult, LoadLevel, Tally } from "./load/mod.ts";
import { latencyOf, spreadOf, sum, throughputOf, typicalLatencyOf } from "./load/mod.ts";

/** What a level's figures are read against. */
export interface PointContext {
  /** As in `concurrency 4`. */
  label: string;
  /** What the server counted of this client's requests, and of all that they caused. */
  totals: Map<string, ModelMeasurement>;
  /** The model that every request went to, if there is one. */
  entry: string | undefined;
  /** Whether the client's own work is part of what is measured. */
  clientWorks: boolean;
  percentile: number | undefined;
}

const total = (windows: Tally[], figure: (window: Tally) => number) => sum(windows.map(figure));

/** Why the generator, and not the server, may have set the figures. */
function clientLimit(level: LoadLevel, windows: Tally[], meanMs: number): string | undefined {
  const busy = total(windows, (window) => window.busyMs) / total(windows, (window) => 1000 * window.seconds);
  // With one request in flight, the server is idle whenever the generator works.
  if (busy > ("concurrency" in level && level.concurrency === 1 ? 0.5 : 0.8)) {
    return `its thread was busy ${formatPercent(Math.min(1, busy))} of the time`;
  }
  const sent = total(windows, (window) => window.sent);
  const late = total(windows, (window) => window.late) / sent;
  const lateness = total(windows, (window) => window.latenessMs) / sent / meanMs;
  return late > 0.05 && lateness > 0.1 ? `late sends make up ${formatPercent(lateness)} of the latency` : undefined;
}

/** The requests that were answered in some windows, and how far the server's count of them may be off. */
export function answeredIn(windows: Tally[]): { requests: number; slack: number } {
  const requests = total(windows, (window) => window.latenciesMs.length);
  // The server is read a moment after a window ends, so the counts may differ by the requests in flight.
  return { requests, slack: 0.05 * requests + 2 * (windows.at(-1)?.inFlight ?? 0) + 5 };
}

/** One client's figures at a level, and what the user should know about them. */
export function toPoint(
  level: LoadLevel,
  { windows, settled, overloaded }: LevelResult<unknown>,
  context: PointContext,
): { point: MeasuredPoint; warnings: string[] } {
  const { label, totals } = context;
  const { requests: requestCount, slack } = answeredIn(windows);
  if (requestCount === 0) {
    throw new InputError(`Cannot measure ${label}: the server turned every request away`, "Raise the queue's limits");
  }
  const throughput = throughputOf(windows);
  const latency = latencyOf(windows);
  const [sent, lost] = [total(windows, (window) => window.sent), total(windows, (w) => w.rejected + w.dropped)];
  const entry = context.entry === undefined ? undefined : totals.get(context.entry);
  const models = [...totals].flatMap(([name, model]): [string, ModelMeasurement][] => {
    const requestsPerEntry = (model.requests ?? 0) / (entry?.requests || requestCount);
    return name === context.entry ? [] : [[name, { ...model, requestsPerEntry }]];
  });
  const extra = (entry?.requests ?? 0) - requestCount;
  const otherTraffic = extra > slack;
  const limit = context.clientWorks ? undefined : clientLimit(level, windows, latency.latencyMs.mean);
  const lateShare = "schedule" in level ? total(windows, (window) => window.late) / Math.max(1, sent) : undefined;
  const known = (spread: number) => (Number.isFinite(spread) ? spread : undefined);
  const point: MeasuredPoint = {
    ...("schedule" in level ? { requestRate: level.requestRate, cameras: level.cameras } : level),
    throughput: throughput.value,
    throughputRange: known(spreadOf(throughput)) === undefined ? undefined : throughput.range,
    ...latency,
    latencySpread: known(spreadOf(typicalLatencyOf(windows, context.percentile))),
    requestCount,
    droppedShare: lost / (lost + requestCount),
    lateShare,
    unstable: !settled,
    overloaded,
    clientLimited: limit !== undefined,
    otherTraffic,
    entry,
    models: new Map(models),
  };
  const notes = [
    overloaded && "requests came faster than they were answered, so latency only tells how long the level ran",
    !overloaded && !settled && "the figures did not settle; use longer or more windows, or a quieter machine",
    limit && `tritonsim was itself the limit (${limit}); use shared memory, another machine or perf_analyzer`,
    (lateShare ?? 0) > 0.01 && `${formatPercent(lateShare ?? 0)} of the sends were late, which counts as latency`,
    otherTraffic && `the server answered ${Math.round(extra)} requests from other clients`,
  ];
  return { point, warnings: notes.flatMap((note) => (note ? [`At ${label}, ${note}`] : [])) };
}
