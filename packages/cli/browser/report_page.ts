/** The report's script: it draws the page from the data beside it. */
import type { PageData } from "../report/mod.ts";
import { html } from "./dom.ts";
import { banner, explorer, fixedSections } from "./page/mod.ts";
import { Predictor } from "./whatif/mod.ts";

function embedded(id: string): string {
  return document.getElementById(id)?.textContent ?? "";
}

const data: PageData = JSON.parse(embedded("report"));
const headline = html("h1", {}, data.headline ?? "Simulating…");
const main = html("main", {}, headline, ...fixedSections(data));
if (data.setups.length > 0) {
  const predictor = new Predictor(JSON.parse(embedded("worker")));
  const ownHeadline = data.headline === undefined ? headline : html("h2", { class: "headline" }, "Simulating…");
  if (ownHeadline !== headline) main.append(ownHeadline);
  main.append(explorer(data, predictor, ownHeadline));
}
document.title = [`tritonsim ${data.command}`, data.setups[0]?.label].filter(Boolean).join(": ");
document.body.append(banner(data.command), main);
