import { parseRepository, type Repository, type Run } from "@tritonsim/core";

/** The simplest config that could have given a run which was saved without one. */
export function guessRepository(run: Run, name: string, batchSize: number): Repository {
  const own = [run.totals.get(name), ...run.points.map(({ entry }) => entry)];
  const sizes = own.flatMap((figures) => [
    figures?.meanBatchSize ?? 0,
    ...(figures?.batches ?? []).map((batch) => batch.batchSize),
  ]);
  const largest = Math.ceil(Math.max(batchSize, ...sizes));
  const busy = run.points.map(
    ({ throughput, entry }) => (throughput * (entry?.computeMs ?? 0)) / 1000 / (entry?.meanBatchSize ?? batchSize),
  );
  const maxBatch = Math.max(largest, ...(run.engine?.batches ?? []).map((batch) => batch.batchSize));
  const text = [
    `backend: "${run.engine ? "tensorrt" : "unknown"}"`,
    `max_batch_size: ${maxBatch}`,
    `instance_group [ { count: ${Math.min(64, Math.max(1, ...busy.map(Math.round)))} } ]`,
    ...(largest > batchSize ? ["dynamic_batching { }"] : []),
  ];
  return parseRepository([{ name, text: `${text.join("\n")}\n`, autoComplete: false }]);
}
