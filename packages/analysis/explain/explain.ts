import { highest, type Run } from "@tritonsim/core";
import { measurementsOf, nextLimitOf, willNotHelpOf } from "./advice.ts";
import { linkLimit, loadLimit, senderLimit } from "./client_limit.ts";
import { cpuLimit, engineLimit, gpuLimit } from "./device_limit.ts";
import type { ExplainOptions, Explanation } from "./explanation.ts";
import { findingsOf } from "./findings.ts";
import { walk } from "./graph.ts";
import { type Situation, situationOf } from "./situation.ts";
import { heldBackLimit, instancesLimit, limitingStage, unseenLimit } from "./stage_limit.ts";
import { FULL, isFull, type StageFacts } from "./stages.ts";
import { suspicionsOf } from "./suspicions.ts";
import type { Verdict } from "./verdict.ts";
import { sentence } from "./words.ts";

/** Why requests wait at a stage: for hardware that it shares, for its own instances, or for something else. */
function stageVerdict(situation: Situation, at: StageFacts): Verdict {
  const limited = at.config?.config.instance_group.some((group) => group.rate_limiter?.resources.length);
  const idle = !isFull(at.stage) && (at.stage.meanBatchSize !== undefined || at.stage.busy < FULL);
  if (idle && limited && situation.run.settings.rateLimit !== false) return heldBackLimit(situation, at);
  // A caller may be waiting for hardware under its callee.
  const callee = situation.stages.find(
    ({ stage }) => at.stage.waitingMs > 0 && stage.calledBy === at.stage.model && isFull(stage),
  );
  const shared = cpuLimit(situation, at) ?? gpuLimit(situation, at) ?? (callee && gpuLimit(situation, callee));
  return shared ?? (idle ? heldBackLimit : instancesLimit)(situation, at);
}

function verdictOf(situation: Situation): Verdict | undefined {
  const { stages, timed, flat, overloaded, point } = situation;
  if (!timed) {
    const at = limitingStage(situation) ?? highest(stages, ({ stage }) => -stage.ceiling);
    return at ? stageVerdict(situation, at) : engineLimit(situation);
  }
  if (point.throughput === 0) return undefined;
  const at = limitingStage(situation);
  // Blocking senders cannot queue more than their number, which starves a batcher but not a stage that is full anyway.
  const senders = senderLimit(situation);
  if (senders && (!at || at.batches || at.stage.queueMs < 0.2 * at.stage.computeMs)) return senders;
  const link = linkLimit(situation);
  if (link) return link;
  if (at) return stageVerdict(situation, at);
  const unseen = unseenLimit(situation);
  const full = flat || overloaded || (stages.length === 0 && unseen !== undefined);
  const busiest = highest(stages, ({ stage }) => stage.busy);
  const gaugeFull = (point.cpuUtilization ?? situation.run.cpuUtilization ?? 0) >= 0.95;
  return (
    (full || gaugeFull ? cpuLimit(situation, busiest) : undefined) ??
    (full || stages.length > 2 ? gpuLimit(situation, busiest) : undefined) ??
    unseen ??
    loadLimit(situation)
  );
}

/**
 * Says what limits a deployment at the highest load that was measured, by operational laws alone: it needs no profile
 * and no calibration. The runs' repositories, where they have one, add instance counts, delays and the graph.
 *
 * @example
 * ```ts
 * import { explain, parseRuns } from "tritonsim";
 * import assert from "node:assert";
 *
 * const text = "Concurrency,Inferences/Second,Server Queue,Server Compute\n8,100,70000,10000\n";
 * const { bottleneck } = explain(parseRuns([{ path: "perf.csv", text }]));
 * assert.deepEqual([bottleneck?.kind, bottleneck?.ceiling], ["instances", 100]);
 * ```
 */
export function explain(runs: Run[], options: ExplainOptions = {}): Explanation {
  const situation = situationOf(runs, options);
  return explanationOf(situation, verdictOf(situation));
}

/** A verdict with all that follows from it. */
export function explanationOf(situation: Situation, verdict: Verdict | undefined): Explanation {
  const { run, entry, point, timed, stages } = situation;
  const findings = [...findingsOf(situation, verdict), ...suspicionsOf(situation)];
  return {
    bottleneck: verdict?.limit,
    certain: verdict !== undefined && verdict.doubt === undefined,
    summary: verdict?.summary ?? "These files do not show what limits throughput.",
    arithmetic: verdict?.arithmetic.map(sentence) ?? [],
    nextLimit: verdict && nextLimitOf(situation, verdict),
    willNotHelp: verdict ? willNotHelpOf(situation, verdict) : [],
    findings: findings.map((finding) => ({ ...finding, message: sentence(finding.message) })),
    measure: measurementsOf(situation, verdict),
    run: run.name,
    model: entry,
    concurrency: point.concurrency,
    requestRate: point.requestRate,
    throughput: timed ? point.throughput : undefined,
    latencyMs: point.latencyMs,
    graph:
      entry === undefined
        ? []
        : walk(run.repository, entry)
            .slice(1)
            .map(({ name, calledBy }) => ({ model: name, calledBy })),
    stages: stages.map(({ stage }) => stage),
  };
}
