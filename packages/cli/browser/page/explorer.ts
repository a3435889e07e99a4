/** The part of the page that simulates: it keeps the figures and charts in step with the sliders. */
import { inFlags } from "../../option_names.ts";
import type { PageData } from "../../report/mod.ts";
import {
  batchesCard,
  breakdownCard,
  type Curve,
  curveCards,
  curveTable,
  graphCard,
  resourcesCard,
  timelineCard,
} from "../charts/mod.ts";
import { card, html, note, show } from "../dom.ts";
import type { Outcome, Predictor, Refusal } from "../whatif/mod.ts";
import { flowOf, simulateCommand, Variant } from "../whatif/mod.ts";
import { controls } from "./controls.ts";
import { briefOf, headlineOf, notice, notices, tiles } from "./summary.ts";

/** The most set-ups whose curves share a chart, which is as many as have a colour. */
const MAX_CURVES = 6;

class Explorer {
  private readonly summary = html("div", { class: "summary" });
  private readonly sliders = html("div", { class: "sliders" });
  private readonly brief = html("output", { "aria-live": "polite" });
  private readonly curves = html("div", { class: "pairs curves" });
  private readonly details = html("div", { class: "details" });
  private readonly figures = html("div");
  private readonly command = html("pre", { class: "command", id: "command", tabindex: 0 });
  readonly root = html("div", { class: "explorer" });
  /** Counts changes, so that work on an older one stops. */
  private generation = 0;
  private isWorking = false;

  constructor(
    private readonly variants: Variant[],
    private selected: Variant,
    private readonly predictor: Predictor,
    private readonly headline: HTMLElement,
  ) {
    const reset = html("button", { type: "button" }, "Reset");
    reset.onclick = () => {
      this.selected.reset();
      this.select(this.selected);
    };
    const panel = card("What if", html("div", { class: "brief" }, this.brief, reset), this.chooser(), this.sliders);
    panel.classList.add("panel");
    const figures = html("details", { class: "card" }, html("summary", {}, "The curves as a table"), this.figures);
    const same = card("The same in a terminal", this.command, this.copyButton());
    show(this.root, this.summary, panel, html("div", { class: "results" }, this.curves, same, this.details, figures));
    this.select(selected);
  }

  private chooser(): HTMLElement | undefined {
    if (this.variants.length < 2) return undefined;
    const select = html("select", {}, ...this.variants.map(({ setup }) => html("option", {}, setup.label)));
    select.onchange = () => this.select(this.variants[select.selectedIndex] ?? this.selected);
    return html("label", { class: "chooser" }, "Set-up", select);
  }

  private copyButton(): HTMLElement {
    const button = html("button", { type: "button", class: "copy" }, "Copy");
    button.onclick = () => {
      // Where the clipboard is closed to the page, the selection is ready for the reader's own keys.
      getSelection()?.selectAllChildren(this.command);
      navigator.clipboard?.writeText(this.command.textContent).catch(() => undefined);
    };
    return button;
  }

  private select(variant: Variant): void {
    this.selected = variant;
    show(this.sliders, ...controls(variant, flowOf(variant).order, () => this.refresh()));
    this.refresh();
  }

  private async refresh(): Promise<void> {
    const { setup, settings, level } = this.selected;
    this.command.textContent = simulateCommand(setup.fileWords, settings, this.selected.scenarioAt(level));
    this.generation++;
    if (this.isWorking) return;
    this.isWorking = true;
    this.root.ariaBusy = "true";
    for (let drawn = 0; drawn !== this.generation; ) {
      drawn = this.generation;
      await this.draw(this.selected, () => drawn !== this.generation);
    }
    this.root.ariaBusy = "false";
    this.isWorking = false;
  }

  /** The operating point comes first; the curves take one simulation for each level. */
  private async draw(variant: Variant, isStale: () => boolean): Promise<void> {
    const answer = await variant.predict(this.predictor, variant.level, true);
    if (variant !== this.selected) return;
    this.root.classList.toggle("refused", "reason" in answer);
    if ("reason" in answer) return this.showRefusal(answer);
    this.showOutcome(variant, answer);
    const { kind } = variant;
    if (!kind) return show(this.curves);
    const others = this.variants.filter((other) => other !== variant && other.kind === kind);
    const curves: Curve[] = [];
    for (const each of [variant, ...(this.variants.length <= MAX_CURVES ? others : [])]) {
      const predicted = each === variant ? [answer.point] : [];
      for (const level of each.levels.filter((level) => each !== variant || level !== answer.point[kind])) {
        if (isStale()) return;
        const other = await each.predict(this.predictor, level);
        if ("point" in other) predicted.push(other.point);
      }
      const { label, measured } = each.setup;
      const index = this.variants.indexOf(each) % MAX_CURVES;
      curves.push({ label, index, predicted, measured: each.isChanged ? [] : measured });
    }
    const isHidden = variant.isChanged && variant.setup.measured.length > 0;
    const hidden = isHidden && note("The measured points are hidden: they belong to the set-up without your changes.");
    show(this.curves, ...curveCards(kind, curves, { point: answer.point, slo: variant.setup.scenario.slo }), hidden);
    show(this.figures, curveTable(kind, curves));
  }

  private showRefusal({ reason, fix }: Refusal): void {
    this.headline.textContent = `${this.selected.name} cannot run with these settings`;
    this.brief.textContent = reason;
    show(this.summary, notice("bad", inFlags(`${reason}. ${fix}`)));
  }

  private showOutcome(variant: Variant, outcome: Outcome): void {
    const { point, timeline } = outcome;
    const flow = flowOf(variant);
    this.headline.textContent = headlineOf(variant.name, point);
    this.brief.textContent = briefOf(point);
    show(this.summary, tiles(point), ...notices(variant, outcome));
    const beside = html("div", { class: "stack" }, breakdownCard(flow, point), resourcesCard(outcome));
    show(
      this.details,
      html("div", { class: "pairs" }, graphCard(flow, point), beside),
      batchesCard(flow.order, point),
      timeline && timelineCard(flow.order, timeline),
    );
  }
}

/** The sliders, figures and charts of a report's set-ups. It keeps `headline` saying what the selected one does. */
export function explorer({ setups }: PageData, predictor: Predictor, headline: HTMLElement): HTMLElement | string {
  const variants = setups.map((setup, index) => new Variant(setup, index));
  return variants[0] ? new Explorer(variants, variants[0], predictor, headline).root : "";
}
