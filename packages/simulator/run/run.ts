import { clientsOf, type Level, levelsOf, type Scenario, sumOf } from "@tritonsim/core";
import type { Observer, RequestRecord } from "../server/mod.ts";
import { type ClientSpec, generatorOf, itemsPerRequest, Script } from "../workload/mod.ts";
import type { Deployment } from "./deployment.ts";
import { limitsOf, lowestCeiling, sharesOf } from "./limits.ts";
import type { Point } from "./prediction.ts";
import { checkLength, fanOut } from "./run_size.ts";
import { sample } from "./sampling.ts";
import { type LoadedClient, Simulation } from "./simulation.ts";
import { summarize } from "./summary.ts";

/** A load at a ceiling passes it by no more than this, through rounding. */
const ROUNDING = 1 + 1e-6;

const DEFAULT_SEED = 1;

/** The points of a scenario's loads: for each, a level for every client. */
export function pointsOf(scenario: Scenario): Level[][] {
  const levels = clientsOf(scenario).map(levelsOf);
  return levels.length === 1 ? levels.flat().map((level) => [level]) : [levels.flat()];
}

/** Whether the open loops ask for more than a ceiling allows. A step that may get no rows leaves that open. */
function isAboveCeiling(deployment: Deployment, loads: readonly LoadedClient<ClientSpec>[]): boolean {
  if (deployment.models.some(({ steps }) => steps.some(({ rows }) => rows))) return false;
  const open = loads.flatMap(({ client, generator: { requestRate } }) =>
    requestRate === undefined ? [] : { client, isClosed: false, weight: requestRate },
  );
  const offered = sumOf(open, ({ client, weight }) => weight * itemsPerRequest(client));
  return offered > 0 && offered > ROUNDING * lowestCeiling(limitsOf(deployment, sharesOf(open)));
}

/** Plays scripted arrivals from the first to the last answer. There is no warm-up to discard. */
function playScript(deployment: Deployment, client: ClientSpec, seed: number, observer: Observer | undefined): Point {
  const script = new Script(client.load.arrivals ?? []);
  const { startMs, order } = script;
  const requests: RequestRecord[] = new Array(order.length);
  let ended = 0;
  const request = (record: RequestRecord) => {
    requests[order[record.id] ?? 0] = {
      ...record,
      arrivalMs: startMs + record.arrivalMs,
      endMs: startMs + record.endMs,
    };
    observer?.request?.(record);
    if (++ended === order.length) simulation.engine.pause();
  };
  const execution = observer?.execution?.bind(observer);
  checkLength(order.length, fanOut(deployment));
  const simulation = new Simulation(deployment, [{ client, generator: script }], seed, { request, execution });
  simulation.engine.run();
  const point = summarize(
    simulation,
    [{ kind: "arrivals" }],
    [{ overloaded: false, throughputError: 0, latencyError: 0 }],
  );
  simulation.drain();
  return { ...point, requests };
}

/** Simulates one point of a compiled deployment. `levels` has one for each client. */
export function runPoint(
  deployment: Deployment,
  { seed = DEFAULT_SEED, requests }: Pick<Scenario, "seed" | "requests">,
  levels: readonly Level[],
  effort = 1,
  observer?: Observer,
  weighsTails = false,
): Point {
  const scripted = deployment.clients.find(({ load }) => load.arrivals);
  if (scripted) return playScript(deployment, scripted, seed, observer);
  const loads = deployment.clients.flatMap((client, index) => {
    const level = levels[index];
    return level ? { client, generator: generatorOf(level, client) } : [];
  });
  const simulation = new Simulation(deployment, loads, seed, observer);
  const samplings = sample(simulation, {
    effort,
    requests,
    weighsTails,
    isAboveCeiling: isAboveCeiling(deployment, loads),
  });
  const point = summarize(simulation, levels, samplings);
  simulation.stop();
  // Only the rate limiter can deadlock, and only an observer sees the last answers.
  if (observer || deployment.limiterPools) simulation.drain();
  return point;
}
