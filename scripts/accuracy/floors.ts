/** Holds the figures that `score` prints against the floors that the project has reached. */

/** Percentages by the name that `score` gives them. */
export type Figures = Record<string, number>;

/** One figure of a suite's summary line. */
export interface Score {
  name: string;
  percent: number;
  isHigherBetter: boolean;
}

/** The figures of a suite's summary line, as in `sweeps: p90 8.3% (<= 10); range holds 86.0% (>= 80)`. */
export function parseScores(output: string, suite: string): Score[] {
  const summary = output.split("\n").find((line) => line.startsWith(`${suite}: `)) ?? "";
  return summary
    .slice(suite.length + 2)
    .split("; ")
    .flatMap((part) => {
      const [, name, percent, sign] = /^(.+?)(?: \d+\/\d+,)? (-?[\d.]+)% \(([<>])= /.exec(part) ?? [];
      return name === undefined ? [] : { name, percent: Number(percent), isHigherBetter: sign === ">" };
    });
}

/** Each floor that the scores fall behind, in words. A figure that is no longer printed has fallen behind too. */
export function shortfalls(scores: readonly Score[], floors: Figures): string[] {
  return Object.entries(floors).flatMap(([name, floor]) => {
    const score = scores.find((one) => one.name === name);
    if (!score) return `${name} is missing, and was ${floor}%`;
    const isBehind = score.isHigherBetter ? score.percent < floor : score.percent > floor;
    return isBehind ? `${name} is ${score.percent}%, and was ${floor}%` : [];
  });
}
