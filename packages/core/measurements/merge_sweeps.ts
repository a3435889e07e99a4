/** Decides which sweeps are one measurement, and lays them over each other. */

import { definedFields, groupBy } from "../collections.ts";
import { completeModel, loadName, makeRun, PERCENTILES, SOURCES, type Sweep } from "./reading.ts";
import type { MeasuredPoint, ModelMeasurement, Run } from "./run.ts";

/** Each figure from `first`, or else from `second`. */
export function mergeModel(first: ModelMeasurement | undefined, second: ModelMeasurement | undefined) {
  return completeModel({ ...second, ...first });
}

function mergePoint(first: MeasuredPoint, second: MeasuredPoint): MeasuredPoint {
  const names = new Set([...first.models.keys(), ...second.models.keys()]);
  return definedFields({
    ...second,
    ...first,
    latencyMs: { ...second.latencyMs, ...first.latencyMs },
    entry: (first.entry ?? second.entry) && mergeModel(first.entry, second.entry),
    models: new Map([...names].map((name) => [name, mergeModel(first.models.get(name), second.models.get(name))])),
  });
}

/** Whether two reports of one level differ by no more than their rounding. */
function agree(known: Sweep, point: MeasuredPoint, other: Sweep, otherPoint: MeasuredPoint): boolean {
  // An export does not know the batch size, so its throughput cannot be compared.
  if (other.source === "profile export" && known.source !== other.source) {
    const [mine, theirs] = [point.latencyMs.p90, otherPoint.latencyMs.p90];
    return mine !== undefined && theirs !== undefined && Math.abs(mine - theirs) <= 0.02 * mine;
  }
  const rounding = known.source === "checkpoint" ? 0.051 : 0.0051;
  if (Math.abs(point.throughput - otherPoint.throughput) > rounding + 2e-5 * point.throughput) return false;
  // Any two set-ups that keep up with a request rate have the same throughput. A CSV file's mean is a sum of parts.
  const slack = known.source === other.source ? 0 : 0.02;
  const close = (["mean", ...PERCENTILES] as const).flatMap((key) => {
    const [mine, theirs] = [point.latencyMs[key], otherPoint.latencyMs[key]];
    return mine === undefined || theirs === undefined ? [] : Math.abs(mine - theirs) <= rounding + slack * mine;
  });
  return close.length === 0 || (slack > 0 ? close.includes(true) : !close.includes(false));
}

function settingsDiffer({ settings: a, points: aPoints }: Run, { settings: b, points: bPoints }: Run): boolean {
  const keys = ["model", "batchSize", "protocol", "async", "distribution", "sequenceLength", "sharedMemory"] as const;
  const byRate = (points: MeasuredPoint[]) => points.some((point) => point.requestRate !== undefined);
  return (
    keys.some((key) => a[key] !== undefined && b[key] !== undefined && a[key] !== b[key]) ||
    String([...(a.shapes ?? b.shapes ?? [])]) !== String([...(b.shapes ?? a.shapes ?? [])]) ||
    byRate(aPoints) !== byRate(bPoints)
  );
}

/** Whether nothing that their files say tells two sweeps' set-ups apart. */
function areAlike(known: Sweep, other: Sweep): boolean {
  if (known.label !== other.label || settingsDiffer(known.run, other.run)) return false;
  return !known.variants || !other.variants || JSON.stringify(known.variants) === JSON.stringify(other.variants);
}

/** "same" where they share loads and agree on them, "apart" where they share none, and otherwise "other". */
function relation(known: Sweep, other: Sweep): "same" | "apart" | "other" {
  // The CSV file beside the run file of several clients has a row for each.
  const clients = known.run.points.flatMap((point) => point.clients ?? []);
  const isCopy = (point: MeasuredPoint) => clients.some((client) => agree(known, client, other, point));
  if (other.source === "csv" && other.run.sharedWith && other.run.points.every(isCopy)) return "same";
  if (!areAlike(known, other)) return "other";
  const byLoad = groupBy(known.run.points, loadName);
  const shared = other.run.points.filter((point) => byLoad.has(loadName(point)));
  if (shared.length === 0) return "apart";
  const matches = (point: MeasuredPoint) =>
    byLoad.get(loadName(point))?.some((mine) => agree(known, mine, other, point));
  return shared.every(matches) ? "same" : "other";
}

function overlay(known: Sweep, other: Sweep): void {
  // The run file is complete; the CSV beside it is a rounded copy.
  if (known.source === "run file" && other.source !== "run file") return;
  const byLoad = groupBy(other.run.points, loadName);
  const loads = new Set(known.run.points.map(loadName));
  const points = known.run.points.map((point) => {
    const twin = byLoad.get(loadName(point))?.find((theirs) => agree(known, point, other, theirs));
    return twin ? mergePoint(point, twin) : point;
  });
  known.run = makeRun(known.run.name, {
    ...known.run,
    settings: { ...other.run.settings, ...known.run.settings },
    points: [...points, ...other.run.points.filter((point) => !loads.has(loadName(point)))],
    warnings: [...known.run.warnings, ...other.run.warnings],
  });
}

/** Lays each sweep over the earlier one that `homeOf` finds for it, if any. */
function mergeInto(sweeps: Sweep[], homeOf: (sweep: Sweep, merged: Sweep[]) => Sweep | undefined): Sweep[] {
  const merged: Sweep[] = [];
  for (const sweep of sweeps.map((own) => ({ ...own }))) {
    const known = homeOf(sweep, merged);
    if (known) overlay(known, sweep);
    else merged.push(sweep);
  }
  return merged;
}

/**
 * Merges the sweeps that report the same levels. Those of one file or one run folder also join when their levels
 * differ, as when a script runs perf_analyzer once for each. Separate files could be of different configs, and do not.
 * Once two sweeps disagree the configs are known to have changed, and only single levels in a row still join.
 */
export function mergeSweeps(sweeps: Sweep[], oneFolder: boolean): Sweep[] {
  const ranked = sweeps.toSorted((a, b) => SOURCES.indexOf(a.source) - SOURCES.indexOf(b.source));
  const distinct = mergeInto(ranked, (sweep, merged) => merged.find((known) => relation(known, sweep) === "same"));
  const singles = new Set<Sweep>();
  return mergeInto(distinct, (sweep, merged) => {
    if (sweep.run.points.length === 1) singles.add(sweep);
    const peers = merged.filter(
      (known) =>
        (known.run.name === sweep.run.name || oneFolder) &&
        (known.source === "run file") === (sweep.source === "run file") &&
        areAlike(known, sweep),
    );
    const latest = peers.at(-1);
    const follows = latest && (peers.length === 1 || (singles.has(latest) && singles.has(sweep)));
    return follows && relation(latest, sweep) === "apart" ? latest : undefined;
  });
}
