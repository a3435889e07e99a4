import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { sourceFromEnvironment } from "../server/mod.ts";
import { liveTest } from "../vitest/fixture.ts";
import { stageSuites } from "./stage.ts";

/** A staged repository, and `test` with a server that has loaded these of its models and lets them be reloaded. */
export function liveSuite(models: string[]) {
  const folder = mkdtempSync(join(tmpdir(), "tritonsim-"));
  stageSuites(folder);
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  const found = sourceFromEnvironment();
  const test = liveTest({
    source: found?.kind === "container" ? { ...found, hostIpc: true } : found,
    repository: folder,
    serverArguments: ["--model-control-mode=explicit", ...models.map((model) => `--load-model=${model}`)],
  });
  return { folder, test };
}
