/**
 * What each model's own work took in some monitoring, beside what a profile says. A model that slows down makes the others
 * on its GPU wait, so the costs are scaled until they give the counted times, and the waiting is taken from those.
 */
import {
  type Costs,
  curveFunction,
  lookUp,
  type ModelCost,
  type Monitoring,
  overrideCosts,
  type Phase,
  phaseDetail,
  pool,
  replacedAt,
  type Scenario,
  sumOf,
} from "@tritonsim/core";
import type { ModelPrediction } from "@tritonsim/simulator";
import {
  chargedSize,
  clientsAt,
  hiddenIn,
  type Level,
  likeliestSpacing,
  loadLevels,
  ownInferMs,
  replayClients,
  rowsOf,
  type Served,
  type Spacing,
  WAIT_ERROR,
} from "../windows/mod.ts";

/** The fewest and the most rounds, how far each goes towards the counted times, and the move at which they end. */
const ROUNDS = { least: 3, most: 8, damping: 0.8, settled: 0.01 };
/** The error of a time that has no waiting in it. */
const LEAST_ERROR = 0.005;
/** The sizes at which a scaled curve is written. */
const SIZES = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256];

/** Means over a model's requests, in milliseconds. */
export interface OwnTime {
  model: string;
  requests: number;
  profiled: number;
  monitored: number;
  /** How far the waiting that was taken out may leave `monitored` off, as a share. */
  waitError: number;
}

function curveOf(...phases: (Phase | undefined)[]): (size: number) => number {
  const curves = phases.map((phase) => phaseDetail(phase)).map(({ ms, steps }) => curveFunction(ms, steps));
  return (size) => sumOf(curves, (at) => at(size));
}

/** A cost whose infer phase is longer by `extra` times all three phases. */
function lengthened({ input, infer, output }: ModelCost, extra: number): ModelCost {
  const [own, all] = [curveOf(infer), curveOf(input, infer, output)];
  const ms = SIZES.map((size) => [size, Math.max(0.05 * own(size), own(size) + extra * all(size))]);
  return { infer: { ...phaseDetail(infer), ms: Object.fromEntries(ms), steps: false } };
}

function timeAtLevel(
  served: Served,
  model: string,
  { models }: Pick<Level, "models">,
  simulated: ModelPrediction,
  profiled: ModelCost,
  cost: ModelCost,
): OwnTime[] {
  const figures = models.get(model);
  if (!figures?.computeMs || simulated.instances === 0) return [];
  const { dispersion, stretch } = hiddenIn(simulated, cost, rowsOf(figures));
  const config = served.repository.models.get(model);
  const size = chargedSize({ meanBatchSize: simulated.meanBatchSize, ...figures }, config, dispersion) ?? 1;
  const copies = curveOf(cost.input, cost.output);
  const items = (ms: (batch: ModelPrediction["batches"][number]) => number) =>
    sumOf(simulated.batches, (batch) => batch.executions * batch.batchSize * ms(batch));
  const copyWaitMs =
    items(({ batchSize, inputMs, outputMs }) => inputMs + outputMs - copies(batchSize)) / items(() => 1) || 0;
  const { requests = 0, inputMs = 0, outputMs = 0 } = figures;
  const monitored =
    ownInferMs(figures, size, cost.calls ?? [], { models }) / stretch + Math.max(0, inputMs + outputMs - copyWaitMs);
  return [
    {
      model,
      requests,
      profiled: curveOf(profiled.input, profiled.infer, profiled.output)(size),
      monitored,
      waitError: WAIT_ERROR * Math.abs(Math.log(stretch)),
    },
  ];
}

/** The times of every model that the entries reach. Of one whose version was replaced, only the new one's count. */
export function ownTimes(served: Served, monitoring: Monitoring, profile: Costs, server: Scenario): OwnTime[] {
  const levels = loadLevels(monitoring.windows, served.entries);
  let spacing: Spacing = { distribution: "poisson" };
  const current = (model: string, level: Level) => {
    const since = replacedAt(monitoring, model);
    return since === undefined ? level : pool(level.windows.filter(({ startSeconds }) => startSeconds >= since));
  };
  const factors = new Map<string, number>();
  for (let round = 1; ; round++) {
    const changed = [...factors].map(([name, factor]) => [
      name,
      lengthened(lookUp(profile.models, name) ?? {}, factor - 1),
    ]);
    const costs = overrideCosts(profile, { models: Object.fromEntries(changed) });
    // Under costs that have moved, queues would speak for the wrong spacing.
    if (round === ROUNDS.least) spacing = likeliestSpacing(served, levels, costs, server);
    const all = levels.flatMap((level) => {
      const { models = {} } = replayClients(served.repository, costs, server, clientsAt(served, level, spacing)) ?? {};
      return Object.entries(models).flatMap(([name, simulated]) =>
        timeAtLevel(
          served,
          name,
          current(name, level),
          simulated,
          lookUp(profile.models, name) ?? {},
          lookUp(costs.models, name) ?? {},
        ),
      );
    });
    const times = [...new Set(all.map(({ model }) => model))].map((model) => {
      const own = all.filter((one) => one.model === model);
      const requests = sumOf(own, (one) => one.requests);
      // Where little waited, a model's time is its own and no other's.
      const weight = (one: OwnTime) => one.requests / (LEAST_ERROR ** 2 + one.waitError ** 2);
      const mean = (figure: keyof Omit<OwnTime, "model">) =>
        sumOf(own, (one) => weight(one) * one[figure]) / sumOf(own, weight);
      return {
        model,
        requests,
        profiled: mean("profiled"),
        monitored: mean("monitored"),
        waitError: mean("waitError"),
      };
    });
    const moves = times
      .filter(({ profiled }) => profiled > 0)
      .map(({ model, profiled, monitored }) => ({ model, move: monitored / profiled / (factors.get(model) ?? 1) }));
    if (
      round === ROUNDS.most ||
      (round >= ROUNDS.least && moves.every(({ move }) => Math.abs(move - 1) < ROUNDS.settled))
    )
      return times;
    for (const { model, move } of moves) factors.set(model, (factors.get(model) ?? 1) * move ** ROUNDS.damping);
  }
}
