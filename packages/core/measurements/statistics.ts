/** The statistics extension's reply, as `/v2/models/stats` or a gRPC client's JSON gives it. */
import * as z from "zod/mini";
import type { TextFile } from "../tables/mod.ts";
import { addTo, type Counters, type Totals } from "./counters.ts";
import { checkJson, findJson } from "./json.ts";
import type { Reading } from "./reading.ts";

function statisticsSchema() {
  // Protobuf's JSON writes 64-bit integers as strings, and leaves out zeros.
  const digits = z.pipe(z.string().check(z.regex(/^\d{1,20}$/)), z.transform(Number));
  const count = z._default(z.union([z.number().check(z.gte(0), z.lte(2 ** 64)), digits]), 0);
  const duration = z._default(z.object({ count, ns: count }), { count: 0, ns: 0 });
  const phases = { compute_input: duration, compute_infer: duration, compute_output: duration };
  const outcomes = { success: duration, fail: duration, cache_hit: duration, cache_miss: duration };
  const model = z.object({
    name: z.string(),
    version: z._default(z.union([z.string(), z.number()]), ""),
    last_inference: count,
    inference_count: count,
    execution_count: count,
    inference_stats: z.object({ ...outcomes, queue: duration, ...phases }),
    batch_stats: z._default(z.array(z.object({ batch_size: count, ...phases })), []),
  });
  return z.object({ model_stats: z.array(model) });
}

type ModelStatistics = z.infer<ReturnType<typeof statisticsSchema>>["model_stats"][number];

function totalsOf({ inference_count, execution_count, inference_stats: stats, batch_stats }: ModelStatistics): Totals {
  const totals: Totals = new Map([
    ["requests", stats.success.count],
    ["failures", stats.fail.count],
    ["inferences", inference_count],
    ["executions", execution_count],
    ["cacheHits", stats.cache_hit.count],
    ["cacheMisses", stats.cache_miss.count],
    ["serverMs", stats.success.ns / 1e6],
    ["queueMs", stats.queue.ns / 1e6],
    ["inputMs", stats.compute_input.ns / 1e6],
    ["inferMs", stats.compute_infer.ns / 1e6],
    ["outputMs", stats.compute_output.ns / 1e6],
  ]);
  for (const { batch_size: size, compute_input, compute_infer, compute_output } of batch_stats) {
    addTo(totals, `${size} executions`, compute_infer.count);
    addTo(totals, `${size} inputMs`, compute_input.ns / 1e6);
    addTo(totals, `${size} inferMs`, compute_infer.ns / 1e6);
    addTo(totals, `${size} outputMs`, compute_output.ns / 1e6);
  }
  return totals;
}

/** Reads every statistics reply in a text, or returns undefined if it holds none. */
export function readStatistics({ path, text }: TextFile): Reading | undefined {
  if (!/["']model(_s|S)tats["']/.test(text)) return undefined;
  // Protobuf's JSON may also have its field names in camel case.
  const snakeCase = (key: string) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  const file = { path, text: text.replace(/["'][a-z]{1,20}[A-Z][a-z]{1,20}["']\s*:/g, snakeCase) };
  const schema = statisticsSchema();
  const replies = [...findJson(file, /\{\s*["']model_stats["']/g)];
  if (replies.length === 0) return undefined;
  const counters = replies
    .flatMap((reply) => checkJson(reply, schema, "the statistics").model_stats)
    .map(
      (model): Counters => ({
        source: "statistics",
        path,
        model: model.name,
        version: String(model.version),
        lastInferenceMs: model.last_inference,
        totals: totalsOf(model),
      }),
    );
  return counters.length > 0 ? { counters } : { empty: ["the statistics list no model"] };
}
