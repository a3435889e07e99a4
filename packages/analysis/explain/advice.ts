/** What follows from a verdict: the next limit, what is not worth trying, and what to measure. */
import { formatPercent, highest, perfAnalyzerCommand } from "@tritonsim/core";
import { blockedSenders } from "./client_limit.ts";
import { gpuLoad } from "./device_limit.ts";
import type { Explanation, NextMeasurement } from "./explanation.ts";
import { walk } from "./graph.ts";
import { loadOf, type Situation } from "./situation.ts";
import { FULL } from "./stages.ts";
import type { Doubt, Verdict } from "./verdict.ts";
import { listOf, nameOf } from "./words.ts";

/** The lowest ceiling among the resources that are not the bottleneck. */
export function nextLimitOf(situation: Situation, { limit, at }: Verdict): Explanation["nextLimit"] {
  const { stages, point, gbps, options } = situation;
  const sharesLimit = (device: string | undefined) =>
    (limit.kind === "gpu" || limit.kind === "cpu") && (device ?? limit.kind) === limit.kind;
  const others = stages.filter((one) => one !== at && !sharesLimit(one.stage.device));
  const limits: NonNullable<Explanation["nextLimit"]>[] = others.map(({ stage, batches }) => ({
    kind: "instances",
    model: stage.model,
    ceiling: stage.fullBatchCeiling ?? stage.ceiling,
    atLeast: !stage.instancesKnown || stage.waitingMs > 0 || (batches === true && !stage.fullBatchCeiling),
  }));
  for (const one of limit.kind === "gpu" ? [] : stages.filter(({ stage }) => stage.device === "gpu")) {
    const { sharers, inProgress } = gpuLoad(situation, one);
    // Only part of an infer phase occupies the GPU, so its sum overstates the demand.
    const ceiling = point.throughput / Math.min(1, inProgress);
    if (sharers.length > 1 || one === at) limits.push({ kind: "gpu", ceiling, atLeast: true });
  }
  if (gbps && options.linkGbps && limit.kind !== "link") {
    limits.push({ kind: "link", ceiling: (point.throughput * options.linkGbps) / gbps, atLeast: false });
  }
  const finite = limits.filter(({ ceiling }) => Number.isFinite(ceiling));
  return highest(finite, ({ ceiling }) => -ceiling);
}

function moreLoad({ run, point, flat, overloaded }: Situation): string[] {
  if (!flat && !overloaded) return [];
  const enough = run.points.find(({ throughput }) => throughput >= 0.95 * point.throughput);
  if (point.concurrency === undefined) return ["A higher request rate: it only lengthens the queue."];
  if (!enough || enough === point) return ["More concurrency: it only lengthens the queue."];
  return [`More concurrency: ${loadOf(enough)} already gives this throughput, and more only adds latency.`];
}

/** Changes that people try, and that the figures rule out. */
export function willNotHelpOf(situation: Situation, { limit, at, doubt }: Verdict): string[] {
  if (doubt === "server") return [];
  if (limit.kind === "client")
    return ["More instances or larger batches: the server gets too few requests to use them."];
  if (limit.kind === "link")
    return ["More instances, larger batches or a faster GPU: the time is not spent in the models."];
  if (limit.kind === "cpu") {
    return [
      "More instances or batching: they share the same cores.",
      "A faster GPU: it waits for the host.",
      ...moreLoad(situation),
    ];
  }
  if (limit.kind === "gpu") return ["More instances: they take turns on the same hardware.", ...moreLoad(situation)];
  const idle = situation.stages.filter((one) => one !== at && one.stage.utilization < FULL).map(({ stage }) => stage);
  const most = formatPercent(highest(idle, ({ utilization }) => utilization)?.utilization ?? 0);
  const feedsCaller = idle.filter(({ calledBy }) => at?.stage.waitingMs && calledBy === at.stage.model);
  const gpuIdle = at?.stage.device === "cpu" && idle.some(({ device }) => device === "gpu") && feedsCaller.length === 0;
  const longQueue = at && at.stage.queueMs > 2 * at.stage.computeMs && !at.stage.fullBatchCeiling;
  const load = moreLoad(situation);
  return [
    ...(idle.length > 0
      ? [
          `More instances of ${listOf(idle)}, until this limit is lifted: ${idle.length > 1 ? "they are" : "it is"} busy at most ${most} of the time.`,
        ]
      : []),
    ...(gpuIdle ? [`A faster GPU or more GPU instances: the GPU waits for ${nameOf(at.stage)}.`] : []),
    ...(load.length === 0 && longQueue ? ["More concurrency: it only lengthens the queue."] : load),
  ];
}

/** A sweep from one request in flight to well past the load that was seen, with every model's figures. */
function sweepFlags({ run, entry, point }: Situation) {
  const step = Math.max(5, point.concurrency ?? 0);
  const called = entry === undefined ? [] : walk(run.repository, entry).filter(({ calledBy }) => calledBy);
  const callees = run.settings.callees ?? called.map(({ name }) => name);
  return {
    "--request-rate-range": false,
    "--request-distribution": false,
    "--request-intervals": false,
    "--request-count": false,
    "--max-threads": false,
    "--concurrency-range": `1:${3 * step + 1}:${step}`,
    ...(callees.length > 0 ? { "--bls-composing-models": callees.join(",") } : {}),
  };
}

const STATISTICS = "curl -s localhost:8000/v2/models/stats";

/** The measurements that would settle a verdict's doubt, or that follow from it. */
export function measurementsOf(situation: Situation, verdict: Verdict | undefined): NextMeasurement[] {
  const { run, entry, point, stages } = situation;
  const perf = (flags: Record<string, string | boolean>) =>
    perfAnalyzerCommand({ ...run.settings, model: entry }, flags);
  const sweep = sweepFlags(situation);
  const rate = { "--request-rate-range": String(point.requestRate), "--sync": false, "--async": true };
  const commands: Record<Doubt, NextMeasurement[]> = {
    load: [{ why: "A sweep shows where throughput stops rising", command: perf(sweep) }],
    server: [{ why: "A sweep of the served model shows what Triton makes of it", command: perf(sweep) }],
    hardware: [
      verdict?.at?.stage.stretch !== undefined || run.points.length > 2
        ? {
            why: "The same run with metrics gives the GPU's load at each level",
            command: perf({ "--collect-metrics": true }),
          }
        : {
            why: "If a model's compute time rises with the load at the same batch size, it waits for shared hardware",
            command: perf({ ...sweep, "--collect-metrics": true }),
          },
      {
        why: "A scrape during that run shows whether that is the cores or the GPU",
        command: "curl -s localhost:8002/metrics > metrics.txt",
      },
    ],
    configs: [
      {
        why: "The printout counts executions, and the configs give instances and delays; pass both",
        command: `${perf(sweep)} > printout.txt; tritonsim explain printout.txt MODEL_REPOSITORY`,
      },
    ],
    steps: [
      {
        why: "The server's statistics give every model's queue and compute time",
        command: `${STATISTICS} > stats_before.json; ${perf({ ...sweep, "--concurrency-range": String(point.concurrency ?? 16) })} > printout.txt; ${STATISTICS} > stats_after.json`,
      },
    ],
    transport: [
      {
        why: "Run on the server's host with shared memory: if throughput rises, the transport was the limit",
        command: perf({ "-u": false, "--shared-memory": "system" }),
      },
    ],
  };
  if (blockedSenders(situation) !== undefined) {
    return [{ why: "Asynchronous sends keep to the rate, and so measure the server", command: perf(rate) }];
  }
  if (verdict?.doubt) return commands[verdict.doubt];
  if (!verdict) return stages.length === 0 && run.points.length > 0 ? commands.steps : commands.load;
  return verdict.limit.kind === "client" ? commands.load : [];
}
