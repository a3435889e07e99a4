/** A model's cost as a function of the unknowns, and what is believed of those before any run is seen. */
import { type Curve, clamp, curveFunction, type Model, type ModelCost } from "@tritonsim/core";
import { curveThrough, type Knot, tableCurve } from "./curves.ts";
import { tidy } from "./tidy.ts";
import type { Estimate } from "./timings.ts";
import type { Handle, Unknowns, Values } from "./unknowns.ts";

/** How far the first estimate of a time may be off, as the sigma of its logarithm. */
const TIME_SIGMA = { batches: 0.6, means: 0.6, client: 0.8 };

/** How far a knot may lie off the line between its neighbours, as the sigma of its logarithm. */
const BEND_SIGMA = 0.12;

/** Backends whose CPU instances each start a thread for every core, unless their config says otherwise. */
const THREADED_BACKENDS = new Set(["onnxruntime", "pytorch", "tensorflow", "openvino"]);

function usualThreads({ config }: Model, hostCores = 1): number {
  const set = [...config.parameters].find(([key]) => /intra.*thread|num_threads/i.test(key));
  return clamp(Number(set?.[1].string_value) || hostCores, 1, Math.max(1, hostCores));
}

/** The unknowns of one model. */
export class ModelUnknowns {
  readonly times: Handle[];
  /** With one batch size measured: the share of its time that does not grow with the batch. */
  readonly fixedShare: Handle;
  /** The cores that it keeps busy. */
  readonly cores: Handle;
  readonly usualCores: number;
  /** The share of the smallest batch's time that is launching, which any batch spends off the device. */
  readonly launch: Handle | undefined;
  /** How much of the device the rest takes, where kernels do not fill it. */
  readonly occupancy: Handle | undefined;

  constructor(
    readonly estimate: Estimate,
    unknowns: Unknowns,
    private readonly spread: Handle,
    hostCores: number | undefined,
  ) {
    const { infer, basis, onGpu, model } = estimate;
    const isPython = model.backend === "python";
    this.times = infer.map(({ ms }) => unknowns.scale(ms, TIME_SIGMA[basis], 0.08));
    // A network on a GPU gains much from a batch; a Python model loops over its requests.
    this.fixedShare = onGpu ? unknowns.share(0.5, 0.3) : unknowns.share(0.1, 0.2);
    this.usualCores = onGpu || !THREADED_BACKENDS.has(model.backend) ? 1 : usualThreads(model, hostCores);
    this.cores = unknowns.share(this.usualCores, 0.7 * this.usualCores, Math.max(2, this.usualCores));
    // A second instance on a GPU is known to add between nothing and a half. These put that in the middle.
    this.launch = onGpu ? unknowns.share(isPython ? 0.4 : 0.2, 0.25) : undefined;
    this.occupancy = onGpu ? unknowns.share(0.97, 0.1) : undefined;
  }

  knots(values: Values): Knot[] {
    return this.estimate.infer.map(({ size, ms }, index) => ({ size, ms: this.times[index]?.read(values) ?? ms }));
  }

  inferCurve(values: Values): Curve {
    return curveThrough(this.knots(values), this.fixedShare.read(values));
  }

  cost(values: Values): ModelCost {
    const { input, output, onGpu } = this.estimate;
    const ms = this.inferCurve(values);
    return {
      ...(input !== 0 && { input }),
      infer: { ms, spread: tidy(this.spread.read(values)) },
      ...(output !== 0 && { output }),
      ...(onGpu && { deviceShare: this.deviceShare(ms, values) }),
      cores: tidy(this.cores.read(values)),
    };
  }

  /** Misses of what any cost curve is like: it bends little, never falls, and a batch costs no more than its parts. */
  shapeMisses(values: Values): number[] {
    const knots = this.knots(values);
    return knots.flatMap((knot, index) => {
      const [before, after] = [knots[index - 1], knots[index + 1]];
      if (!before) return [];
      const rise = Math.log(knot.ms / before.ms);
      const bounds = (Math.min(0, rise) + Math.max(0, rise - Math.log(knot.size / before.size))) / 0.03;
      if (!after) return bounds;
      const between = before.ms + ((after.ms - before.ms) * (knot.size - before.size)) / (after.size - before.size);
      return [bounds, Math.log(knot.ms / between) / BEND_SIGMA];
    });
  }

  private deviceShare(infer: Curve, values: Values): Curve {
    const at = curveFunction(infer);
    const [launch = 0, occupancy = 1] = [this.launch?.read(values), this.occupancy?.read(values)];
    const smallest = this.estimate.infer[0]?.size ?? 1;
    const share = (size: number) => occupancy * Math.max(0, 1 - (launch * at(smallest)) / Math.max(at(size), 1e-9));
    if (launch < 0.005) return tidy(occupancy);
    return tableCurve([1, 2, 4, 8, 32, 256].map((times) => ({ size: times * smallest, ms: share(times * smallest) })));
  }
}
