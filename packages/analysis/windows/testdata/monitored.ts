import { parseRepository, parseRuns } from "@tritonsim/core";
import { scrapesOf, simulatedGrowth } from "../../../../scripts/simulated_scrapes.ts";

/** 2026-03-01 00:00:00 UTC. */
export const START = 1_772_323_200;
export const SECONDS = 15;

/** A window for each load, as files by name. A number is a Poisson rate, and 0 is an idle window. */
export function scrapeFiles(configs, truth, loads, shared = {}) {
  const repository = parseRepository(configs);
  const windows = loads.map((load, seed) => {
    const scenario = { seed, ...shared, ...(typeof load === "number" ? { requestRate: load } : load) };
    return load === 0 ? undefined : simulatedGrowth(repository, truth, scenario, SECONDS);
  });
  return Object.fromEntries([...scrapesOf(windows)].map((text, index) => [`${START + SECONDS * index}.prom`, text]));
}

/** Those files as a run. `edit` changes each text, and `files` lie beside them. */
export function monitoredRun(configs, truth, loads, { scenario = {}, edit = (text) => text, files = {} } = {}) {
  const scrapes = Object.entries(scrapeFiles(configs, truth, loads, scenario)).map(([path, text], n) => [
    path,
    edit(text, n),
  ]);
  const all = [...scrapes, ...Object.entries(files)].map(([path, text]) => ({ path, text }));
  return parseRuns(all, { repository: parseRepository(configs) })[0];
}
