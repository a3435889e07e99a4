/** Scrapes that have a time: on each line, as `/federate` and OpenMetrics write it, or else in the file's name. */
import { quoted } from "../../format.ts";
import { errorAt, type TextFile } from "../../tables/mod.ts";
import { COUNTERS, parseLabels } from "../metrics.ts";
import type { Samples, Series } from "./samples.ts";

/** Where a file's samples belong, as far as its name tells. */
export interface Origin {
  source: string;
  seconds: number | undefined;
}

/** A series, its value and its time. */
const SAMPLE = /^[ \t]{0,20}(nv_\w{1,80}(?:\{.{0,4000}\})?)[ \t]*(\S*)[ \t]*(\S*)/gm;

/** What a terminal session may hold beside a scrape. Its file is left to the other readers. */
const OTHER_KINDS = /Inferences\/Second|Throughput: |model_stats/;

/** Prometheus's text gives times in milliseconds, and OpenMetrics in seconds. */
const LEAST_MS = 1e11;

/** Reads the scrapes of many files. */
export class ScrapeReader {
  /** The first line that could not be read, and how many there were. */
  damage: { first: string; count: number } | undefined;
  /** By source, and then as the line starts. Labels take too long to parse for each of ten million lines. */
  private readonly known = new Map<string, Map<string, Series | null>>();

  constructor(private readonly samples: Samples) {}

  /** Returns the number of samples that were taken: none from a file of another kind, or one with no times. */
  read(file: TextFile, { source, seconds: named }: Origin): number {
    if (OTHER_KINDS.test(file.text)) return 0;
    const known = this.known.get(source) ?? new Map<string, Series | null>();
    this.known.set(source, known);
    let count = 0;
    SAMPLE.lastIndex = 0;
    for (let match = SAMPLE.exec(file.text); match; match = SAMPLE.exec(file.text)) {
      const [line, start = "", figure = "", stamp] = match;
      const stamped = stamp ? Number(stamp) : 0;
      const seconds = stamped > 0 ? stamped / (stamped < LEAST_MS ? 1 : 1000) : named;
      if (seconds === undefined) {
        if (count === 0) return 0;
        continue;
      }
      let series = known.get(start);
      if (series === undefined) {
        // A piece of a text would keep all of it in memory.
        const own = structuredClone(start);
        series = this.samples.series(own.split("{", 1)[0] ?? "", parseLabels(own), source) ?? null;
        known.set(own, series);
      }
      const value = figure === "" ? Number.NaN : Number(figure);
      // A download that broke off may have lost the last digits of its last line.
      const mayBeCut = SAMPLE.lastIndex === file.text.length && series && COUNTERS.has(series.metric);
      if (series && value >= 0 && value < Number.POSITIVE_INFINITY && !mayBeCut) {
        series.set(seconds, value);
        count++;
      } else if (!mayBeCut && COUNTERS.has(series?.metric ?? start)) {
        const first = this.damage?.first ?? errorAt(file, match.index, quoted(line.trim()), "").message;
        this.damage = { first, count: (this.damage?.count ?? 0) + 1 };
      }
    }
    return count;
  }
}
