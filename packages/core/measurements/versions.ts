/** Each loaded version of a model has instances and a queue of its own, so their figures are never added up. */
import { groupBy, highest } from "../collections.ts";
import { mergeModel } from "./merge_sweeps.ts";
import type { ModelMeasurement, Run } from "./run.ts";

type Models = Map<string, ModelMeasurement>;

const VERSION = / \(version (\d+)\)$/;

/** The name under which a reader reports a model. An empty version, or -1, stands for the latest. */
export function versionedName(model: string, version: string): string {
  return /^\d+$/.test(version) ? `${model} (version ${version})` : model;
}

/** The model of a {@link versionedName}. */
export function withoutVersion(name: string): string {
  return name.replace(VERSION, "");
}

/** Gives each model's plain name, by which configs and profiles know it, to its busiest version. */
export function nameVersions(run: Run): Run {
  const all = [...run.points.map(({ models }) => models).reverse(), run.totals].flatMap((models) => [...models]);
  const heaviestFirst = [...groupBy(all, ([name]) => name).values()].flatMap((same) => same.slice(0, 1));
  const work = ([, own]: [string, ModelMeasurement]) =>
    (own.executions ?? own.requests ?? own.requestsPerEntry ?? 1) * (own.computeMs ?? own.serverMs ?? 0);
  const versioned = heaviestFirst.filter(([name]) => VERSION.test(name));
  const [busiest, warnings] = [new Set<string>(), [...run.warnings]];
  for (const [model, versions] of groupBy(versioned, ([name]) => withoutVersion(name))) {
    const [name = model] = highest(versions, work) ?? [];
    busiest.add(name);
    const others = versions.flatMap(([other]) => (other === name ? [] : other));
    if (others.length === 0) continue;
    const meaning = `${model} stands for version ${VERSION.exec(name)?.[1]}, the busiest`;
    warnings.push(`${run.name}: ${versions.length} versions got requests. ${meaning}, beside ${others.join(" and ")}`);
  }
  const renamed = (models: Models): Models => {
    const result: Models = new Map();
    for (const [name, own] of models) {
      const plain = busiest.has(name) ? withoutVersion(name) : name;
      result.set(plain, result.has(plain) ? mergeModel(result.get(plain), own) : own);
    }
    return result;
  };
  const points = run.points.map((point) => ({ ...point, models: renamed(point.models) }));
  return { ...run, points, totals: renamed(run.totals), warnings };
}
