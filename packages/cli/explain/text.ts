/** An explanation as text for the terminal. */
import { formatNumber, formatPercent } from "@tritonsim/core";
import type { Explanation, Stage } from "@tritonsim/simulator/explain";
import { paint, plain } from "../terminal/output.ts";
import { table } from "../terminal/table.ts";

const WIDTH = 100;

/** Breaks a sentence into indented lines. */
function wrap(text: string, first = "  ", rest = first): string {
  const lines = [""];
  for (const word of plain(text).split(/\s+/)) {
    const line = lines.pop() ?? "";
    lines.push(
      ...(line && rest.length + line.length + word.length >= WIDTH ? [line, word] : [`${line} ${word}`.trim()]),
    );
  }
  return lines.map((line, index) => (index === 0 ? first : rest) + line).join("\n");
}

/** A heading and its lines, or nothing if there are none. */
export function section(heading: string, lines: string[]): string[] {
  return lines.length > 0 ? [[paint("bold", heading), ...lines].join("\n")] : [];
}

/** One point of a list. */
export function bullet(text: string): string {
  return wrap(text, "  - ", "    ");
}

/** A command stays on one line, so that it can be copied. */
export function commandLine(command: string): string {
  return `      ${paint("cyan", plain(command))}`;
}

function measured({ run, model, concurrency, requestRate, throughput, latencyMs }: Explanation): string {
  const load = concurrency ? `concurrency ${concurrency}` : requestRate && `${requestRate} requests/s asked`;
  const latencies = (["mean", "p99"] as const).flatMap((key) => {
    const value = latencyMs[key];
    return value === undefined ? [] : [`${key} ${formatNumber(value)} ms`];
  });
  const figures = [model, load, throughput !== undefined && `${formatNumber(throughput)}/s`, ...latencies];
  return plain(`${run}: ${figures.filter(Boolean).join(", ")}`.replace(/: $/, ""));
}

function graphLine({ model, graph }: Explanation): string[] {
  const parts = graph.map((node) =>
    node.calledBy === undefined ? node.model : `${node.model} (called by ${node.calledBy})`,
  );
  return parts.length > 0 ? [wrap(`${model} uses ${parts.join(", ")}`, "", "  ")] : [];
}

/** A model's name in a table, set under its caller's if it has one. */
export function stageLabel({ model, calledBy }: Pick<Stage, "model" | "calledBy">): string {
  return `${calledBy === undefined ? "" : "  calls "}${model ?? "(entry model)"}`;
}

function stageTable(stages: Stage[], timed: boolean): string[] {
  if (stages.length === 0) return [];
  const optional = (value: number | undefined) => (value === undefined ? "-" : formatNumber(value));
  const canGrow = stages.some((stage) => stage.fullBatchCeiling !== undefined);
  const rows = stages.map((stage) => {
    // Without the execution count, the instances cannot be told from the batch size.
    const counted = stage.meanBatchSize !== undefined;
    return [
      stageLabel(stage),
      counted ? `${stage.instances}${stage.instancesKnown ? "" : "+"}` : "-",
      optional(stage.meanBatchSize),
      formatNumber(stage.queueMs),
      formatNumber(stage.computeMs),
      counted && timed ? formatPercent(stage.utilization) : "-",
      counted ? formatNumber(stage.ceiling) : "-",
      ...(canGrow ? [optional(stage.fullBatchCeiling)] : []),
    ];
  });
  const header = ["Stage", "Instances", "Batch", "Queue ms", "Compute ms", "Busy", "Ceiling/s"];
  if (canGrow) header.push("With full batches");
  const guessed = stages.some((stage) => !stage.instancesKnown && stage.meanBatchSize !== undefined);
  const note = "+ the fewest instances that the figures allow; pass the model repository for the real count";
  return [table(header, rows) + (guessed ? `\n${paint("dim", note)}` : "")];
}

function nextLimit({ nextLimit: next }: Explanation): string[] {
  if (!next) return [];
  const what = {
    instances: next.model ?? "the model",
    gpu: "the GPU",
    cpu: "the cores",
    link: "the link",
    client: "the client",
  };
  return [wrap(`Next limit: ${what[next.kind]}, at ${formatNumber(next.ceiling)}/s${next.atLeast ? " or more" : ""}.`)];
}

/** The explanation's paragraphs, with those of a prediction before the measurements that it asks for. */
export function formatExplanation(explanation: Explanation, predicted: string[]): string {
  const { bottleneck, certain, summary, arithmetic, stages, throughput, findings, willNotHelp, measure } = explanation;
  const heading = bottleneck ? `${certain ? "Bottleneck" : "Likely bottleneck"}: ${summary}` : summary;
  const advice = findings.flatMap(({ rule, message, fix, command }) => [
    bullet(`${message}. [${rule}]`),
    wrap(`${fix}${command ? ":" : "."}`, "    "),
    ...(command ? [commandLine(command)] : []),
  ]);
  return [
    [measured(explanation), ...graphLine(explanation)].join("\n"),
    [paint("bold", wrap(heading, "", "  ")), ...arithmetic.map((step) => wrap(step)), ...nextLimit(explanation)].join(
      "\n",
    ),
    ...stageTable(stages, throughput !== undefined),
    ...section("Findings", advice),
    ...section("Will not help", willNotHelp.map(bullet)),
    ...predicted,
    ...section(
      certain ? "Measure next" : "To be sure, measure",
      measure.flatMap(({ why, command }) => [bullet(`${why}:`), commandLine(command)]),
    ),
  ].join("\n\n");
}
