/** One calibration as a fitting problem: its unknowns, the costs that they make, and the misses of those costs. */
import { type Costs, type Host, lookUp, overrideCosts, sumOf } from "@tritonsim/core";
import type { Point } from "@tritonsim/simulator";
import { ClientWorkUnknowns } from "./client_work.ts";
import { type Evidence, figuresOf, type TrustedPoint } from "./evidence.ts";
import { loss } from "./least_squares.ts";
import { batchMisses, gaugeMisses, pointMisses, replay } from "./misses.ts";
import { ModelUnknowns } from "./model_costs.ts";
import { likelySpread, OverheadUnknowns } from "./overheads.ts";
import { tidy } from "./tidy.ts";
import { batchTimes, estimateModels, type Placement, placementsOf } from "./timings.ts";
import type { Traffic } from "./traffic.ts";
import { type Handle, Unknowns, type Values } from "./unknowns.ts";

/** The most points that are simulated in each evaluation. Of more, an even selection is taken. */
const MAX_POINTS = 24;
/** The requests that such a simulation measures: a fixed number, which keeps the misses smooth in the unknowns. */
function fitRequests({ concurrency }: TrustedPoint): number {
  return concurrency ? Math.max(400, 8 * concurrency) : 1500;
}

/** How much less a point counts when the batches behind it are unknown. */
const UNKNOWN_BATCHES = 3;

/** How long a simulation took, in requests to models. Setting it up costs a few hundred, and a host that is short of cores doubles each. */
function workOf({ requestCount, models, usage }: Point): number {
  const requests = requestCount * sumOf(Object.values(models), (model) => model.requestsPerEntry);
  return 300 + requests * (usage.cpu === undefined ? 1 : 1 + usage.cpu);
}

/** The unknowns of one calibration, and the runs that they must explain. */
export class Problem {
  readonly unknowns = new Unknowns();
  readonly models: ModelUnknowns[];
  readonly overheads: OverheadUnknowns;
  /** The spread of execution times: one for Python models and one for the others, since runs cannot tell more apart. */
  readonly spreads: Handle[];
  readonly gpuSwitchCost: Handle;
  readonly placements: Placement[];
  readonly points: { evidence: Evidence; point: TrustedPoint }[];
  /** Models whose curve is taken as it was measured. */
  readonly measured = new Set<ModelUnknowns>();
  /** Requests to models that have been simulated: a measure of time that needs no clock. */
  work = 0;
  /** Absent unless some run had a client that works between its calls. */
  readonly clientWork: ClientWorkUnknowns | undefined;

  constructor(
    readonly evidence: readonly Evidence[],
    readonly traffic: Traffic,
    /** The choices that are not numbers change as the fit goes on. */
    public host: Host,
    private readonly evaluated: () => void,
  ) {
    const { unknowns } = this;
    this.placements = evidence.flatMap((one) => placementsOf(one, traffic, host.gpus ?? 1));
    const spreads = new Map<boolean, Handle>();
    this.models = estimateModels(this.placements, traffic).map((estimate) => {
      const isPython = estimate.model.backend === "python";
      const spread = spreads.get(isPython) ?? unknowns.scale(likelySpread(evidence), 0.5, 0.3);
      spreads.set(isPython, spread);
      return new ModelUnknowns(estimate, unknowns, spread, host.cores);
    });
    this.spreads = [...spreads.values()];
    this.overheads = new OverheadUnknowns(evidence, unknowns);
    this.gpuSwitchCost = unknowns.share(0, 0.1);
    const pipelines = Object.fromEntries(evidence.flatMap((one) => Object.entries(one.pipelines ?? {})));
    this.clientWork = Object.keys(pipelines).length > 0 ? new ClientWorkUnknowns(pipelines, unknowns) : undefined;
    const all = evidence.flatMap((one) => one.points.map((point) => ({ evidence: one, point })));
    const kept = (index: number) => Math.floor((index * MAX_POINTS) / all.length);
    this.points = all.filter((_, index) => index === 0 || kept(index) > kept(index - 1));
  }

  /** Whether some run had more than one instance on a GPU, and so shows how they share it. */
  get showsGpuSharing(): boolean {
    return this.points.some(
      ({ evidence }) => this.instancesIn(evidence, ({ onGpu }) => Number(onGpu)) > (this.host.gpus ?? 1),
    );
  }

  /** A run's instances, each with a weight. */
  instancesIn(evidence: Evidence, weight: (placement: Placement) => number): number {
    return sumOf(this.placements, (placement) =>
      placement.evidence === evidence ? placement.instances * weight(placement) : 0,
    );
  }

  costs(values: Values): Costs {
    const gpuSwitchCost = tidy(this.gpuSwitchCost.read(values));
    const linkMs = this.overheads.link?.read(values);
    const costs = {
      pipelines: this.clientWork?.pipelines(values),
      host: {
        ...this.host,
        ...(linkMs && { linkGbps: tidy(8 / linkMs) }),
        ...(gpuSwitchCost > 0 && { gpuSwitchCost }),
      },
      overheads: this.overheads.overheads(values),
      models: Object.fromEntries(this.models.map((model) => [model.estimate.name, model.cost(values)])),
    };
    return overrideCosts(costs, { models: this.traffic });
  }

  readonly misses = (values: Values): number[] => {
    const costs = this.costs(values);
    const replayed = this.points.flatMap(({ evidence, point }) => {
      const simulated = replay(evidence, point, costs, fitRequests(point), this.work > 0);
      return simulated ? { evidence, point, simulated } : [];
    });
    this.work += 1 + sumOf(replayed, ({ simulated }) => workOf(simulated));
    this.evaluated();
    const ofCurves = this.models
      .filter((model) => !this.measured.has(model))
      .flatMap((model) => {
        const { name, placements } = model.estimate;
        const ofRuns = placements.flatMap((placement) => {
          const own = replayed.filter(({ evidence }) => evidence === placement.evidence);
          // Each point was measured for about as long, so it adds executions in proportion to its throughput.
          const simulated = own.flatMap(({ simulated: { models, simulatedSeconds } }) =>
            (lookUp(models, name)?.batches ?? []).map((batch) => ({
              ...batch,
              executions: (5 * batch.executions) / (simulatedSeconds || 1),
            })),
          );
          // A run that is not simulated has the time in its calls taken out, since nothing here puts it in.
          const measured = batchTimes(placement, own.length > 0 ? {} : this.traffic);
          return batchMisses(measured, lookUp(costs.models, name) ?? {}, simulated);
        });
        return [...ofRuns, ...model.shapeMisses(values)];
      });
    return [
      ...replayed.flatMap(({ evidence, point, simulated }) => {
        const doubt = this.hasUnknownBatches(evidence, point) ? UNKNOWN_BATCHES : 1;
        return pointMisses(evidence, point, simulated).map((miss) => miss / doubt);
      }),
      ...ofCurves,
      ...replayed.flatMap(({ evidence, point, simulated }) => gaugeMisses(evidence, point, simulated)),
    ];
  };

  loss(values: Values): number {
    return loss(this.unknowns.list, values, this.misses(values));
  }

  /**
   * A closed loop that cannot fill every batch falls into groups that take turns, and keeps whatever sizes they had by
   * chance at its start. Unless the server said what those were, the point is a poor guide to the time of any one size.
   */
  private hasUnknownBatches(evidence: Evidence, point: TrustedPoint): boolean {
    const { concurrency = 0 } = point;
    return this.placements.some(({ evidence: own, model: { name, config }, instances }) => {
      const isPartFull =
        concurrency > 2 * instances &&
        concurrency * evidence.scenario.batchSize < 2 * instances * config.max_batch_size;
      return (
        own === evidence && config.dynamic_batching && isPartFull && !figuresOf(evidence, name, point)?.meanBatchSize
      );
    });
  }
}
