/** The block that perf_analyzer prints for one load level (`inference_profiler.cc`). */

import { definedFields } from "../collections.ts";
import { median } from "../statistics.ts";
import { plainNumber } from "../tables/mod.ts";
import { Passage } from "./passage.ts";
import { completeModel, type Load, PERCENTILES, ratio } from "./reading.ts";
import type { GpuMeasurement, Latency, MeasuredPoint, ModelMeasurement } from "./run.ts";
import { versionedName } from "./versions.ts";

function modelOf(block: Passage): ModelMeasurement {
  const [hits, misses] = [block.number("Cache hit count:"), block.number("Cache miss count:")];
  const counts = {
    requests: block.number("(?:Successful request|Request) count:"),
    inferences: block.number("Inference count:"),
    executions: block.number("Execution count:"),
    serverMs: block.time("Avg request latency:"),
    cacheHitRate: ratio(hits, (hits ?? 0) + (misses ?? 0)),
  };
  // The sum of an ensemble or a BLS caller adds up its composing models' times, and says nothing of its own.
  if (block.text.includes("Composing models:")) return completeModel(counts);
  const own = block.terms("Avg request latency:");
  const phases = hits === undefined ? own : block.terms("Average Cache Miss Latency:");
  return completeModel({
    ...counts,
    overheadMs: own("overhead"),
    queueMs: own("queue"),
    computeMs: own("compute"),
    inputMs: phases("compute input"),
    inferMs: phases("compute infer"),
    outputMs: phases("compute output"),
  });
}

function gpusOf(block: Passage | undefined): GpuMeasurement[] | undefined {
  const gpus = new Map<string, GpuMeasurement>();
  for (const { text } of block?.split(/(Avg|Max|Total) GPU /g) ?? []) {
    for (const [, id = "", figure = "", unit] of text.matchAll(/(?<!\S)(\S{1,100}) : ([\d.e+]{1,30})(%| bytes)/g)) {
      const memory = text.startsWith("Max") ? "memoryUsedBytes" : "memoryTotalBytes";
      const value = ratio(plainNumber(figure), unit === "%" ? 100 : 1);
      gpus.set(id, { ...gpus.get(id), id, [unit === "%" ? "utilization" : memory]: value });
    }
  }
  return gpus.size > 0 ? [...gpus.values()] : undefined;
}

/** What a level's block reports, without its load. A level that never finished gives undefined. */
export function levelOf(level: Passage): MeasuredPoint | undefined {
  const [figures, metrics] = level.split(/Server Prometheus Metrics:/g);
  const [client, server] = figures.split(/\bServer:/g);
  const throughput = client.number("(?<!Response )Throughput:", "infer/sec");
  if (throughput === undefined) return undefined;

  // The lines for single passes, above the report, have labels of the same name.
  const report = new Passage(level.file, client.start + client.text.indexOf("Throughput:"), client.end);
  const call = "Avg (?:gRPC|HTTP) time:";
  // With --percentile there is no mean, but the client library's own mean time is the same to a few microseconds.
  const latencyMs: Partial<Latency> = { mean: report.time("Avg latency:") ?? report.time(call) };
  for (const key of PERCENTILES) latencyMs[key] = report.time(`${key} latency:`);
  const calls = report.terms(call);
  const deviationMs = report.time("standard deviation");
  const late = /([\d.]{1,20})% of the requests were delayed/.exec(client.text)?.[1];

  const [own, ...steps] = server?.split(/(?<!\S)\S{1,200}, version:/g) ?? [];
  const entry = own && modelOf(own);
  const models = new Map(
    steps.map((step) => {
      const [, name = "", version = ""] = /^(\S+), version: *(\d*)/.exec(step.text) ?? [];
      return [versionedName(name, version), modelOf(step)];
    }),
  );
  return {
    throughput,
    latencyMs: definedFields(latencyMs),
    // A window of one request prints the largest 64-bit number as its deviation.
    latencyDeviationMs: deviationMs !== undefined && deviationMs < 1e12 ? deviationMs : undefined,
    requestCount: client.number("Request count:"),
    lateShare: ratio(plainNumber(late ?? ""), 100),
    unstable: level.text.includes("latency is not stabilizing") || undefined,
    clientLimited: level.text.includes("is not able to keep up with the desired load") || undefined,
    clientSendMs: calls("marshal") ?? calls("send"),
    clientReceiveMs: calls("unmarshal") ?? calls("receive"),
    entry,
    models,
    gpus: gpusOf(metrics),
  };
}

/** perf_analyzer judges a level by this many passes. */
const STABILITY_WINDOW = 3;

/** What the last passes of a level show. `-v` prints them, even for a level that never gets a report. */
export function passesOf(level: Passage, { requestRate }: Load, batchSize: number): MeasuredPoint | undefined {
  const passes = level.split(/Pass \[\d+\] throughput:/g).flatMap((pass, index) => {
    const label = /(Avg|p\d+) latency:\s+\d+\s+usec/.exec(pass.text)?.[1];
    if (index === 0 || label === undefined) return [];
    return { throughput: pass.number("throughput:", "infer/sec"), label, ms: pass.time(`${label} latency:`) ?? 0 };
  });
  const [first, last] = [passes[0], passes.slice(-STABILITY_WINDOW)];
  const throughput = median(last.map((pass) => pass.throughput));
  if (!first || !throughput || last.length < STABILITY_WINDOW) return undefined;
  const figure = first.label === "Avg" ? "mean" : PERCENTILES.find((key) => key === first.label);
  const ms = median(last.map((pass) => pass.ms)) ?? 0;
  const overloaded = requestRate !== undefined && throughput < 0.98 * requestRate * batchSize && ms > 1.5 * first.ms;
  const latencyMs = figure ? { [figure]: ms } : {};
  return { throughput, latencyMs, unstable: true, overloaded: overloaded || undefined, models: new Map() };
}
