/** What perf_analyzer prints, with the command above it where that was saved too. A file may hold several runs. */

import { definedFields } from "../collections.ts";
import { formatNumber } from "../format.ts";
import type { TextFile } from "../tables/mod.ts";
import { findCommands, perfAnalyzerSettings } from "./command_line.ts";
import { Passage } from "./passage.ts";
import { levelOf, passesOf } from "./printout_level.ts";
import { repairLevel } from "./printout_repairs.ts";
import { LEVEL_HEADING, SUMMARY_HEADING, SUMMARY_LINE, splitRuns, withoutWarmups } from "./printout_runs.ts";
import { type Load, loadName, makeRun, PERCENTILES, type Reading, type Sweep } from "./reading.ts";
import type { MeasuredPoint, RunSettings } from "./run.ts";

function settingsOf(head: Passage, command: string | undefined): RunSettings {
  const calls = /Using (a?)synchronous calls/.exec(head.text);
  const distribution = /Using (poisson|uniform) distribution/.exec(head.text)?.[1];
  const printed: RunSettings = {
    batchSize: head.number("Batch size:") || undefined,
    async: calls ? calls[1] === "a" : undefined,
    distribution: distribution === undefined ? undefined : distribution === "poisson" ? "poisson" : "constant",
    syntheticInput: head.text.includes("Successfully read data") ? false : undefined,
  };
  return { ...(command === undefined ? {} : perfAnalyzerSettings(command)), ...definedFields(printed) };
}

function loadOf(line: Passage): Load {
  const concurrency = line.number("Request concurrency:");
  return concurrency === undefined ? { requestRate: line.number("Request Rate:") } : { concurrency };
}

/** The closing lines, one for each level. They are all there is when only the end of a printout was copied. */
function summaryOf(part: Passage, warnings: string[]): MeasuredPoint[] {
  const heading = /vs\. Client (Average|p\d+) Batch Latency/.exec(part.text)?.[1];
  const figure = heading === "Average" ? "mean" : PERCENTILES.find((key) => key === heading);
  const [, ...lines] = part.split(SUMMARY_LINE);
  if (lines.length > 0 && heading === undefined) {
    warnings.push("the summary has no heading to say whether its latency is a mean or a percentile, so it is left out");
  }
  return lines.map((line) => {
    const level = Number.parseFloat(line.text.slice(line.text.indexOf(":") + 1)) || undefined;
    return {
      ...(line.text.startsWith("Concurrency") ? { concurrency: level } : { requestRate: level }),
      throughput: line.number(",(?: throughput:)?", "infer/sec") ?? 0,
      latencyMs: figure ? { [figure]: line.time(", latency") } : {},
      models: new Map(),
    };
  });
}

/** The levels that have a heading. One that has only passes would hide the reports of lighter ones, unless it was overloaded. */
function pointsOf(levels: Passage[], batchSize: number, warnings: string[]): MeasuredPoint[] {
  const read = levels.map((level) => ({ level, load: loadOf(level), report: levelOf(level) }));
  return read.flatMap(({ level, load, report }) => {
    if (report) return { ...load, ...report };
    const passes = passesOf(level, load, batchSize);
    const used = passes && (passes.overloaded || read.every((other) => !other.report));
    const why = level.text.includes("Failed to obtain stable") ? "never became stable" : "did not finish";
    const rest = passes
      ? `${used ? "its figures are those of" : "it is left out, with"} its last passes, at ${formatNumber(passes.throughput)}/s`
      : undefined;
    warnings.push(`the level at ${loadName(load)} ${why}${rest ? `: ${rest}` : " and has no figures"}`);
    return used ? { ...load, ...passes } : [];
  });
}

function sweepsOf(part: Passage, command: string | undefined, warnings: string[]): Sweep[] {
  const [body] = part.split(SUMMARY_HEADING);
  const [head, ...levels] = body.split(LEVEL_HEADING);
  const settings = settingsOf(head, command);
  const protocol = /Avg (gRPC|HTTP) time/.exec(body.text)?.[1];
  if (protocol) settings.protocol = protocol === "gRPC" ? "grpc" : "http";
  const summary = summaryOf(part, warnings);
  const points = pointsOf(levels, settings.batchSize ?? 1, warnings);
  // A copy may start below the heading of its first level, and a run by --request-intervals prints none.
  const headless = levelOf(head);
  if (headless) {
    const { concurrency, requestRate } = summary.find((line) => line.throughput === headless.throughput) ?? {};
    if (!concurrency && !requestRate) warnings.push("the load of its first level is not in the text");
    points.unshift({ ...headless, concurrency, requestRate });
  } else if (/Avg request latency:/.test(head.text)) {
    warnings.push(
      "the server's figures before its first level are left out, since their throughput is not in the text",
    );
  }
  const batchSize = settings.batchSize ?? (command === undefined ? undefined : 1);
  const isOld = !head.text.includes("Service Kind");
  const detailed = points.map((point) => repairLevel(point, { batchSize, isOld }, (text) => warnings.push(text)));
  // Closing lines that contradict the levels above them are another run's.
  const reported = new Map(points.map((point) => [loadName(point), point.throughput]));
  const foreign = summary.some(
    (line) => Math.abs((reported.get(loadName(line)) ?? Number.NaN) / line.throughput - 1) > 0.01,
  );
  const sweep = (own: MeasuredPoint[], known: RunSettings): Sweep[] =>
    own.length > 0 ? [{ source: "printout", run: makeRun(part.file.path, { settings: known, points: own }) }] : [];
  if (foreign) return [...sweep(detailed, settings), ...sweep(summary, {})];
  return sweep([...detailed, ...summary.filter((line) => !reported.has(loadName(line)))], settings);
}

/** Reads a perf_analyzer printout, or returns undefined if the text holds none. */
export function readPrintout(file: TextFile): Reading | undefined {
  if (!/Measurement Settings|Request concurrency:|Request Rate: \d|\d infer\/sec/.test(file.text)) return undefined;
  const commands = findCommands(file.text, /perf[_-](?:analyzer|client)/);
  const offsets = commands.map(({ offset }) => offset);
  const notes: string[] = [];
  let next = 0;
  const sweeps = splitRuns(new Passage({ ...file, text: withoutWarmups(file.text) }), offsets).flatMap((part) => {
    const firstMark = part.text.search(/Measurement Settings|Request concurrency:|Request Rate:|infer\/sec/);
    const first = next;
    while ((offsets[next] ?? Number.POSITIVE_INFINITY) < part.start + Math.max(0, firstMark)) next++;
    const before = notes.length;
    const command = next > first ? commands[next - 1]?.command : undefined;
    const found = sweepsOf(part, command, notes);
    if (found.length === 0 && notes.length === before) notes.push(`${command ?? "one of its runs"} finished no level`);
    return found;
  });
  if (sweeps.length > 0) return { sweeps, warnings: notes.map((note) => `${file.path}: ${note}`) };
  if (!file.text.includes("Failed to obtain stable"))
    return { empty: [`perf_analyzer stopped early (${notes.join("; ")})`] };
  return { empty: [notes.join("; "), "Add -v, which prints each pass, or measure at a lower load"] };
}
