/** A level of monitoring as a load to simulate. */
import {
  type Costs,
  highest,
  type Load,
  type ModelMeasurement,
  type Repository,
  type Scenario,
  type SideBySideClient,
  sumOf,
} from "@tritonsim/core";
import { type Point, simulate } from "@tritonsim/simulator";
import { busyOf, rowsOf } from "./batches.ts";
import { reachedBy } from "./entries.ts";
import { type Level, rateOf } from "./levels.ts";
import { instancesOf, type Served } from "./served.ts";

/** A model is behind if its instances are this busy, and a request waits out this many executions beyond any delay. */
const BEHIND = { busy: 0.9, executions: 4 };
const MAX_IN_FLIGHT = 512;

/** The requests that a replay measures for one client, and at most. */
const REQUESTS = { ofOne: 1500, most: 6000 };

/** How requests are spaced. */
export type Spacing = Pick<Load, "distribution" | "burstSize">;

/** Independent users come as the first does, cameras as the second, and batch jobs as the rest. */
const SPACINGS: readonly Spacing[] = [
  { distribution: "poisson" },
  { distribution: "constant" },
  ...[2, 4, 8].map((burstSize) => ({ distribution: "bursty", burstSize }) as const),
];

/** Another spacing than the first must leave no more than this share of its misfit. */
const CONVINCING_SHARE = 0.5;

/** Whether requests had piled up before a model. */
export function isBehind(
  served: Served,
  name: string,
  figures: ModelMeasurement | undefined,
  seconds: number,
): boolean {
  const { dynamic_batching: batcher } = served.repository.models.get(name)?.config ?? {};
  const { queueMs = 0, computeMs = 0 } = figures ?? {};
  const waitMs = queueMs - (batcher?.max_queue_delay_microseconds ?? 0) / 1000;
  if (!figures || waitMs <= BEHIND.executions * computeMs) return false;
  return busyOf(figures, seconds) > BEHIND.busy * instancesOf(served, name);
}

/** Requests of one size, or of the two whose mix has this mean. */
export function requestsOf(model: string, rows: number): Pick<SideBySideClient, "model" | "batchSize" | "mix"> {
  const [low, more] = [Math.floor(rows), rows % 1];
  if (Math.abs(rows / Math.round(rows) - 1) < 0.02) return { model, batchSize: Math.round(rows) };
  const mix = [
    { batchSize: low, weight: 1 - more },
    { batchSize: low + 1, weight: more },
  ];
  return { model, mix };
}

/** A client for each entry. A server that is behind answers at its own pace and not the clients', as in a closed loop. */
export function clientsAt(served: Served, level: Level, spacing: Spacing): SideBySideClient[] {
  return served.entries.flatMap((entry) => {
    const [figures, requestRate] = [level.models.get(entry.model), rateOf(level, entry)];
    if (!figures) return [];
    const reached = [...reachedBy(entry.model, served.repository, served.calls)];
    const inFlight = Math.min(MAX_IN_FLIGHT, Math.ceil((requestRate * (figures.serverMs ?? 0)) / 1000));
    const isClosed =
      inFlight > 0 && reached.some((name) => isBehind(served, name, level.models.get(name), level.seconds));
    const largest = Math.max(1, served.repository.models.get(entry.model)?.config.max_batch_size ?? 1);
    const kind = requestsOf(entry.model, Math.min(largest, rowsOf(figures)));
    return {
      ...kind,
      ...(isClosed ? { concurrency: inFlight } : { requestRate: Number(requestRate.toPrecision(4)), ...spacing }),
    };
  });
}

/** Simulates some clients for a fixed length, which keeps the figures smooth in the costs. */
export function replayClients(
  repository: Repository,
  costs: Costs,
  scenario: Scenario,
  clients: SideBySideClient[],
  trusted = false,
): Point | undefined {
  const inFlight = sumOf(clients, ({ concurrency = 0 }) => concurrency);
  const requests = Math.max(8 * inFlight, Math.min(REQUESTS.most, REQUESTS.ofOne * clients.length));
  const own = { ...scenario, mix: undefined, batchSize: undefined, clients, requests };
  return simulate(repository, costs, own, { trusted, ranges: false }).points[0];
}

/** The spacing under which simulated queues and batches are most like the counted ones. Counters give only rates. */
export function likeliestSpacing(served: Served, levels: readonly Level[], costs: Costs, scenario: Scenario): Spacing {
  // Every third level will do. Near the limit a queue says more of the costs than of the spacing.
  const tried = levels.filter((_, index) => index % 3 === Math.min(1, levels.length - 1));
  const misfit = (spacing: Spacing) =>
    sumOf(tried, (level) => {
      const { models = {} } =
        replayClients(served.repository, costs, scenario, clientsAt(served, level, spacing)) ?? {};
      return sumOf(Object.entries(models), ([name, own]) => {
        const { queueMs, computeMs = 0, meanBatchSize } = level.models.get(name) ?? {};
        if (own.instances === 0 || queueMs === undefined) return 0;
        const off = (simulated: number, counted: number) => Math.min(1, Math.abs(Math.log(simulated / counted))) || 0;
        return (
          off(own.queueMs + computeMs / 4, queueMs + computeMs / 4) +
          off(own.meanBatchSize, meanBatchSize ?? Number.NaN)
        );
      });
    });
  const all = SPACINGS.map((spacing, index) => ({
    spacing,
    misfit: misfit(spacing) * (index === 0 ? CONVINCING_SHARE : 1),
  }));
  return highest(all, (one) => -one.misfit)?.spacing ?? {};
}

/** A spacing in words that follow "Requests came". */
export function describeSpacing({ distribution, burstSize }: Spacing): string {
  if (distribution === "bursty") return `in bursts of about ${burstSize}`;
  return distribution === "constant" ? "evenly spaced" : "at random (Poisson)";
}
