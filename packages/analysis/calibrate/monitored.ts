/** A run of monitoring as evidence: its entry models, and its levels of load as points. */
import {
  counted,
  formatDuration,
  formatPercent,
  InputError,
  lookUp,
  type Monitoring,
  pool,
  type Repository,
  type Run,
  SCENARIO_LIMITS,
  type SideBySideClient,
  suggestName,
  sumOf,
} from "@tritonsim/core";
import { unsimulatedFeature } from "@tritonsim/simulator";
import {
  busyOf,
  clientsAt,
  describeSpacing,
  type Entry,
  entriesOf,
  type Hidden,
  instancesOf,
  type KnownCalls,
  type Level,
  loadLevels,
  rateOf,
  reachedBy,
  rowsOf,
  type Served,
  type Spacing,
  serverMsOf,
  tracedCalls,
} from "../windows/mod.ts";
import type { Evidence, Hints, SetAside, TrustedPoint } from "./evidence.ts";
import { guessRepository } from "./guess_repository.ts";

/** A server whose busiest instances never worked for this share of their time was nearly idle. */
export const NEARLY_IDLE = 0.15;

/** What a run of monitoring adds to its evidence. */
export interface Monitored extends Served {
  monitoring: Monitoring;
  spacing: Spacing;
}

/** What a point that is a level of monitoring has besides its figures. */
export interface MonitoredLevel {
  level: Level;
  clients: SideBySideClient[];
  /** By model, from the last simulation of it. */
  hidden: ReadonlyMap<string, Hidden>;
}

/** A level as a point, with the figures of all its clients together. */
export function levelPoint(
  monitored: Monitored,
  level: Level,
  hidden: MonitoredLevel["hidden"] = new Map(),
): TrustedPoint {
  const { entries, spacing } = monitored;
  const { models, requestRate, gpus, cpuUtilization } = level;
  return {
    requestRate: Number(requestRate.toPrecision(3)),
    throughput: sumOf(entries, (entry) => rateOf(level, entry) * rowsOf(models.get(entry.model) ?? {})),
    latencyMs: { mean: serverMsOf(level, entries) },
    models,
    gpus,
    cpuUtilization,
    isInferred: true,
    monitored: { level, clients: clientsAt(monitored, level, spacing), hidden },
  };
}

/** Why an entry cannot be simulated, if so. */
function obstacleTo({ model }: Entry, repository: Repository, calls: KnownCalls, run: Run): string | undefined {
  for (const name of reachedBy(model, repository, calls)) {
    const own = repository.models.get(name);
    const which = name === model ? "it" : `"${name}", which it uses,`;
    if (!own && run.totals.has(name)) return `${which} is not in the model repository`;
    const feature = own && run.totals.has(name) && unsimulatedFeature(own);
    if (feature) return `${which} has ${feature}, which cannot be simulated`;
  }
  return undefined;
}

/** Turns monitoring into evidence. Every entry model is fitted, since they share the host; `hints.model` only comes first. */
export function weighMonitoring(run: Run, monitoring: Monitoring, hints: Hints) {
  const { models: totals, gpus } = pool(monitoring.windows);
  const calls = { ...tracedCalls(run.traces ?? []), ...hints.calls };
  const found = entriesOf(totals, run.repository, calls);
  const wanted = hints.model;
  if (wanted !== undefined && !totals.has(wanted))
    throw new InputError(`"${wanted}" got no request in the monitoring`, suggestName(wanted, totals.keys()), {
      file: run.name,
    });
  const [sole = { model: "", share: 1 }] = found;
  const batchSizeOf = (model: string) => Math.round(rowsOf(totals.get(model) ?? {}));
  const repository =
    run.repository ?? guessRepository(run, sole.model, batchSizeOf(sole.model), loadLevels(monitoring.windows, found));
  const obstacles = found.map((entry, index) =>
    index < SCENARIO_LIMITS.clients
      ? obstacleTo(entry, repository, calls, run)
      : `only the ${SCENARIO_LIMITS.clients} busiest entry models are fitted`,
  );
  const setAside = found.flatMap(({ model }, index): SetAside[] => {
    const reason = obstacles[index];
    return reason ? [{ run: run.name, load: `the requests to "${model}"`, reason }] : [];
  });
  const entries = found
    .filter((_, index) => !obstacles[index])
    .sort((a, b) => Number(b.model === wanted) - Number(a.model === wanted));
  const [main] = entries;
  if (!main) {
    const reason = setAside[0]
      ? `${setAside[0].load} are of no use: ${setAside[0].reason}`
      : "no model answered a request";
    throw new InputError(
      `Cannot calibrate: ${reason}`,
      "Pass the repository that was served, and a time with traffic",
      { file: run.name },
    );
  }
  const spacing = { distribution: "poisson" } as const;
  const monitored = { monitoring, repository, entries, calls, spacing, gpus: hints.gpus ?? Math.max(1, gpus.length) };
  const isHttp = run.traces?.some(({ receiveMs }) => receiveMs !== undefined);
  const kinds = entries.map(({ model }) => ({ model, batchSize: batchSizeOf(model) }));
  const { protocol = isHttp ? "http" : undefined, rateLimit, rateLimitResources } = run.settings;
  const scenario = {
    model: main.model,
    batchSize: batchSizeOf(main.model),
    ...(kinds.length > 1 && { mix: kinds }),
    protocol,
    rateLimit,
    rateLimitResources,
  };
  const points = loadLevels(monitoring.windows, entries).map((level) => levelPoint(monitored, level));
  // Callees that the traces name are in `calls`, each with its caller.
  const own = { ...run, settings: { ...run.settings, callees: [] } };
  const evidence: Evidence = { run: own, repository, scenario, pipelines: undefined, points, monitored };
  return { evidence, setAside };
}

/** The largest share of their time for which any model's instances worked, at any level. */
export function busiestShare(served: Served, levels: readonly Level[]): number {
  const shares = levels.flatMap(({ models, seconds }) =>
    [...models].map(
      ([name, figures]) => busyOf(figures, seconds) / (instancesOf(served, name) || Number.POSITIVE_INFINITY),
    ),
  );
  return Math.max(0, ...shares);
}

/** What a fit to monitoring takes for granted. */
export function monitoringAssumptions({ run, repository, points, monitored }: Evidence): string[] {
  if (!monitored) return [];
  const { monitoring, spacing, entries, calls } = monitored;
  const busiest = busiestShare(
    monitored,
    points.flatMap((point) => point.monitored?.level ?? []),
  );
  const seconds = formatDuration(sumOf(monitoring.windows, (window) => window.seconds));
  const unsure = [...repository.models.values()].filter(
    ({ name, python }) =>
      run.totals.has(name) && !lookUp(calls, name) && python.calls.some(({ targets }) => targets.length === 0),
  );
  return [
    ...(busiest < NEARLY_IDLE
      ? [
          `The server was nearly idle throughout: no model's instances were over ${formatPercent(busiest)} busy. That shows what a lone request costs, and little of batches or of its limit`,
        ]
      : []),
    `The ${counted(monitoring.windows.length, "window")} of ${run.name} (${seconds}) are taken to have run under these configs, with requests that came ${describeSpacing(spacing)}`,
    ...(entries.length > 1 ? unsure : []).map(
      ({ name }) =>
        `"${name}" calls a model that its code does not name, so those calls count as a client's: give \`calls\``,
    ),
  ];
}
