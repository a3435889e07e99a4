/** Other costs and loads than the study's, as fields of a scenario. */
import {
  type Call,
  type Costs,
  type Curve,
  clientsOf,
  curveFunction,
  type Load,
  type ModelCost,
  mapValues,
  overrideCosts,
  type Phase,
  phaseDetail,
  type Scenario,
} from "@tritonsim/core";
import { effectiveCosts } from "@tritonsim/simulator";
import type { Study } from "./evaluate.ts";

/** The costs in force under some fields in place of the study's. */
export function costsUnder({ profile, scenario }: Study, changes: Scenario): Costs {
  const { host, overheads, models, pipelines } = effectiveCosts(profile, { ...scenario, ...changes });
  return { host, overheads, models, pipelines };
}

/** The fields that lay `changes` over `costs`, and put the result in force whatever else the scenario says of costs. */
export function asScenario(costs: Costs, changes: Costs): Scenario {
  const overrides = overrideCosts(costs, changes);
  return {
    overrides,
    host: overrides.host,
    costs: undefined,
    calls: undefined,
    callChanges: undefined,
    peakRows: undefined,
  };
}

function scaledCurve(curve: Curve, factor: number): Curve {
  if (typeof curve === "object") return mapValues(curve, (ms) => factor * ms);
  // A table goes on past its ends, so two points stand for a line.
  return { 1: factor * curveFunction(curve)(1), 2: factor * curveFunction(curve)(2) };
}

function scaledPhase(phase: Phase | undefined, factor: number): Phase {
  const detail = scaledTimes(phaseDetail(phase), ["spreadMs"], factor);
  return { ...detail, ms: scaledCurve(detail.ms, factor) };
}

function scaledTimes<Key extends string, T extends { [key in Key]?: number }>(
  owner: T,
  keys: Key[],
  factor: number,
): T {
  const scaled = keys.flatMap((key) => {
    const ms = owner[key];
    return ms === undefined ? [] : [[key, factor * ms] as const];
  });
  return { ...owner, ...Object.fromEntries(scaled) };
}

function slowedCall<T extends Call>(call: T, factor: number): T {
  return scaledTimes(call, ["callMs", "rowMs"], factor);
}

/** A model's cost with all of its own work taking longer. */
export function slowed(cost: ModelCost, factor: number): ModelCost {
  const phases = ({ input, infer, output }: ModelCost) => ({
    input: scaledPhase(input, factor),
    infer: scaledPhase(infer, factor),
    output: scaledPhase(output, factor),
  });
  return {
    ...scaledTimes(cost, ["launchMs", "coldMs", "responseMs"], factor),
    // An ensemble has no phases.
    ...((cost.input ?? cost.infer ?? cost.output) !== undefined && phases(cost)),
    onCpu: cost.onCpu && phases(cost.onCpu),
    calls: cost.calls?.map((call) => slowedCall(call, factor)),
  };
}

/** Costs in which all work takes longer. */
export function allSlowed({ host, overheads = {}, models, pipelines }: Costs, factor: number): Costs {
  const transport = <T extends typeof overheads>(times: T) =>
    scaledTimes(
      times,
      ["requestMs", "replyMs", "megabyteMs", "networkMs", "dispatchMs", "responseMs", "stepMs"],
      factor,
    );
  return {
    host: { ...host, copyGBps: host?.copyGBps && host.copyGBps / factor },
    overheads: {
      ...transport(overheads),
      otherProtocol: overheads.otherProtocol && transport(overheads.otherProtocol),
    },
    models: mapValues(models, (cost) => slowed(cost, factor)),
    pipelines: mapValues(pipelines, (pipeline) => ({
      ...pipeline,
      steps: pipeline.steps.map((step) =>
        "work" in step ? { work: scaledPhase(step.work, factor) } : slowedCall(step, factor),
      ),
    })),
  };
}

/** Cameras send faster. Those that fire together also become more, since their burst is the load. A closed loop gains whole requests. */
function busierLoad({ concurrency, requestRate, cameras, cameraTiming, fps = 0 }: Load, factor: number) {
  const whole = (count: number) => Math.floor(count * factor + 1e-9);
  const [count, rate, inFlight] = [cameras, requestRate, concurrency].map((levels) => [levels].flat()[0]);
  if (count !== undefined) {
    const more = cameraTiming === "synchronized" ? whole(count) : count;
    return { cameras: more, fps: (fps * factor * count) / more };
  }
  if (rate !== undefined) return { requestRate: rate * factor };
  return inFlight === undefined ? {} : { concurrency: whole(inFlight) };
}

/** The fields that raise the load of a scenario, which has one level, by a factor. */
export function busier(scenario: Scenario, factor: number): Scenario {
  const { clients, arrivals } = scenario;
  if (arrivals) return { arrivals: arrivals.map((one) => ({ ...one, arrivalMs: one.arrivalMs / factor })) };
  const loads = clientsOf(scenario).map((load) => busierLoad(load, factor));
  return clients ? { clients: clients.map((client, index) => ({ ...client, ...loads[index] })) } : (loads[0] ?? {});
}

/** The fields that take a scenario's load away, for a closed loop to take its place. */
export const NO_OPEN_LOOP = {
  requestRate: undefined,
  cameras: undefined,
  fps: undefined,
  arrivals: undefined,
  distribution: undefined,
  cameraTiming: undefined,
  lateFrames: undefined,
};
