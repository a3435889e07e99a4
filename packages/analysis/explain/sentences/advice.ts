/** What is not worth trying, and what to measure, in words. */
import { formatPercent } from "@tritonsim/core";
import type { NextMeasurement } from "../explanation.ts";
import type { Measurement, RuledOut } from "../rules/mod.ts";
import { nameOf, type Situation } from "../situation/mod.ts";
import {
  addressOf,
  blanksOf,
  curlCommand,
  metricsFlag,
  outputPrefix,
  repeatCommand,
  SOME_CONCURRENCY,
  sweepCommand,
} from "./commands.ts";
import { listOf } from "./words.ts";

/** A change, and why it will not help. */
export function ruledOutSentence(change: RuledOut): string {
  switch (change.kind) {
    case "too-few-requests":
      return "More instances or larger batches: the server gets too few requests to use them.";
    case "time-outside":
      return "More instances, larger batches or a faster GPU: the time is not spent in the models.";
    case "shared-cores":
      return "More instances or batching: they share the same cores.";
    case "gpu-waits-for-host":
      return "A faster GPU: it waits for the host.";
    case "shared-gpu":
      return "More instances: they take turns on the same hardware.";
    case "idle-stages": {
      const { stages } = change;
      const most = formatPercent(Math.max(...stages.map(({ utilization }) => utilization)));
      return `More instances of ${listOf(stages)}, until this limit is lifted: ${stages.length > 1 ? "they are" : "it is"} busy at most ${most} of the time.`;
    }
    case "gpu-waits-for-stage":
      return `A faster GPU or more GPU instances: the GPU waits for ${nameOf(change.stage)}.`;
    case "higher-rate":
      return "A higher request rate: it only lengthens the queue.";
    case "more-concurrency":
      return change.enough === undefined
        ? "More concurrency: it only lengthens the queue."
        : `More concurrency: ${change.enough} already gives this throughput, and more only adds latency.`;
  }
}

function measurementText(measurement: Measurement, situation: Situation): NextMeasurement {
  const { concurrency = SOME_CONCURRENCY, requestRate } = situation.point;
  const saved = (command: string, file: string) => `${command} > ${outputPrefix(situation)}${file}`;
  const scrape = saved(curlCommand(situation, "metrics"), "metrics.txt");
  switch (measurement) {
    case "sweep":
      return { why: "A sweep shows where throughput stops rising", command: sweepCommand(situation) };
    case "served-sweep":
      return { why: "A sweep of the served model shows what Triton makes of it", command: sweepCommand(situation) };
    case "sweep-with-metrics":
      return {
        why: "If a model's compute time rises with the load at the same batch size, it waits for shared hardware",
        command: sweepCommand(situation, metricsFlag(situation)),
      };
    case "repeat-with-metrics":
      return {
        why: "The same run with metrics gives the GPU's load at each level",
        command: repeatCommand(situation, metricsFlag(situation)),
      };
    case "scrape":
      return { why: "A scrape during that run shows whether that is the cores or the GPU", command: scrape };
    case "gpu-count":
      return { why: "A scrape lists the GPUs; pass it too", command: scrape };
    case "repeat":
      return {
        why: "One printout has the client's and the server's figures for the same requests, and their batch size",
        command: saved(repeatCommand(situation, {}), "printout.txt"),
      };
    case "printout-and-configs":
      return {
        why: "A printout counts executions, and the served configs give instances and delays; pass both",
        command: saved(sweepCommand(situation), "printout.txt"),
      };
    case "statistics": {
      const statistics = curlCommand(situation, "statistics");
      const load = sweepCommand(situation, { "--concurrency-range": String(concurrency) });
      return {
        why: "The server's statistics give every model's queue and compute time",
        command: [
          saved(statistics, "stats_before.json"),
          saved(load, "printout.txt"),
          saved(statistics, "stats_after.json"),
        ].join("; "),
      };
    }
    case "local-run": {
      const { port } = addressOf(situation);
      return {
        why: "Run on the server's host with shared memory: if throughput rises, the transport was the limit",
        command: repeatCommand(situation, { "-u": port ? `localhost:${port}` : false, "--shared-memory": "system" }),
      };
    }
    case "asynchronous-run":
      return {
        why: "Asynchronous sends keep to the rate, and so measure the server",
        command: repeatCommand(situation, { "--request-rate-range": String(requestRate), "--async": true }),
      };
  }
}

/** What a measurement would show, and its command. */
export function nextMeasurementOf(measurement: Measurement, situation: Situation): NextMeasurement {
  const { why, command } = measurementText(measurement, situation);
  return { why: why + (measurement === "scrape" || measurement === "gpu-count" ? "" : blanksOf(situation)), command };
}
