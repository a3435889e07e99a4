import { type Costs, curveFunction, lookUp, type MeasuredPoint, type ModelCost, phaseDetail } from "@tritonsim/core";
import type { Point } from "@tritonsim/simulator";
import { sum } from "@tritonsim/triton/measure";
import type { Observations } from "./judge.ts";

/** A model whose extra time is less than this share of the latency explains nothing. */
const NOTABLE_SHARE = 0.02;

function executionMs({ input, infer, output }: ModelCost, items: number): number {
  return sum([input, infer, output].map(phaseDetail).map(({ ms, steps }) => curveFunction(ms, steps)(items)));
}

/**
 * How much longer each model's executions take than predicted. A slower server forms larger batches, which take longer
 * anyway, so the prediction is first scaled to the measured batch size along the model's own curve.
 */
export function slowdownsOf(
  measured: MeasuredPoint,
  entry: string | undefined,
  predicted: Pick<Point, "models" | "overloaded" | "latencyMs">,
  costs: Costs,
): Observations["slowdowns"] {
  const slowdowns = Object.entries(predicted.models).flatMap(([model, expected]) => {
    const { batches = [], requestsPerEntry = 1 } =
      (model === entry ? measured.entry : measured.models.get(model)) ?? {};
    const cost = lookUp(costs.models, model);
    // A caller's time includes its callees', so it would be blamed for them.
    if (!cost || expected.instances === 0 || expected.callWaitMs > 0) return [];
    const overCurve = (all: typeof batches) => ({
      actualMs: sum(all.map((batch) => batch.executions * (batch.inputMs + batch.inferMs + batch.outputMs))),
      curveMs: sum(all.map((batch) => batch.executions * executionMs(cost, batch.batchSize))),
    });
    const [real, simulated] = [overCurve(batches), overCurve(expected.batches)];
    const share = real.actualMs / real.curveMs / (simulated.actualMs / simulated.curveMs) - 1;
    const extraMs = share * expected.computeMs * requestsPerEntry;
    return extraMs > NOTABLE_SHARE * (predicted.overloaded ? 0 : predicted.latencyMs.mean - expected.queueMs)
      ? [{ model, share }]
      : [];
  });
  return slowdowns.sort((a, b) => b.share - a.share);
}
