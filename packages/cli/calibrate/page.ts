import type { Calibration } from "@tritonsim/analysis/calibrate";
import { parseRepository } from "@tritonsim/core";
import type { Report, Setup } from "../report/mod.ts";
import { calibrationFindings, costsTable, fitTable, fitVerdict, levelsTable } from "./text.ts";

/** A calibration as a page: each run's measured points beside the profile's curves for its configs. */
export function calibrationReport(calibration: Calibration, profilePath: string): Report {
  const { profile } = calibration;
  const setups = (profile.runs ?? []).map(({ name, model, batchSize, configs, points }): Setup => {
    const concurrency = points.flatMap((point) => point.concurrency ?? []);
    const requestRate = points.flatMap((point) => point.requestRate ?? []);
    const load = concurrency.length > 0 ? { concurrency } : requestRate.length > 0 ? { requestRate } : {};
    return {
      label: name,
      unchanged: parseRepository(configs),
      repositoryPaths: ["model_repository"],
      settings: [],
      profile,
      profilePaths: [profilePath],
      scenario: { model, batchSize, ...load },
      measured: points,
    };
  });
  return {
    command: "calibrate",
    headline: fitVerdict(calibration),
    tables: [costsTable(calibration), fitTable(calibration), levelsTable(calibration)],
    setups,
    findings: calibrationFindings(calibration),
  };
}
