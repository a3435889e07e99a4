/** Throughput and latency against load, predicted and measured. */
import { formatNumber, type Latency, type Slo } from "@tritonsim/core";
import { describeLimit, type Point } from "@tritonsim/simulator";
import { isWide } from "../../figures.ts";
import type { Measurement } from "../../report/mod.ts";
import { card, legend, table } from "../dom.ts";
import { LOAD_LABELS, type LoadKind } from "../whatif/mod.ts";
import { type Line, type Plot, type Spot, xyChart } from "./xy.ts";

/** One set-up or run. */
export interface Curve {
  label: string;
  /** Chooses its colour. */
  index: number;
  predicted: Point[];
  measured: Measurement[];
}

/** Where the sliders stand, on the first curve. */
interface Selection {
  point: Point;
  slo: Slo | undefined;
}

type Figure = "throughput" | keyof Latency;
type Key = [label: string, className: string];

const PERCENTILES = ["p99", "p95", "p90", "p50"] as const;

function spots(kind: LoadKind, points: (Measurement | Point)[], figure: Figure, ranged = false): Spot[] {
  const found = points.flatMap((point) => {
    const [x, y] = [point[kind], figure === "throughput" ? point.throughput : point.latencyMs[figure]];
    if (x === undefined || y === undefined || !Number.isFinite(y)) return [];
    const range =
      "latencyRangeMs" in point && (figure === "throughput" ? point.throughputRange : point.latencyRangeMs[figure]);
    return { x, y, range: ranged && range ? range : undefined };
  });
  return found.sort((a, b) => a.x - b.x);
}

function overloadedPart(kind: LoadKind, points: Point[]): Plot["shade"] {
  const levels = points.flatMap((point) => (point.overloaded ? (point[kind] ?? []) : []));
  return levels.length > 0 ? { from: Math.min(...levels), to: Math.max(...levels) } : undefined;
}

function keyIf(isShown: boolean, ...key: Key): Key[] {
  return isShown ? [key] : [];
}

/** What the colours and the kinds of mark stand for. */
function curveKeys(curves: Curve[], lines: Line[], figures: Figure[]): Key[] {
  const own = `series-${(curves[0]?.index ?? 0) % 6}`;
  const tone = curves.length > 1 ? "neutral" : own;
  const colours = curves
    .toSorted((a, b) => a.index - b.index)
    .map(({ label, index }): Key => [label, `line series-${index % 6}`]);
  const marks = (isMeasured: boolean) =>
    figures.flatMap((figure, place) => {
      const isDashed = place > 0;
      const isDrawn = lines.some(
        ({ className }) => className.includes("measured") === isMeasured && className.includes("dashed") === isDashed,
      );
      const label = `${isMeasured ? "Measured" : "Predicted"}${figures.length > 1 ? ` ${figure}` : ""}`;
      return keyIf(isDrawn, label, `${isMeasured ? "measured" : "line"} ${isDashed ? "dashed" : ""} ${tone}`);
    });
  const hasRange = lines.some(({ points }) => points.some(({ range }) => range && isWide(range)));
  return [
    ...(curves.length > 1 ? colours : []),
    ...marks(false),
    ...keyIf(hasRange, "90% range", `band ${own}`),
    ...marks(true),
  ];
}

/** The first of `figures` is drawn solid, with the first curve's range; a second is dashed. */
function curveCard(
  title: string,
  kind: LoadKind,
  curves: Curve[],
  figures: Figure[],
  selection: Selection | undefined,
) {
  const [main = "throughput", second] = figures;
  const lines = curves.flatMap(({ index, predicted, measured }, place) =>
    figures.flatMap((figure): Line[] => {
      const className = `series-${index % 6}${figure === second ? " dashed" : ""}`;
      return [
        { className: `${className} measured`, points: spots(kind, measured, figure), loose: predicted.length > 0 },
        { className, points: spots(kind, predicted, figure, place === 0 && figure === main) },
      ];
    }),
  );
  const drawn = lines.filter(({ points }) => points.length > 0);
  const shade = overloadedPart(kind, curves[0]?.predicted ?? []);
  if (drawn.length === 0 && !shade) return [];
  const others = [
    ...keyIf(
      shade !== undefined,
      curves.length > 1 ? `${curves[0]?.label} is overloaded` : "Overloaded",
      "band load-high",
    ),
    ...keyIf(selection !== undefined, "Selected load", "ring"),
  ];
  const limit = selection?.slo?.[main === "throughput" ? "minThroughput" : (`${main}Ms` as const)];
  const yLabel = main === "throughput" ? "Items/s" : second ? "Latency (ms)" : `${main} latency (ms)`;
  const chart = xyChart({
    xLabel: LOAD_LABELS[kind],
    yLabel,
    lines: drawn,
    rings: selection && spots(kind, [selection.point], main),
    rule: limit === undefined ? undefined : { y: limit, label: `SLO ${limit}${main === "throughput" ? "/s" : " ms"}` },
    shade,
  });
  return [card(title, chart, legend([...curveKeys(curves, drawn, figures), ...others]))];
}

/** The two charts, or none where no curve has a point of that kind. Latency is the percentile that matters most here. */
export function curveCards(kind: LoadKind, all: Curve[], selection?: Selection): HTMLElement[] {
  const curves = all.filter(({ predicted, measured }) =>
    [...predicted, ...measured].some((at) => at[kind] !== undefined),
  );
  const measured = curves.flatMap((curve) => curve.measured);
  const percentile =
    PERCENTILES.find((key) => selection?.slo?.[`${key}Ms`] !== undefined) ??
    PERCENTILES.find((key) => measured.some(({ latencyMs }) => latencyMs[key] !== undefined)) ??
    (selection && "p99");
  const latencies: Figure[] = percentile ? [percentile, "mean"] : ["mean"];
  return [
    ...curveCard("Throughput", kind, curves, ["throughput"], selection),
    ...curveCard("Latency", kind, curves, latencies.slice(0, curves.length > 2 ? 1 : 2), selection),
  ];
}

/** The same points as text. */
export function curveTable(kind: LoadKind, curves: Curve[]): HTMLElement {
  const rows = curves.flatMap(({ label, predicted, measured }) =>
    [...predicted, ...measured.filter((point) => point[kind] !== undefined)]
      .sort((a, b) => (a[kind] ?? 0) - (b[kind] ?? 0))
      .map((point: Point | Measurement) => [
        label,
        String(point[kind]),
        formatNumber(point.throughput),
        ...(["mean", "p50", "p95", "p99"] as const).map((key) => formatNumber(point.latencyMs[key] ?? Number.NaN)),
        "bottleneck" in point
          ? `${describeLimit(point.bottleneck)}${point.overloaded ? ", overloaded" : ""}`
          : "(measured)",
      ]),
  );
  const header = ["Set-up", LOAD_LABELS[kind], "Items/s", "Mean ms", "p50 ms", "p95 ms", "p99 ms", "Bottleneck"];
  return table("The curves as a table", header, rows);
}
