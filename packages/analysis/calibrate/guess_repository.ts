import { parseRepository, type Repository, type Run } from "@tritonsim/core";
import { busyOf, type Level } from "../windows/mod.ts";

/** The simplest config that could have given a run which was saved without one. */
export function guessRepository(run: Run, name: string, batchSize: number, levels: readonly Level[] = []): Repository {
  const own = [run.totals.get(name), ...run.points.map(({ entry }) => entry)];
  const sizes = own.flatMap((figures) => [
    figures?.meanBatchSize ?? 0,
    ...(figures?.batches ?? []).map((batch) => batch.batchSize),
  ]);
  // Live traffic's batches vary, so the largest is well above any mean.
  const means = levels
    .map(({ models }) => models.get(name)?.meanBatchSize ?? 0)
    .filter((size) => size > 1.02 * batchSize);
  const largest = Math.ceil(Math.max(batchSize, ...sizes, ...means.map((size) => 2 * size)));
  const busy = run.points.map(
    ({ throughput, entry }) => (throughput * (entry?.computeMs ?? 0)) / 1000 / (entry?.meanBatchSize ?? batchSize),
  );
  busy.push(...levels.map(({ models, seconds }) => busyOf(models.get(name) ?? {}, seconds)));
  const maxBatch = Math.max(largest, ...(run.engine?.batches ?? []).map((batch) => batch.batchSize));
  const text = [
    `backend: "${run.engine ? "tensorrt" : "unknown"}"`,
    `max_batch_size: ${maxBatch}`,
    `instance_group [ { count: ${Math.min(64, Math.max(1, ...busy.map(Math.round)))} } ]`,
    ...(largest > batchSize ? ["dynamic_batching { }"] : []),
  ];
  return parseRepository([{ name, text: `${text.join("\n")}\n`, autoComplete: false }]);
}
