/** Fits the case study, and rewrites the tables of docs/case-study.md and the files in examples/case_study. */
import { readFileSync } from "node:fs";
import { formatProfile, type ScenarioFile } from "@tritonsim/core";
import { writeAtomically } from "@tritonsim/core/files";
import { stringify } from "yaml";
import { fitRival, RIVALS } from "./fit.ts";
import { profileOf, settingsOf } from "./model.ts";
import { FIGURES, LAYOUT_LABELS, type Layout, SIX_CLIENTS } from "./published.ts";
import { changesTable, type Fitted, figuresTable, numbersTable, rivalsTable } from "./tables.ts";

const PAGE = "docs/case-study.md";
const FOLDER = "examples/case_study";

/** Assumed, and wider than the mean miss: one predicted figure is far off, and no latency was fitted. */
const UNCERTAINTY = { throughput: 0.25, latency: 0.3 };

function writeProfile(rival: Fitted): void {
  const description =
    `Fitted to a few FPS figures that corentin87 published in Triton server issue 8740, with an assumed per-stage ` +
    `structure: no stage was timed. The limit is taken to be: ${rival.label}. The pipelines are six client processes. ` +
    `See ${PAGE}.`;
  const { version, ...costs } = profileOf(rival.numbers, SIX_CLIENTS.clients);
  const text = formatProfile({
    version,
    description,
    origin: "fitted",
    ...costs,
    uncertainty: UNCERTAINTY,
  });
  writeAtomically(`${FOLDER}/${rival.name}.profile.yaml`, text);
}

function writeScenario(model: Layout, { name }: Fitted): void {
  const scenario: ScenarioFile = {
    version: 1,
    name: LAYOUT_LABELS[model],
    repository: "../../model_repository",
    profile: `${name}.profile.yaml`,
    model,
    concurrency: SIX_CLIENTS.concurrency,
    set: settingsOf(SIX_CLIENTS),
  };
  writeAtomically(`${FOLDER}/${model}.yaml`, stringify(scenario));
}

const rivals = RIVALS.map((rival): Fitted => {
  console.error(`Fitting: ${rival.label}`);
  const numbers = fitRival(
    rival,
    FIGURES.filter(({ use }) => use === "fitted"),
  );
  return {
    ...rival,
    numbers,
    hindsight: fitRival(
      rival,
      FIGURES.filter(({ use }) => use !== "suspect"),
    ),
  };
});
const shown = rivals.filter(({ name }) => name !== undefined);
shown.forEach(writeProfile);
for (const rival of shown.slice(0, 1)) for (const layout of ["single", "python"] as const) writeScenario(layout, rival);

const tables = new Map([
  ["rivals", rivalsTable(rivals)],
  ["figures", figuresTable(shown)],
  ["numbers", numbersTable(shown)],
  ["changes", changesTable(shown)],
]);
const refreshed = (whole: string, name: string) =>
  tables.has(name) ? `<!-- table: ${name} -->\n\n${tables.get(name)}\n` : whole;
for (const page of [PAGE, `${FOLDER}/README.md`])
  writeAtomically(page, readFileSync(page, "utf8").replace(/<!-- table: (\w+) -->\n(?:\n(?:\|.*\n)+)?/g, refreshed));
