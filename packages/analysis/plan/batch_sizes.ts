/** The values of `max_batch_size` that a model can take without breaking the server or its callers. */
import {
  applySettings,
  type Costs,
  InputError,
  lookUp,
  type Model,
  placeOf,
  type Repository,
  requireLoadable,
} from "@tritonsim/core";

/** How far a max batch is raised where no engine limits it. */
const LARGEST_BATCH = 32;

function ensemblesWith({ models }: Repository, name: string): Model[] {
  return [...models.values()].filter(({ config }) =>
    config.ensemble_scheduling?.step.some((step) => step.model_name === name),
  );
}

/** Whether someone's code decides how many rows the model gets. That code may count on the present max batch. */
function getsRowsFromCode(repository: Repository, costs: Costs, name: string): boolean {
  const calls = [
    ...Object.values(costs.models ?? {}).flatMap((cost) => cost.calls ?? []),
    ...Object.values(costs.pipelines ?? {}).flatMap(({ steps }) => steps),
  ];
  return (
    calls.some((call) => "model" in call && call.model === name) ||
    [...repository.models.values()].some(({ callees }) => callees.includes(name)) ||
    ensemblesWith(repository, name).some(
      (ensemble) =>
        ensemble.config.max_batch_size === 0 ||
        lookUp(lookUp(costs.models, ensemble.name)?.stepRows, name) !== undefined,
    )
  );
}

/** Warm-up samples, and the preferred sizes of a sequence batcher, also bind the max batch. */
function loadsWith(repository: Repository, { name }: Model, size: number): boolean {
  const settings = [`${name}.max_batch_size=${size}`, `${name}.dynamic_batching.preferred_batch_size=none`];
  try {
    requireLoadable(applySettings(repository, settings), [name]);
    return true;
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}

/** The powers of two up to a limit. */
export function powersOfTwo(most: number): number[] {
  return Array.from({ length: Math.floor(Math.log2(most)) + 1 }, (_, power) => 2 ** power);
}

/** The max batches to try for a model that has a batch dimension, rising. */
export function maxBatchSizes(
  repository: Repository,
  costs: Costs,
  model: Model,
  { requestSize, engineLimit }: { requestSize: number; engineLimit: number | undefined },
): number[] {
  const { name, backend, config } = model;
  const present = config.max_batch_size;
  // A TensorRT engine is built for a largest batch, which only its owner knows.
  const most = engineLimit ?? (backend === "tensorrt" ? present : Math.max(present, LARGEST_BATCH));
  const least = Math.max(
    Math.min(present, requestSize),
    getsRowsFromCode(repository, costs, name) ? Math.min(present, most) : 1,
    // Every ensemble counts, whether or not it gets requests: one that fails to load stops the server.
    ...ensemblesWith(repository, name).map((ensemble) => Math.min(present, ensemble.config.max_batch_size)),
  );
  const sizes = [...new Set([least, present, most, ...powersOfTwo(most)])]
    .filter((size) => size >= least && size <= most && (size >= present || loadsWith(repository, model, size)))
    .sort((a, b) => a - b);
  if (sizes.length > 0) return sizes;
  throw new InputError(
    `Cannot keep "${name}" within its engine's batch of ${most}: its callers or its warm-up need more`,
    "Lower the batch size of the requests, the ensemble's max_batch_size or the warm-up's with `set`",
    placeOf(model, ["max_batch_size"]),
  );
}
