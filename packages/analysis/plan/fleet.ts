/** How many servers carry a load, when it is dealt evenly among them. */
import { InputError, type Load, type Scenario } from "@tritonsim/core";
import type { Study } from "./evaluate.ts";
import type { Candidate } from "./finalists.ts";
import type { GoalName } from "./goal.ts";
import { ladder } from "./load.ts";
import { type Trial, Trials } from "./trials.ts";
import { asScenario, costsUnder, withRows } from "./what_if.ts";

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
  /** Rows that a called model gets for each item at peak, such as the people in a frame. */
  peakRows?: ReadonlyMap<string, number> | undefined;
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

/** The best configuration under some conditions, and the hardware that it needs. */
export interface Sizing extends Conditions {
  /** One server, while the spares are down. */
  server: Candidate;
  /** Absent where no number of servers meets the SLO. */
  hardware: Hardware | undefined;
}

/** The conditions to size for, the hardest first: peak before usual, and cameras that fire together before spaced ones. */
export function conditionsFor(study: Study, { peakRows }: FleetOptions): (Conditions & { changes: Scenario })[] {
  const { cameras, cameraTiming } = study.scenario;
  const timings = cameras === undefined || cameraTiming ? [cameraTiming] : (["synchronized", "staggered"] as const);
  const costs = costsUnder(study, {});
  const peak = peakRows?.size ? [{ isPeak: true, changes: asScenario(costs, withRows(costs, peakRows)) }] : [];
  return [...peak, { isPeak: false, changes: {} }].flatMap(({ isPeak, changes }) =>
    timings.map((timing) => ({ isPeak, cameraTiming: timing, changes: { ...changes, cameraTiming: timing } })),
  );
}

/** Whether a goal counts servers. The others plan for one. */
export function sizesFleet(goal: GoalName): boolean {
  return goal === "gpus" || goal === "cost";
}

/** Refuses the goal `cost` without a price, and options that the goal would pass over. */
export function checkFleetOptions(goal: GoalName, { spareGpus, peakRows, gpuPrice, corePrice }: FleetOptions): void {
  if (goal === "cost" && gpuPrice === undefined && corePrice === undefined)
    throw new InputError("Cannot plan for cost without a price", "Give `gpuPrice`, `corePrice` or both");
  const flags = {
    "`spareGpus`": spareGpus,
    "`peakRows`": peakRows?.size || undefined,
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
export function serversFor({ study }: Trials, { point }: Trial, { spareGpus = DEFAULT_SPARE_GPUS }: FleetOptions) {
  const { cameras, requestRate } = study.scenario;
  const [whole = 0] = [cameras ?? requestRate].flat();
  const each = point?.cameras ?? point?.requestRate ?? 1;
  // The margin is for the rounding of a rate that was divided by this very count.
  const working = Math.ceil(whole / each - 1e-9);
  const servers = working + spareGpus;
  return { share: each / whole, servers, gpus: servers * (point?.usage.gpus.length ?? 0) };
}

/** The fewest cores on which a trial that is within the limits stays so. */
async function fewestCores({ study, space, goal, evaluate }: Trials, { choice, load, point }: Trial): Promise<number> {
  const { host } = costsUnder(study, load);
  const used = point?.usage.cores ?? 0;
  const counts = ladder(Math.ceil(host?.cores ?? MOST_CORES), 0.1).filter(
    (count) => count >= used && count < (host?.cores ?? Number.POSITIVE_INFINITY),
  );
  const levels = counts.map((cores) => ({ ...load, host: { ...host, cores } }));
  const trials = new Trials(study, space, { ...goal, levels }, evaluate);
  for (let first = 0; first < levels.length; first += 2) {
    const pair = await trials.run(
      [first, first + 1].map((other) => ({ choice, level: other })),
      "full",
    );
    const enough = pair.find(({ sloRatio }) => sloRatio <= 1);
    if (enough) return counts[enough.level] ?? 0;
  }
  return host?.cores ?? Math.ceil(used);
}

async function hardwareFor(trials: Trials, trial: Trial, options: FleetOptions): Promise<Hardware> {
  const { gpuPrice, corePrice } = options;
  const { share, servers, gpus } = serversFor(trials, trial, options);
  const coresPerServer = await fewestCores(trials, trial);
  const cores = servers * coresPerServer;
  const linkGbpsPerServer = trial.point?.usage.linkGbps ?? 0;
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
  for (const trial of [best, ...(await trials.run(lighter, "full"))]) {
    if (trial.sloRatio <= 1) sized.push({ trial, hardware: await hardwareFor(trials, trial, options) });
  }
  return sized.reduce((a, b) => ((b.hardware.cost ?? 0) < (a.hardware.cost ?? 0) ? b : a));
}
