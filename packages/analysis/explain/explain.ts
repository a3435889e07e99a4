import type { Run } from "@tritonsim/core";
import type { ExplainOptions, Explanation } from "./explanation.ts";
import { type Diagnosis, diagnose, findingsOf, measurementsOf, nextLimitOf, ruledOutBy } from "./rules/mod.ts";
import { factSentence, nextMeasurementOf, observationOf, ruledOutSentence, summaryOf } from "./sentences/mod.ts";
import { type Situation, situationOf, walk } from "./situation/mod.ts";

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
  return explanationOf(situation, diagnose(situation));
}

/** A diagnosis with all that follows from it. */
export function explanationOf(situation: Situation, diagnosis: Diagnosis | undefined): Explanation {
  const { run, entry, point, timed, stages } = situation;
  return {
    bottleneck: diagnosis?.limit,
    certain: diagnosis?.certainty === "certain",
    summary: summaryOf(diagnosis, situation),
    arithmetic: diagnosis?.evidence.map((fact) => factSentence(fact, situation)) ?? [],
    nextLimit: diagnosis && nextLimitOf(situation, diagnosis),
    willNotHelp: diagnosis ? ruledOutBy(situation, diagnosis).map(ruledOutSentence) : [],
    findings: findingsOf(situation, diagnosis).map((finding) => observationOf(finding, situation)),
    measure: measurementsOf(situation, diagnosis).map((measurement) => nextMeasurementOf(measurement, situation)),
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
