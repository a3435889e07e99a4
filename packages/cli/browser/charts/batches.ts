/** The sizes of the batches that each model runs. */
import { formatNumber, formatPercent, lookUp } from "@tritonsim/core";
import type { ModelPrediction, Point } from "@tritonsim/simulator";
import { breakable, card, html, sized, svg } from "../dom.ts";
import { ticks } from "./scale.ts";

const HEIGHT = 140;
const MARGIN = { top: 22, bottom: 36, left: 36 };
const MAX_BINS = 24;

function histogram(name: string, { batches }: ModelPrediction, width: number): SVGElement {
  const total = batches.reduce((sum, { executions }) => sum + executions, 0);
  const largest = batches.reduce((most, { batchSize }) => Math.max(most, batchSize), 4);
  const binSize = Math.ceil(largest / MAX_BINS);
  const shares = Array.from({ length: Math.ceil(largest / binSize) }, (_, bin) =>
    batches.reduce(
      (sum, { batchSize, executions }) => sum + (Math.ceil(batchSize / binSize) === bin + 1 ? executions / total : 0),
      0,
    ),
  );
  const levels = ticks(100 * Math.max(...shares), 2);
  const bottom = HEIGHT - MARGIN.bottom;
  const atY = (percent: number) => bottom - ((bottom - MARGIN.top) * percent) / (levels.at(-1) ?? 100);
  const slot = (width - MARGIN.left) / shares.length;
  const sizesOf = (bin: number) => (binSize > 1 ? `${bin * binSize + 1} to ${(bin + 1) * binSize}` : String(bin + 1));
  const words = shares.map((share, bin) => `Size ${sizesOf(bin)}: ${formatPercent(share, 1)}`);
  const columns = shares.flatMap((share, bin) => {
    const [x, y] = [MARGIN.left + slot * bin, atY(100 * share)];
    const isLabelled = (bin + 1) % Math.ceil(26 / slot) === 0;
    return [
      svg(
        "rect",
        { x: x + slot * 0.12, y, width: slot * 0.76, height: bottom - y, class: "work" },
        svg("title", {}, words[bin]),
      ),
      isLabelled &&
        svg("text", { x: x + slot / 2, y: bottom + 15, "text-anchor": "middle" }, String((bin + 1) * binSize)),
    ];
  });
  return svg(
    "svg",
    {
      width,
      height: HEIGHT,
      role: "img",
      "aria-label": `Batches of ${name}. ${words.filter((_, bin) => shares[bin]).join(", ")}`,
    },
    svg("text", { x: 0, y: 11, class: "title" }, "Executions"),
    ...levels.flatMap((percent) => [
      svg("line", { x1: MARGIN.left, x2: width, y1: atY(percent), y2: atY(percent), class: percent ? "grid" : "axis" }),
      svg("text", { x: MARGIN.left - 4, y: atY(percent) + 4, "text-anchor": "end" }, `${percent}%`),
    ]),
    ...columns,
    svg(
      "text",
      { x: (MARGIN.left + width) / 2, y: HEIGHT - 4, "text-anchor": "middle", class: "title" },
      "Batch size (items)",
    ),
  );
}

/** A histogram for each model that ran. */
export function batchesCard(order: string[], { models }: Point): HTMLElement {
  const figures = order.flatMap((name) => {
    const model = lookUp(models, name);
    if (!model?.batches.length) return [];
    const caption = html(
      "figcaption",
      {},
      html("b", {}, ...breakable(name)),
      ` mean ${formatNumber(model.meanBatchSize)}`,
    );
    return html(
      "figure",
      {},
      caption,
      sized(HEIGHT, (width) => histogram(name, model, width)),
    );
  });
  return card("Batch sizes", html("div", { class: "multiples" }, ...figures));
}
