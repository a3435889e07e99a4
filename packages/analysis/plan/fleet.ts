/** How many servers carry a load, when it is dealt evenly among them. */
import { InputError, type Load } from "@tritonsim/core";
import { type Candidate, candidateOf } from "./candidates.ts";
import { SIDE_EFFORT } from "./confirmation.ts";
import { type GoalName, goalUnder } from "./goal.ts";
import { ladder } from "./load.ts";
import { settle } from "./settle.ts";
import { otherTraffic } from "./terms.ts";
import type { Trial, Trials } from "./trials.ts";
import { costsUnder } from "./what_if.ts";

/** For the least cost, this many lighter loads per server are tried too, since they may need fewer cores. */
const LIGHTER_LOADS = 3;

/** GPUs that may be down, unless told. */
export const DEFAULT_SPARE_GPUS = 1;

/** The most cores that are tried for a host that does not say how many it has. */
const MOST_CORES = 4096;

/** What the goals `gpus` and `cost` take. */
export interface FleetOptions {
  /** GPUs that may be down. Each takes its server with it. Default 1. */
  spareGpus?: number | undefined;
  /** Of one GPU and of one core, in any one unit. The goal `cost` needs either. */
  gpuPrice?: number | undefined;
  corePrice?: number | undefined;
}

/** One set of conditions to size for. */
export interface Conditions {
  cameraTiming: Load["cameraTiming"];
  isPeak: boolean;
}

/** The hardware that a load needs. Totals include the spare servers. */
export interface Hardware {
  servers: number;
  gpus: number;
  cores: number;
  coresPerServer: number;
  /** Mean traffic in the busier direction, in all and into one server while the spares are down. */
  linkGbps: number;
  linkGbpsPerServer: number;
  cost: number | undefined;
}

/** The answer's configs under some conditions, and the hardware that it needs. */
export interface Sizing extends Conditions {
  /** One server, while the spares are down. */
  server: Candidate;
  /** Absent where no number of servers meets the SLO. */
  hardware: Hardware | undefined;
}

/** Whether a goal counts servers. The others plan for one. */
export function sizesFleet(goal: GoalName): boolean {
  return goal === "gpus" || goal === "cost";
}

/** Refuses the goal `cost` without a price, and options that the goal would pass over. */
export function checkFleetOptions(goal: GoalName, { spareGpus, gpuPrice, corePrice }: FleetOptions): void {
  if (goal === "cost" && gpuPrice === undefined && corePrice === undefined)
    throw new InputError("Cannot plan for cost without a price", "Give `gpuPrice`, `corePrice` or both");
  const flags = {
    "`spareGpus`": spareGpus,
    "`gpuPrice`": gpuPrice,
    "`corePrice`": corePrice,
  };
  const [given] = Object.entries(flags).find(([, value]) => value !== undefined) ?? [];
  if (given === undefined || sizesFleet(goal)) return;
  throw new InputError(
    `Cannot use ${given} with the goal ${goal}, which plans for one server`,
    "Leave it out, or size a fleet with `cameras` N `fps` F, or with `goal` gpus and one request rate",
  );
}

/** The servers and GPUs that the whole load needs if each server takes a trial's. */
export function serversFor(
  { study }: Trials,
  { load, point }: Trial,
  { spareGpus = DEFAULT_SPARE_GPUS }: FleetOptions,
) {
  const [whole = 0, each = 1] = [study.scenario, load].map(
    ({ cameras, requestRate }) => [cameras ?? requestRate].flat()[0],
  );
  // The margin is for the rounding of a rate that was divided by this very count.
  const working = Math.ceil(whole / each - 1e-9);
  const servers = working + spareGpus;
  return { share: each / whole, servers, gpus: servers * (point?.usage.gpus.length ?? 0) };
}

/** The fewest cores on which a trial that is within the limits stays so. */
async function fewestCores(trials: Trials, { choice, load, point }: Trial): Promise<number> {
  const { host } = costsUnder(trials.study, load);
  const used = point?.usage.cores ?? 0;
  const counts = ladder(Math.ceil(host?.cores ?? MOST_CORES), 0.1).filter(
    (count) => count >= used && count < (host?.cores ?? Number.POSITIVE_INFINITY),
  );
  const levels = counts.map((cores) => ({ ...load, host: { ...host, cores } }));
  const fewer = trials.but({ goal: { ...trials.goal, levels }, effort: SIDE_EFFORT * trials.effort });
  for (const [level, count] of counts.entries()) {
    const [trial] = await fewer.run([{ choice, level }], "confirm");
    if (trial && trial.sloRatio <= 1) return count;
  }
  return host?.cores ?? Math.ceil(used);
}

async function hardwareFor(trials: Trials, trial: Trial, options: FleetOptions): Promise<Hardware> {
  const { gpuPrice, corePrice } = options;
  const { share, servers, gpus } = serversFor(trials, trial, options);
  const coresPerServer = await fewestCores(trials, trial);
  const cores = servers * coresPerServer;
  const linkGbpsPerServer = (trial.point?.usage.linkGbps ?? 0) / (1 + trial.headroom);
  const cost = (gpuPrice ?? corePrice) === undefined ? undefined : gpus * (gpuPrice ?? 0) + cores * (corePrice ?? 0);
  return { servers, gpus, cores, coresPerServer, linkGbps: linkGbpsPerServer / share, linkGbpsPerServer, cost };
}

/** Sizes the fleet for a search's best trial. With `byCost`, a lighter load per server wins if it is cheaper. */
export async function sizeFleet(trials: Trials, best: Trial, options: FleetOptions, byCost: boolean) {
  if (best.sloRatio > 1) return { trial: best, hardware: undefined };
  const lighter = Array.from({ length: byCost ? LIGHTER_LOADS : 0 }, (_, step) => ({
    ...best,
    level: best.level - 1 - step,
  }));
  const sized = [];
  for (const trial of [best, ...(await trials.run(lighter, "confirm"))]) {
    if (trial.sloRatio <= 1) sized.push({ trial, hardware: await hardwareFor(trials, trial, options) });
  }
  return sized.reduce((a, b) => ((b.hardware.cost ?? 0) < (a.hardware.cost ?? 0) ? b : a));
}

/** The answer's configs under the other conditions: other timings of cameras that nobody described, and the usual scene. */
export async function otherSizings(trials: Trials, best: Trial, options: FleetOptions): Promise<Sizing[]> {
  const isPeak = Object.keys(trials.study.scenario.peakRows ?? {}).length > 0;
  const timings = [
    best.load.cameraTiming ?? trials.study.scenario.cameraTiming,
    ...otherTraffic(trials).others.flatMap(({ traffic }) => traffic.cameraTiming ?? []),
  ];
  const conditions = (isPeak ? [true, false] : [false]).flatMap((peak) =>
    timings.map((cameraTiming) => ({ cameraTiming, isPeak: peak })),
  );
  const size = async (own: Conditions): Promise<Sizing[]> => {
    const changes = { cameraTiming: own.cameraTiming, ...(isPeak && !own.isPeak && { peakRows: {} }) };
    const other = trials.but({ goal: goalUnder(trials.goal, changes) });
    const trial = await settle(other.but({ effort: SIDE_EFFORT * trials.effort }), best, "confirm");
    const [server, { hardware }] = await Promise.all([
      candidateOf(other, trial),
      sizeFleet(other, trial, options, false),
    ]);
    return server ? [{ ...own, server, hardware }] : [];
  };
  return (await Promise.all(conditions.slice(1).map(size))).flat();
}
