import { quoted } from "../format.ts";
import { errorAt, plainNumber, type TextFile } from "../tables/mod.ts";
import { ratio } from "./reading.ts";

/** A stretch of a file. Figures are found by their labels, so indentation and line prefixes do not matter. */
export class Passage {
  readonly file: TextFile;
  readonly start: number;
  readonly end: number;
  readonly text: string;

  constructor(file: TextFile, start = 0, end = file.text.length) {
    this.file = file;
    this.start = start;
    this.end = end;
    this.text = file.text.slice(start, end);
  }

  /** Cuts the passage in front of each match. The first piece is what comes before any. */
  split(heading: RegExp): [Passage, ...Passage[]] {
    const cuts = [...this.text.matchAll(heading)].map((match) => this.start + match.index);
    const rest = cuts.map((cut, index) => new Passage(this.file, cut, cuts[index + 1] ?? this.end));
    return [new Passage(this.file, this.start, cuts[0] ?? this.end), ...rest];
  }

  /** The number after a label, which must be followed by its unit, if it has one. */
  number(label: string, unit = ""): number | undefined {
    const match = new RegExp(String.raw`${label}\s+(\S{1,40})(\s*${unit})?`).exec(this.text);
    if (!match) return undefined;
    const value = plainNumber(match[1] ?? "");
    if (value !== undefined && (match[2] !== undefined || unit === "")) return value;
    const reason = `Cannot read ${quoted(match[0])}: expected a plain number${unit && `, then ${unit}`}`;
    throw errorAt(this.file, this.start + match.index, reason, "Copy the printout again, whole and unchanged");
  }

  /** A time that is printed in microseconds, in milliseconds. */
  time(label: string): number | undefined {
    return ratio(this.number(label, "usec"), 1000);
  }

  /** Looks up the terms of the sum in brackets after a label, in milliseconds, wherever a terminal wrapped it. */
  terms(label: string): (name: string) => number | undefined {
    const match = new RegExp(String.raw`${label}\s+\d+\s+usec\s*\(((?:\(un\)|[^()]){0,400})(\))?`).exec(this.text);
    const terms = match?.[1]?.replace(/\s/g, "").split("+") ?? [];
    const parts = terms.map((term) => /^(\D+)(\d+)usec$/.exec(term));
    if (match && (!match[2] || parts.includes(null))) {
      const reason = `Cannot read the sum after ${quoted(match[0])}: it is cut short or changed`;
      throw errorAt(this.file, this.start + match.index, reason, "Copy the printout again, with its lines whole");
    }
    return (name) => ratio(Number(parts.find((part) => part?.[1] === name.replaceAll(" ", ""))?.[2]), 1000);
  }
}
