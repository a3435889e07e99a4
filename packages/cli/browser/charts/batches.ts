/** The sizes of the batches that each model runs. */
import { formatNumber, formatPercent, lookUp, sumOf } from "@tritonsim/core";
import type { ModelPrediction, Point } from "@tritonsim/simulator";
import { breakable, card, html, show } from "../dom.ts";
import { axis, Canvas, colourOf } from "./canvas.ts";

const HEIGHT = 140;
const MAX_BINS = 24;

function drawHistogram(canvas: Canvas<"bar", number[]>, name: string, { batches }: ModelPrediction): void {
  const total = sumOf(batches, ({ executions }) => executions);
  const largest = batches.reduce((most, { batchSize }) => Math.max(most, batchSize), 4);
  const binSize = Math.ceil(largest / MAX_BINS);
  const shares = Array.from({ length: Math.ceil(largest / binSize) }, (_, bin) =>
    sumOf(batches, ({ batchSize, executions }) =>
      Math.ceil(batchSize / binSize) === bin + 1 ? executions / total : 0,
    ),
  );
  const sizesOf = (bin: number) => (binSize > 1 ? `${bin * binSize + 1} to ${(bin + 1) * binSize}` : String(bin + 1));
  const words = shares.map((share, bin) => `Size ${sizesOf(bin)}: ${formatPercent(share, 1)}`);
  canvas.draw(`Batches of ${name}. ${words.filter((_, bin) => shares[bin]).join(", ")}`, () => {
    const up = axis("Executions", true);
    return {
      type: "bar",
      data: {
        labels: shares.map((_, bin) => (bin + 1) * binSize),
        datasets: [{ data: shares, backgroundColor: colourOf("work") }],
      },
      options: {
        interaction: { mode: "index", intersect: false },
        scales: {
          x: axis("Batch size (items)", false),
          y: { ...up, ticks: { ...up.ticks, maxTicksLimit: 3, callback: (share) => formatPercent(Number(share)) } },
        },
        plugins: { tooltip: { callbacks: { title: () => "", label: ({ dataIndex }) => words[dataIndex] } } },
      },
    };
  });
}

/** A histogram for each model that ran. */
export class BatchesCard {
  private readonly multiples = html("div", { class: "multiples" });
  private readonly figures = new Map<
    string,
    { canvas: Canvas<"bar", number[]>; mean: HTMLElement; root: HTMLElement }
  >();
  readonly root = card("Batch sizes", this.multiples);

  private figureOf(name: string) {
    const known = this.figures.get(name);
    if (known) return known;
    const [canvas, mean] = [new Canvas<"bar", number[]>(HEIGHT), html("span")];
    const root = html("figure", {}, html("figcaption", {}, html("b", {}, ...breakable(name)), mean), canvas.root);
    this.figures.set(name, { canvas, mean, root });
    return { canvas, mean, root };
  }

  show(order: string[], { models }: Point): void {
    const shown = order.flatMap((name) => {
      const model = lookUp(models, name);
      if (!model?.batches.length) return [];
      const { canvas, mean, root } = this.figureOf(name);
      mean.textContent = `mean ${formatNumber(model.meanBatchSize)}`;
      drawHistogram(canvas, name, model);
      return root;
    });
    show(this.multiples, ...shown);
  }
}
