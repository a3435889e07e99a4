/** The report's script: it draws the page from the data beside it. */
import type { PageData } from "../report/mod.ts";
import { html } from "./dom.ts";
import { answerSections, backgroundSections, banner, Explorer } from "./page/mod.ts";
import { Predictor, Variant } from "./whatif/mod.ts";

function embedded(id: string): string {
  return document.getElementById(id)?.textContent ?? "";
}

/** The sliders and their charts. Where the command gave no headline, the page's own follows them. */
function explorerSections({ setups, deployments, headline: given }: PageData, headline: HTMLElement): HTMLElement[] {
  if (setups.length === 0) return [];
  const predictor = new Predictor(JSON.parse(embedded("worker")));
  const variants = setups.flatMap((setup, index) => {
    const deployment = deployments[setup.deployment];
    return deployment ? new Variant({ ...setup, ...deployment }, index, predictor) : [];
  });
  const own = given === undefined ? [] : [html("h2", { class: "headline" }, "Simulating…")];
  return variants[0] ? [...own, new Explorer(variants, variants[0], own[0] ?? headline).root] : [];
}

const data: PageData = JSON.parse(embedded("report"));
const headline = html("h1", {}, data.headline ?? "Simulating…");
const explorer = explorerSections(data, headline);
document.title = [`tritonsim ${data.command}`, data.setups[0]?.label].filter(Boolean).join(": ");
document.body.append(
  banner(data.command),
  html("main", {}, headline, ...answerSections(data), ...explorer, ...backgroundSections(data)),
);
