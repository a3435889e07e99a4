/** The fields of a model's cost, from its parameters. */
import { type Costs, type Curve, clamp, curveFunction, type ModelCost, type Phase } from "@tritonsim/core";
import { curveThrough, type Knot, tableCurve } from "./curves.ts";
import type { Subject, Valued } from "./parameter.ts";
import { tidy } from "./tidy.ts";
import type { Estimate } from "./timings.ts";

type ValuedModel = Valued<Estimate>;

/** How far a knot may lie off the line between its neighbours, as the sigma of its logarithm. */
const BEND_SIGMA = 0.12;

/** Backends whose CPU instances each start a thread for every core, unless their config says otherwise. */
const THREADED_BACKENDS = new Set(["onnxruntime", "pytorch", "tensorflow", "openvino"]);

/** How far a curve may fall, or rise faster than its batch, as the sigma of its logarithm. */
const SHAPE_SIGMA = 0.03;

/** Even a flat curve may start to rise: past its end, by at least this share of its last time for a doubled batch. */
const LEAST_RISE = 0.1;

/** The multiples of the smallest batch at which a profile lists the device's share. */
const SHARE_SIZES = [1, 2, 4, 8, 32, 256];

/** A batch that takes no more than this many times its launch may be waiting for that alone. */
const LAUNCH_BOUND = 1.25;

/** Changes to one model's cost. */
export function ofModel({ model }: Subject<Estimate>, cost: ModelCost): Costs {
  return { models: Object.fromEntries([[model.name, cost]]) };
}

/** The cores that a model's backend takes by default, or as its config says. */
export function usualCores({ data, model: { onGpu, model } }: Subject<Estimate>): number {
  if (onGpu || !THREADED_BACKENDS.has(model.backend)) return 1;
  const { cores = 1 } = data.host;
  const set = [...model.config.parameters].find(([key]) => /intra.*thread|num_threads/i.test(key));
  return clamp(Number(set?.[1].string_value) || cores, 1, Math.max(1, cores));
}

function knotsOf({ model, values }: ValuedModel): Knot[] {
  const times = values("inferMs");
  return model.infer.map(({ size, ms }, index) => ({ size, ms: times[index] ?? ms }));
}

function inferCurve(subject: ValuedModel): Curve {
  const knots = knotsOf(subject);
  const curve = curveThrough(knots, subject.value("fixedShare"));
  const [beyond, largest = 1] = [subject.value("slopeBeyond"), knots.at(-1)?.size];
  if (beyond === 0) return curve;
  const at = curveFunction(curve);
  const riseMs = Math.max(at(2 * largest) - at(largest), LEAST_RISE * at(largest));
  return tableCurve([...knots, { size: 2 * largest, ms: at(2 * largest) + beyond * riseMs }]);
}

export function inferPhase(subject: ValuedModel): Phase {
  const spreadMs = tidy(subject.value("spreadMs"));
  return { ms: inferCurve(subject), spread: tidy(subject.value("spread")), ...(spreadMs > 0 && { spreadMs }) };
}

/**
 * On the default stream kernels run while the rest are launched, so a batch takes as long as the slower of the two. Its
 * kernels' time is hidden only in small batches, and is taken to grow in a line up to the first that shows it.
 */
function shareWhileLaunching(subject: ValuedModel, at: (size: number) => number): Curve {
  const launchMs = subject.value("launchMs");
  const shown = SHARE_SIZES.find((size) => at(size) > LAUNCH_BOUND * launchMs) ?? Math.max(...SHARE_SIZES);
  const firstMs = (1 - subject.value("launch")) * at(1);
  const kernelsMs = (size: number) =>
    size >= shown ? at(size) : firstMs + ((at(shown) - firstMs) * (size - 1)) / (shown - 1);
  return shown === 1
    ? 1
    : tableCurve(SHARE_SIZES.map((size) => ({ size, ms: Math.min(1, kernelsMs(size) / at(size)) })));
}

export function deviceShare(subject: ValuedModel): Curve {
  const at = curveFunction(inferCurve(subject));
  if (subject.model.isOnDefaultStream) return shareWhileLaunching(subject, at);
  const [launch, occupancy] = [subject.value("launch"), subject.value("occupancy")];
  const smallest = subject.model.infer[0]?.size ?? 1;
  const share = (size: number) => occupancy * Math.max(0, 1 - (launch * at(smallest)) / Math.max(at(size), 1e-9));
  if (launch < 0.005) return tidy(occupancy);
  return tableCurve(SHARE_SIZES.map((times) => ({ size: times * smallest, ms: share(times * smallest) })));
}

/** Residuals from what any cost curve is like: it bends little, never falls, and a batch costs no more than its parts. */
export function shapeResiduals(subject: ValuedModel): number[] {
  const knots = knotsOf(subject);
  return knots.flatMap((knot, index) => {
    const [before, after] = [knots[index - 1], knots[index + 1]];
    if (!before) return [];
    const rise = Math.log(knot.ms / before.ms);
    const bounds = (Math.min(0, rise) + Math.max(0, rise - Math.log(knot.size / before.size))) / SHAPE_SIGMA;
    if (!after) return bounds;
    const between = before.ms + ((after.ms - before.ms) * (knot.size - before.size)) / (after.size - before.size);
    return [bounds, Math.log(knot.ms / between) / BEND_SIGMA];
  });
}
