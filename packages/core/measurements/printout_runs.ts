/** Where one perf_analyzer run ends and the next begins, in a text that may hold any parts of several. */
import { Passage } from "./passage.ts";

/** The summary's lines have a comma after the load; a level's heading has none. */
export const LEVEL_HEADING = /Request concurrency:\s*(\d*)|Request Rate: ([\d.e+]+)(?=\s|$)/g;
export const SUMMARY_HEADING = /Inferences\/Second vs/g;
export const SUMMARY_LINE =
  /(?:Concurrency|Request Rate): ([\d.e+]{1,20}), (?:throughput: )?\S{1,20} infer\/sec, latency /g;

/**
 * Blanks the heading that a warm-up prints on the line above its level's. It has the level's concurrency, or the count
 * of warm-up requests if that is less (`ConcurrencyManager::PerformWarmup`).
 */
export function withoutWarmups(text: string): string {
  const counts = new Set(Array.from(text.matchAll(/Sending (\d+) warmup request/g), ([, count]) => count));
  return text.replace(
    /Request concurrency: (\d+)(?=\s+(?:(?!infer\/sec).){0,60}Request concurrency: (\d+))/g,
    (heading, load: string, next: string) => (load === next || counts.has(load) ? " ".repeat(heading.length) : heading),
  );
}

/** The marks of a run in the order in which it prints them. A level's report follows its heading. */
const MARKS = [
  { stage: 0, pattern: /Measurement Settings/g },
  { stage: 1, pattern: LEVEL_HEADING },
  { stage: 1, pattern: /\bClient:/g, isReport: true },
  { stage: 2, pattern: SUMMARY_HEADING },
  { stage: 3, pattern: SUMMARY_LINE },
];

/** Cuts a text wherever a mark comes too early in that order, or for a second time, or after a command. */
export function splitRuns(whole: Passage, commandOffsets: number[]): Passage[] {
  const marks = MARKS.flatMap(({ pattern, ...mark }) =>
    Array.from(whole.text.matchAll(pattern), (match) => ({ ...mark, at: match.index, load: match[1] ?? match[2] })),
  ).sort((a, b) => a.at - b.at);
  const cuts = [0];
  let [seen, reached, level, commands] = [new Set<string>(), -1, "", 0];
  for (const { stage, at, load = "", isReport } of marks) {
    const before = commands;
    while ((commandOffsets[commands] ?? at) < at) commands++;
    const key = () => (isReport ? `report of ${level}` : `${stage} ${load}`);
    if (stage < reached || seen.has(key()) || (commands > before && reached >= 0)) {
      cuts.push(at);
      [seen, level] = [new Set(), ""];
    }
    seen.add(key());
    reached = stage;
    if (stage === 1 && !isReport) level = load;
  }
  return cuts.map((cut, index) => new Passage(whole.file, cut, cuts[index + 1]));
}
