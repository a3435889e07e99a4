/** Writes examples/monitoring/day.json: a day of the pipeline beside it, simulated, as Prometheus would export it. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { readRepository } from "@tritonsim/core/files";
import { ROOT } from "./project_files.ts";
import { asQueryRange, scrapesOf, simulatedGrowth } from "./simulated_scrapes.ts";

const [START, STEP_SECONDS] = [1_772_323_200, 1800];
const folder = join(ROOT, "examples/monitoring");
const repository = readRepository(join(folder, "model_repository"));
const costs = {
  host: { cores: 8 },
  overheads: { requestMs: 0.15, replyMs: 0.15, responseMs: 0.08, spread: 0.35 },
  models: {
    preprocess: { infer: { ms: "9n", spread: 0.1 } },
    detector: { input: "0.4n", infer: { ms: "12+3n", spread: 0.03 }, deviceShare: 0.9 },
  },
};
const windows = Array.from({ length: 86_400 / STEP_SECONDS }, (_, seed) => {
  const hour = ((seed + 0.5) * STEP_SECONDS) / 3600;
  const requestRate = 8 + 90 * Math.exp(-(((hour - 9) / 2.5) ** 2)) + 135 * Math.exp(-(((hour - 17.5) / 3) ** 2));
  return simulatedGrowth(repository, costs, { requestRate, seed, requests: 20_000 }, STEP_SECONDS);
});
const scrapes = [...scrapesOf(windows)].map((text) =>
  text.replace(/^nv_inference_(request_failure|pending).*\n/gm, ""),
);
writeFileSync(join(folder, "day.json"), asQueryRange(scrapes, START, STEP_SECONDS, { instance: "triton:8002" }));
