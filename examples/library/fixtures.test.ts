/** Run it in the clone: `npx vitest run --config examples/library/vitest.config.ts`. */
import { measure } from "tritonsim/e2e";
import { assertLaw, assertLaws } from "tritonsim/testing";
import { liveTest, modelTest } from "tritonsim/vitest";
import { expect } from "vitest";

const repository = "examples/library/models";

// These need Python with NumPy, and no Triton. A law of your own is shrunk like the others.
const withModel = modelTest(repository, "echo");
withModel("it keeps the laws", ({ model }) => assertLaws(model, { runs: 3 }));
withModel("it answers with its input", ({ model }) =>
  assertLaw(model, ({ inputs, outputs }) => inputs.IN && expect(outputs.OUT).toBeCloseToTensor(inputs.IN), { runs: 3 }),
);

// This skips without a server, unless TRITON_E2E=required. `toMatchPrediction` takes what `verify` gives.
liveTest({ repository })("it carries two cameras", async ({ triton }) => {
  const run = await measure(triton, { model: "echo", cameras: 2, fps: 10 }, { windowMs: 300, maxWindows: 5 });
  expect(run).toMeetSlo({ meanMs: 2000 });
});
