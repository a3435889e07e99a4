/** What perf_analyzer prints, with the command above it where that was saved too. A file may hold several runs. */

import { definedFields } from "../collections.ts";
import type { TextFile } from "../tables/mod.ts";
import { findCommands, perfAnalyzerSettings } from "./command_line.ts";
import { Passage } from "./passage.ts";
import { levelOf } from "./printout_level.ts";
import { type Load, loadName, makeRun, PERCENTILES, type Reading, type Sweep } from "./reading.ts";
import type { MeasuredPoint, RunSettings } from "./run.ts";

/** The summary's lines have a comma after the load; a level's heading has none. */
const LEVEL_HEADING = /Request concurrency:|Request Rate: (?=[\d.e+]+(?:\s|$))/g;
const SUMMARY_LINE = /(Concurrency|Request Rate): ([\d.e+]{1,20}), (?:throughput: )?(\S{1,20}) infer\/sec, latency /g;
const SETTINGS_HEADING = /Measurement Settings/g;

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

function sweepOf(part: Passage, command: string | undefined): Sweep {
  const warnings: string[] = [];
  const [body] = part.split(/Inferences\/Second vs/g);
  const [head, ...levels] = body.split(LEVEL_HEADING);
  const summary = summaryOf(part, warnings);
  const points: MeasuredPoint[] = [];
  // A copy may start below the heading of its first level, and a run by --request-intervals prints none.
  const headless = levelOf(head);
  if (headless) {
    const { concurrency, requestRate } = summary.find((line) => line.throughput === headless.throughput) ?? {};
    if (!concurrency && !requestRate) warnings.push("the load of its first level is not in the text");
    points.push({ ...headless, concurrency, requestRate });
  }
  for (const level of levels) {
    const [load, point] = [loadOf(level), levelOf(level)];
    if (point) points.push({ ...load, ...point });
    else {
      const why = level.text.includes("Failed to obtain stable") ? "never became stable" : "did not finish";
      warnings.push(`the level at ${loadName(load)} ${why} and has no figures`);
    }
  }
  const detailed = new Set(points.map(loadName));
  const settings = settingsOf(head, command);
  const protocol = /Avg (gRPC|HTTP) time/.exec(body.text)?.[1];
  if (protocol) settings.protocol = protocol === "gRPC" ? "grpc" : "http";
  const run = makeRun(part.file.path, {
    settings,
    points: [...points, ...summary.filter((line) => !detailed.has(loadName(line)))],
    warnings: warnings.map((warning) => `${part.file.path}: ${warning}`),
  });
  return { source: "printout", run };
}

/** Reads a perf_analyzer printout, or returns undefined if the text holds none. */
export function readPrintout(file: TextFile): Reading | undefined {
  if (!/Measurement Settings|Request concurrency:|\d infer\/sec/.test(file.text)) return undefined;
  const commands = findCommands(file.text, /perf[_-](?:analyzer|client)/);
  // A run starts at its command or, without one, at its settings.
  const [lead, ...parts] = new Passage(file).split(SETTINGS_HEADING);
  const sweeps: Sweep[] = [];
  let next = 0;
  for (const part of [lead, ...parts]) {
    const firstFigure = part.text.search(/Request concurrency:|Request Rate:|infer\/sec/);
    if (part === lead && firstFigure < 0) continue;
    const first = next;
    while ((commands[next]?.offset ?? Number.POSITIVE_INFINITY) < part.start + Math.max(0, firstFigure)) next++;
    sweeps.push(sweepOf(part, next > first ? commands[next - 1]?.command : undefined));
  }
  const finished = sweeps.filter(({ run }) => run.points.length > 0);
  if (finished.length === 0) return { empty: "perf_analyzer stopped before it finished a load level" };
  const lost = sweeps.filter(({ run }) => run.points.length === 0).flatMap(({ run }) => run.warnings);
  finished[0]?.run.warnings.push(...new Set(lost));
  return { sweeps: finished };
}
