/** A chart of lines, bands and marks over two labelled axes. */
import { formatNumber } from "@tritonsim/core";
import { sized, svg } from "../dom.ts";
import { tickLabel, ticks } from "./scale.ts";

/** A point, with the ends of its range if it has one. */
export interface Spot {
  x: number;
  y: number;
  range?: [number, number];
  label?: string;
}

/** Points by rising x. The class gives them their colour, and `measured` or `dashed` their look. */
export interface Line {
  className: string;
  points: Spot[];
  /** Whether the points stand alone. */
  loose?: boolean;
  /** Whether they are too many to mark. */
  bare?: boolean;
}

/** What a chart shows. */
export interface Plot {
  xLabel: string;
  yLabel: string;
  /** In place of round numbers: at most so many ticks, and their labels. */
  xAxis?: { ticks: (most: number) => number[]; label: (x: number) => string };
  lines: Line[];
  /** Points to single out. */
  rings?: Spot[];
  /** A level line, such as a limit. */
  rule?: { y: number; label: string };
  /** Where the shaded part on the right begins and ends. */
  shade?: { from: number; to: number };
}

const HEIGHT = 250;
const MARGIN = { top: 26, right: 14, bottom: 42, left: 42 };

function draw({ xLabel, yLabel, xAxis, lines, rings = [], rule, shade }: Plot, width: number): SVGElement {
  const spots = lines.flatMap(({ points }) => points);
  const [right, bottom] = [width - MARGIN.right, HEIGHT - MARGIN.bottom];
  const xMax = Math.max(shade?.to ?? 0, ...spots.map(({ x }) => x));
  const xTicks =
    xAxis?.ticks((right - MARGIN.left) / 50) ??
    ticks(xMax, (right - MARGIN.left) / 42, { whole: spots.every(({ x }) => Number.isInteger(x)) });
  // A wide range does not flatten the line that it belongs to.
  const yTicks = ticks(Math.max(rule?.y ?? 0, ...spots.map(({ y, range }) => Math.min(1.5 * y, range?.[1] ?? y))), 6);
  const atX = (x: number) => MARGIN.left + ((right - MARGIN.left) * x) / (xTicks.at(-1) ?? 1);
  const atY = (y: number) => bottom - (bottom - MARGIN.top) * Math.min(1, y / (yTicks.at(-1) ?? 1));
  const text = (x: number, y: number, anchor: string, words: string, className?: string) =>
    svg("text", { x, y, "text-anchor": anchor, class: className }, words);
  const level = (y: number, className: string) =>
    svg("line", { x1: MARGIN.left, x2: right, y1: atY(y), y2: atY(y), class: className });
  const mark = ({ x, y, label }: Spot, r: number, className: string) => {
    const title = [label, `${xLabel}: ${Number(x.toPrecision(6))}`, `${yLabel}: ${formatNumber(y)}`].filter(Boolean);
    const [cx, cy] = [atX(x), atY(y)];
    const shape = className.includes("measured")
      ? svg("path", { d: `M${cx} ${cy - 6}l6 6l-6 6l-6 -6z`, class: className })
      : svg("circle", { cx, cy, r, class: className });
    shape.append(svg("title", {}, title.join("\n")));
    return shape;
  };
  const bands = lines.map(({ className, points }) => {
    const edge = (end: 0 | 1) => points.flatMap(({ x, range }) => (range ? `${atX(x)},${atY(range[end])}` : []));
    return svg("polygon", { points: [...edge(0), ...edge(1).reverse()].join(" "), class: `band ${className}` });
  });
  // Where lines coincide, the first is on top.
  const strokes = lines.toReversed().flatMap(({ className, points, loose, bare }) => [
    !loose &&
      svg("polyline", {
        points: points.map(({ x, y }) => `${atX(x)},${atY(y)}`).join(" "),
        class: `line ${className}`,
      }),
    ...(bare ? [] : points).map((spot) => mark(spot, 2.5, `dot ${className}`)),
  ]);
  // A shade that begins at the end of the axis keeps a width that can be seen.
  const shadeLeft = Math.min(atX(shade?.from ?? 0), right - 8);
  return svg(
    "svg",
    { width, height: HEIGHT, role: "img", "aria-label": `${yLabel} against ${xLabel}` },
    shade &&
      svg("rect", {
        x: shadeLeft,
        y: MARGIN.top,
        width: right - shadeLeft,
        height: bottom - MARGIN.top,
        class: "shade",
      }),
    ...yTicks.flatMap((y) => [
      level(y, y === 0 ? "axis" : "grid"),
      text(MARGIN.left - 7, atY(y) + 4, "end", tickLabel(y)),
    ]),
    ...xTicks.map((x) => text(atX(x), bottom + 17, "middle", (xAxis?.label ?? tickLabel)(x))),
    text(0, 12, "start", yLabel, "title"),
    text((MARGIN.left + right) / 2, HEIGHT - 5, "middle", xLabel, "title"),
    ...bands,
    rule && level(rule.y, "rule"),
    ...strokes,
    ...rings.map((spot) => mark(spot, 7, "ring")),
    rule && text(MARGIN.left + 4, atY(rule.y) + (atY(rule.y) < MARGIN.top + 14 ? 14 : -5), "start", rule.label, "halo"),
  );
}

/** The chart, which follows the width of its place. */
export function xyChart(plot: Plot): HTMLElement {
  return sized(HEIGHT, (width) => draw(plot, width));
}
