/** A Chart.js chart in the page's colours, which are those of CSS classes. */
import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  type ChartConfiguration,
  Filler,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
} from "chart.js";
import { html, THEME_EVENT } from "../dom.ts";

Chart.register(
  BarController,
  BarElement,
  CategoryScale,
  Filler,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
);
Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.locale = "en";
Chart.defaults.font.family = "system-ui, sans-serif";
Chart.defaults.plugins.tooltip.displayColors = false;

const known = new Map<string, string>();
addEventListener(THEME_EVENT, () => known.clear());

/** The `--tone` that a class has in the present theme. */
export function colourOf(className: string, opacity = 1): string {
  let colour = known.get(className);
  if (colour === undefined) {
    const probe = document.body.appendChild(html("i", { class: className, style: "color:var(--tone)" }));
    colour = getComputedStyle(probe).color;
    probe.remove();
    known.set(className, colour);
  }
  return opacity === 1 ? colour : colour.replace(")", `, ${opacity})`);
}

/** What all axes have in common. */
export function axis(title: string, hasGrid: boolean) {
  return {
    title: { display: title !== "", text: title, color: colourOf("ink"), padding: 2 },
    grid: { display: hasGrid, color: colourOf("faint") },
    border: { color: colourOf("neutral") },
    ticks: { color: colourOf("neutral"), maxRotation: 0, autoSkipPadding: 12 },
  };
}

/** A place for a chart, which follows its width and the theme. */
export class Canvas<Type extends "line" | "bar", Data> {
  readonly root: HTMLElement;
  private readonly canvas = html("canvas", { role: "img" });
  private chart: Chart<Type, Data> | undefined;
  private configure: (() => ChartConfiguration<Type, Data>) | undefined;

  constructor(height: number) {
    this.root = html("div", { class: "plot", style: `height:${height}px` }, this.canvas);
    addEventListener(THEME_EVENT, () => this.paint());
  }

  /** `description` is for those who cannot see it. */
  draw(description: string, configure: () => ChartConfiguration<Type, Data>): void {
    this.canvas.ariaLabel = description;
    this.configure = configure;
    // By then its caller has put it on the page, where it has a size.
    queueMicrotask(() => this.paint());
  }

  private paint(): void {
    const config = this.configure?.();
    if (!config) return;
    if (this.chart) Object.assign(this.chart, { data: config.data, options: config.options }).update();
    else this.chart = new Chart(this.canvas, config);
  }
}
