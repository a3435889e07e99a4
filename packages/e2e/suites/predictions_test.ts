/** Calibrates each layout on one short run, and holds its predictions for other configs against the server. */
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { calibrate } from "@tritonsim/analysis/calibrate";
import { applySettings, formatPercent, formatProfile, median } from "@tritonsim/core";
import { readRepository, readRuns } from "@tritonsim/core/files";
import { syntheticScene } from "@tritonsim/core/vision";
import { measure, withSettings } from "@tritonsim/triton";
import { afterAll, expect } from "vitest";
import { ROOT } from "../../../tests/support/mod.ts";
import { formatJunit, formatSummary, verify } from "../mod.ts";
import { LAYOUTS, MODELS, NETWORKS } from "./layouts.ts";
import { liveSuite } from "./setup.ts";
import { HAS_GPU } from "./stage.ts";

const { test, folder } = liveSuite(MODELS);

const REPORTS = join(ROOT, "reports/e2e");
const FULL_MATRIX = (process.env.TRITON_MATRIX ?? (HAS_GPU ? "full" : "reduced")) === "full";

/** `concurrency` is each client's. */
const MATRIX = FULL_MATRIX
  ? [true, false].flatMap((batching) =>
      [1, 2, 4].flatMap((instances) =>
        [1, 6].map((clients) => ({ batching, instances, clients, concurrency: [1, 4, 8] })),
      ),
    )
  : [
      { batching: false, instances: 1, clients: 1, concurrency: [1, 4, 8] },
      { batching: true, instances: 3, clients: 6, concurrency: [1] },
    ];

const pictures = [0, 3, 5, 8].map((detections, seed) => ({
  image: syntheticScene({ width: 960, height: 540, detections, seed }),
}));
const verifications = [];

const errorsOf = (all) =>
  all.flatMap(({ points }) => points.map(({ throughput }) => Math.abs(throughput.predicted / throughput.measured - 1)));

/** ReID keeps its one instance. TensorRT would add a batcher to a model without one, but these stand-ins are ONNX. */
function settingsFor({ steps }, { batching, instances }) {
  const scaled = [NETWORKS.detector, ...steps];
  return [
    ...scaled.map((model) => `${model}.instance_group.count=${instances}`),
    ...(batching ? [] : [...scaled, NETWORKS.reid].map((model) => `${model}.dynamic_batching=none`)),
  ];
}

for (const layout of LAYOUTS) {
  const { name, needsGpu } = layout;
  test(`${name} is measured and predicted on settings that calibration did not see`, async ({ triton, skip }) => {
    skip(!!needsGpu && !HAS_GPU, "DALI needs a GPU");
    const [repository, saved] = [readRepository(folder), join(REPORTS, name)];
    const requests = name === "single" ? { twoCall: NETWORKS } : { values: new Map([["confidence_threshold", "0.5"]]) };
    const options = { ...requests, pictures, repository, ...(!FULL_MATRIX && { maxWindows: 8, stability: 0.1 }) };
    rmSync(saved, { recursive: true, force: true });
    await measure(triton, { model: name, concurrency: [1, 3, 12] }, { ...options, folder: join(saved, "calibration") });
    const { profile } = calibrate(readRuns([join(saved, "calibration")]), { hostCores: availableParallelism() });
    writeFileSync(join(saved, "profile.yaml"), formatProfile(profile));

    const own = [];
    for (const { batching, instances, clients, concurrency } of MATRIX) {
      const settings = settingsFor(layout, { batching, instances });
      const label = `${name}, ${batching ? "batching" : "no batching"}, instances ${instances}, clients ${clients}`;
      const scenario = { model: name, concurrency: concurrency.map((each) => each * clients) };
      const changed = {
        repository: applySettings(repository, settings),
        folder: join(saved, label.replace(/\W+/g, "_")),
      };
      const verification = await withSettings(triton.client, settings, () =>
        verify(triton, { ...options, ...changed, profile, scenario, clients, name: label }),
      );
      expect(verification.changes).toEqual([]);
      own.push(verification);
      verifications.push(verification);
    }
    expect(median(errorsOf(own)), formatSummary(own)).toBeLessThan(0.25);
  });
}

test("over all layouts, the median error in frames per second is under 10%", () => {
  expect(median(errorsOf(verifications)), formatSummary(verifications)).toBeLessThan(0.1);
});

afterAll(() => {
  if (verifications.length === 0) return;
  const errors = errorsOf(verifications);
  const headline = `Median FPS error over ${errors.length} points: ${formatPercent(median(errors), 1)}; worst: ${formatPercent(Math.max(...errors), 1)}`;
  mkdirSync(REPORTS, { recursive: true });
  writeFileSync(join(REPORTS, "summary.md"), `## ${headline}\n\n${formatSummary(verifications)}`);
  writeFileSync(join(REPORTS, "verify.xml"), formatJunit(verifications));
  console.log(headline);
});
