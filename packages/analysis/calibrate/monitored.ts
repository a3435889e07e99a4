/** A run of monitoring as evidence: its entry models, and its levels of load as points. */
import {
  counted,
  formatDuration,
  formatPercent,
  InputError,
  lookUp,
  type Monitoring,
  pool,
  type Run,
  type SideBySideClient,
  sumOf,
} from "@tritonsim/core";
import {
  clientsAt,
  describeSpacing,
  type Hidden,
  idleShare,
  type Level,
  loadLevels,
  rateOf,
  reachedBy,
  rowsOf,
  type Served,
  type Spacing,
  servedOf,
  serverMsOf,
} from "../windows/mod.ts";
import type { Evidence, Hints, SetAside, TrustedPoint } from "./evidence.ts";
import { guessRepository } from "./guess_repository.ts";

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

/** Turns monitoring into evidence. Every entry model is fitted, since they share the host; `hints.model` only comes first. */
export function weighMonitoring(run: Run, monitoring: Monitoring, hints: Hints) {
  const totals = pool(monitoring.windows).models;
  const batchSizeOf = (model: string) => Math.round(rowsOf(totals.get(model) ?? {}));
  const [sole = ""] = totals.keys();
  const repository =
    run.repository ??
    guessRepository(run, sole, batchSizeOf(sole), loadLevels(monitoring.windows, [{ model: sole, share: 1 }]));
  const { served, leftOut } = servedOf(run, totals, repository, hints);
  const setAside = leftOut.map(
    ({ model, reason }): SetAside => ({ run: run.name, load: `the requests to "${model}"`, reason }),
  );
  const { entries } = served;
  const [main] = entries;
  if (!main) {
    const reason = `Cannot calibrate: ${leftOut[0]?.reason ?? "no model answered a request"}`;
    throw new InputError(reason, "Pass the repository that was served, and a time with traffic", { file: run.name });
  }
  const reached = entries.flatMap(({ model }) => [...reachedBy(model, repository, served.calls)]);
  const untimed = reached.find(
    (name) =>
      totals.has(name) &&
      totals.get(name)?.computeMs === undefined &&
      repository.models.get(name)?.backend !== "ensemble",
  );
  if (untimed !== undefined) {
    const fix = "Export all of Triton's nv_ metrics in one query, so that they have the same times";
    throw new InputError(
      `Cannot calibrate "${untimed}": the monitoring has its requests, but not its compute durations`,
      fix,
      { file: run.name },
    );
  }
  const monitored: Monitored = { ...served, monitoring, spacing: { distribution: "poisson" } };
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

/** What a fit to monitoring takes for granted. */
export function monitoringAssumptions({ run, repository, points, monitored }: Evidence): string[] {
  if (!monitored) return [];
  const { monitoring, spacing, entries, calls } = monitored;
  const busiest = idleShare(
    monitored,
    points.flatMap((point) => point.monitored?.level ?? []),
  );
  const seconds = formatDuration(sumOf(monitoring.windows, (window) => window.seconds));
  const unsure = [...repository.models.values()].filter(
    ({ name, python }) =>
      run.totals.has(name) && !lookUp(calls, name) && python.calls.some(({ targets }) => targets.length === 0),
  );
  return [
    ...(busiest !== undefined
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
