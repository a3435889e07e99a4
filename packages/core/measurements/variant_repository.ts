/** The configs that a Model Analyzer variant ran under. */
import { InputError } from "../errors.ts";
import { applySettings, parseRepository, type Repository, repositoryFromJson } from "../repository/mod.ts";
import { sumOf } from "../statistics.ts";
import { hasRepeats, type Sweep, type Variant } from "./reading.ts";
import type { Run } from "./run.ts";

/** The checkpoint's configs, with the Python files and the other models of the user's repository where there is one. */
function fromConfigs(configs: Map<string, unknown>, given: Repository | undefined): Repository {
  const own = repositoryFromJson([...configs.values()]).sources.map((source) => ({
    ...source,
    python: given?.models.get(source.name)?.source.python,
    autoComplete: true,
  }));
  return parseRepository([...own, ...(given?.sources.filter(({ name }) => !configs.has(name)) ?? [])]);
}

function settingsOf({ model, changed, groups, maxBatchSize, preferred }: Variant, base: Repository): string[] {
  if (!changed && base.models.get(model)?.text) return [];
  const config = base.models.get(model)?.config;
  const instances = groups.map(({ count, kind }) => `{ count: ${count} kind: ${kind} }`).join(", ");
  // Model Analyzer turns the dynamic batcher on in every variant that can batch.
  const addsBatcher =
    changed && maxBatchSize && preferred === undefined && !config?.dynamic_batching && !config?.sequence_batching;
  const tooLarge = base.models
    .get(model)
    ?.written.dynamic_batching?.preferred_batch_size.some((size) => size > (maxBatchSize ?? size));
  return [
    `${model}.instance_group=[ ${instances} ]`,
    ...(maxBatchSize === undefined ? [] : [`${model}.max_batch_size=${maxBatchSize}`]),
    ...(addsBatcher ? [`${model}.dynamic_batching={}`] : []),
    ...(tooLarge ? [`${model}.dynamic_batching.preferred_batch_size=none`] : []),
    ...(preferred === false && config?.dynamic_batching ? [`${model}.dynamic_batching=none`] : []),
    ...(preferred ? [`${model}.dynamic_batching.preferred_batch_size=[${preferred}]`] : []),
  ];
}

/** Why a table's row does not determine the configs, if it does not. */
function gapIn(run: Run, variants: Variant[], given: Repository | undefined): string | undefined {
  if (hasRepeats(run.points) && !run.sharedWith) return "the variants of its BLS callees";
  if (variants.some(({ changed, groups }) => groups.length === 0 && (changed || !given))) return "the instance count";
  if (given) return undefined;
  const entries = [run.settings.model, ...(run.sharedWith ?? [])];
  if (variants.some(({ model }) => !entries.includes(model))) return "the ensemble's steps";
  if (run.sharedWith && variants.some(({ maxBatchSize }) => maxBatchSize === undefined)) return "the max batch sizes";
  const unknownScheduler = variants.some(({ changed, maxBatchSize = 0 }) => !changed && maxBatchSize > 1);
  return unknownScheduler ? "the scheduler of the default config" : undefined;
}

/** A variant with the smallest batches that its figures allow, for a table that does not show them. */
function withLeastBatch(variant: Variant, { points, settings: { batchSize = 1 } }: Run): Variant {
  if (variant.maxBatchSize !== undefined) return variant;
  const instances = sumOf(variant.groups, ({ count }) => count);
  const inExecution = points.map(({ throughput, entry }) => (throughput * (entry?.computeMs ?? 0)) / 1000 / instances);
  const most = Math.max(
    batchSize,
    ...(variant.preferred || []),
    ...inExecution.map((items) => Math.ceil(items / 1.15)),
  );
  return {
    ...variant,
    maxBatchSize: Math.min(most, 2 ** 20),
    preferred: variant.preferred ?? (most > batchSize ? undefined : false),
  };
}

function fromVariants(
  run: Run,
  variants: Variant[],
  given: Repository | undefined,
): Pick<Run, "repository" | "warnings"> {
  const gap = gapIn(run, variants, given);
  const fix = "pass the checkpoint, which has the whole configs";
  if (gap) return { warnings: [`${run.name}: the table does not show ${gap}; ${fix}`] };
  const base = given ?? parseRepository(variants.map(({ model }) => ({ name: model, text: "" })));
  const repository = applySettings(
    base,
    variants.flatMap((variant) => settingsOf(given ? variant : withLeastBatch(variant, run), base)),
  );
  const unshown =
    given || variants.every(({ maxBatchSize }) => maxBatchSize !== undefined)
      ? "queue delays or preferred sizes"
      : "the max batch size, so batches are taken to be as small as the figures allow";
  return { repository, warnings: [`${run.name}: the table does not show ${unshown}; ${fix}`] };
}

/** A sweep's run with its configs: those that its file tells, laid over the ones that the user gave. */
export function withRepository({ run, configs, variants }: Sweep, given: Repository | undefined): Run {
  try {
    if (configs) return { ...run, repository: fromConfigs(configs, given) };
    if (!variants?.length) return { ...run, repository: given };
    const { repository, warnings } = fromVariants(run, variants, given);
    return { ...run, repository, warnings: [...run.warnings, ...warnings] };
  } catch (error) {
    if (!(error instanceof InputError) || error.place.file !== undefined) throw error;
    throw new InputError(error.reason, error.fix, { file: run.name });
  }
}
