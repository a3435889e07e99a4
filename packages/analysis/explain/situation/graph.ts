/** Which models a request passes through. */
import { highest, type ModelMeasurement, type Repository, type Run, stepNames } from "@tritonsim/core";
import { ENSEMBLE_QUEUE_MS } from "../thresholds.ts";

/** A model's name, or what stands for an entry model that the files do not name. */
export const nameOf = ({ model }: { model?: string | undefined }): string => model ?? "the model";

export function looksLikeEnsemble({ queueMs }: ModelMeasurement): boolean {
  return queueMs === undefined || queueMs < ENSEMBLE_QUEUE_MS;
}

/** A model that an entry model reaches. */
export interface Node {
  name: string;
  calledBy: string | undefined;
}

/** The entry model and all that it uses, each once: steps in their order, and a callee straight after its caller. */
export function walk(repository: Repository | undefined, entry: string): Node[] {
  const found = new Map<string, Node>();
  const pending: Node[] = [{ name: entry, calledBy: undefined }];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (found.has(node.name)) continue;
    found.set(node.name, node);
    const { name, calledBy } = node;
    const model = repository?.models.get(name);
    const steps = stepNames(model).map((step) => ({ name: step, calledBy }));
    const callees = model?.callees.map((callee) => ({ name: callee, calledBy: name })) ?? [];
    pending.push(...[...steps, ...callees].reverse());
  }
  return [...found.values()];
}

/** The models that nothing else in a repository uses. */
function entriesOf(repository: Repository): string[] {
  const used = new Set([...repository.models.values()].flatMap((model) => [...stepNames(model), ...model.callees]));
  return [...repository.models.keys()].filter((name) => !used.has(name));
}

/** The model that the load was sent to, as far as a run tells. */
export function entryOf({ settings, repository, totals, points }: Run): string | undefined {
  if (settings.model !== undefined) return settings.model;
  const steps = points.at(-1)?.models;
  const counted = [...totals].filter(([name]) => !steps?.has(name));
  const leadsToSteps = (root: string) => walk(repository, root).filter(({ name }) => steps?.has(name)).length;
  const all = repository ? entriesOf(repository).filter((name) => !steps?.has(name)) : [];
  // Of several pipelines, the one that was measured leads to most of the steps, and to the fewest others.
  const fit = (root: string) => (steps?.size ? 2 * leadsToSteps(root) - walk(repository, root).length : 0);
  const best = highest(all.map(fit), (score) => score);
  const roots = all.filter((root) => fit(root) === best);
  const countedRoots = counted.filter(([name]) => roots.includes(name));
  // The entry's requests contain all the others, so it has spent the most time in the server.
  const time = ([, model]: [string, ModelMeasurement]) => (model.requests ?? 0) * (model.serverMs ?? 0);
  const busiest = highest(countedRoots.length > 0 ? countedRoots : counted, time)?.[0];
  return busiest ?? (roots.length === 1 ? roots[0] : undefined);
}
