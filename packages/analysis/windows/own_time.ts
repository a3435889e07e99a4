import type { Call } from "@tritonsim/core";
import { type ModelMeasurement, type Pooled, sumOf } from "@tritonsim/core";
import { rowsOf } from "./batches.ts";

/** However its callees' times come out, this share of a caller's time is its own. */
const LEAST_OWN = 0.05;

/** A model's infer time at batches of `size`, less the wait for its BLS calls, which its callees' counters give. */
export function ownInferMs(
  figures: ModelMeasurement,
  size: number,
  calls: readonly Call[],
  { models }: Pick<Pooled, "models">,
): number {
  const { inferMs = 0 } = figures;
  const waitMs = sumOf(calls, ({ model, rate = 1, overlapped }) => {
    const inTurn = overlapped ? Math.min(1, rate) : (rate * size) / rowsOf(figures);
    return inTurn * (models.get(model)?.serverMs ?? 0);
  });
  return Math.max(LEAST_OWN * inferMs, inferMs - waitMs);
}
