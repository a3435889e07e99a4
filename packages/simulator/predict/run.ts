import type { Level, Scenario } from "@tritonsim/core";
import { sequenceLengths } from "@tritonsim/core";
import { Script, startLoad } from "../client/mod.ts";
import type { Deployment, PolicySpec } from "../deployment/mod.ts";
import type { Observer, RequestRecord } from "../server/mod.ts";
import { itemsPerRequest } from "./flows.ts";
import { limitsOf, lowestCeiling } from "./limits.ts";
import type { Point } from "./prediction.ts";
import { checkLength, fanOut } from "./run_size.ts";
import { sample } from "./sampling.ts";
import { Simulation } from "./simulation.ts";
import { summarize } from "./summary.ts";

/** A ceiling is worked out from mean request sizes, so a load must pass it by this factor to be surely above it. */
const CEILING_MARGIN = 1.02;

const DEFAULT_SEED = 1;

/** Whether anything may refuse or drop a request, and so keep the queues bounded above capacity. */
function mayShed({ models }: Deployment, scenario: Scenario): boolean {
  const refuses = ({ maxRequests, timeoutMs, rejects }: PolicySpec) => maxRequests > 0 || (rejects && timeoutMs > 0);
  return (
    scenario.lateFrames === "drop" ||
    models.some(
      ({ batcher, sequences, steps }) =>
        sequences ||
        steps.some(({ rows }) => rows) ||
        (batcher && [batcher.defaultPolicy, ...batcher.policies.values()].some(refuses)),
    )
  );
}

/** Plays scripted arrivals from the first to the last answer. There is no warm-up to discard. */
function playScript(deployment: Deployment, seed: number, observer: Observer | undefined): Point {
  const script = new Script(deployment.arrivals);
  const { startMs, order } = script;
  const requests: RequestRecord[] = new Array(order.length);
  const request = (record: RequestRecord) => {
    requests[order[record.id] ?? 0] = {
      ...record,
      arrivalMs: startMs + record.arrivalMs,
      endMs: startMs + record.endMs,
    };
    observer?.request?.(record);
    if (simulation.client.tally.ended === order.length) simulation.world.engine.pause();
  };
  const execution = observer?.execution?.bind(observer);
  const simulation = new Simulation(deployment, seed, () => script.sequenceLength, { request, execution });
  checkLength(order.length, fanOut(deployment));
  script.start(simulation.client);
  simulation.world.engine.run();
  const point = summarize(simulation, { kind: "arrivals" }, { overloaded: false, throughputError: 0, latencyError: 0 });
  simulation.drain();
  return { ...point, requests };
}

/** Simulates one load level of a compiled deployment. */
export function runLevel(
  deployment: Deployment,
  scenario: Scenario,
  level: Level,
  effort = 1,
  observer?: Observer,
): Point {
  const { seed = DEFAULT_SEED } = scenario;
  if (level.kind === "arrivals") return playScript(deployment, seed, observer);
  const isAboveCeiling =
    level.kind !== "concurrency" &&
    !mayShed(deployment, scenario) &&
    level.requestRate * itemsPerRequest(deployment) > CEILING_MARGIN * lowestCeiling(limitsOf(deployment));
  const simulation = new Simulation(
    deployment,
    seed,
    (world) => sequenceLengths(scenario, world.stream("sequences")),
    observer,
  );
  const stop = startLoad(simulation.client, scenario, level);
  const point = summarize(simulation, level, sample(simulation, scenario, level, { effort, isAboveCeiling }));
  stop();
  // Only the rate limiter can deadlock, and only an observer sees the last answers.
  if (observer || deployment.limiterPools) simulation.drain();
  return point;
}
