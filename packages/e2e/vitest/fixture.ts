import { type TestAPI, test } from "vitest";
import {
  HOW_TO_NAME_A_SERVER,
  type StartOptions,
  sourceFromEnvironment,
  startTriton,
  type TritonServer,
} from "../server/mod.ts";

/**
 * vitest's `test`, with a `triton` that is started for the file's first test and stopped after its last. Without a
 * server its tests skip and say why; with `TRITON_E2E=required` they fail.
 *
 * @example
 * ```ts
 * const test = liveTest({ repository: "model_repository" });
 * test("the detector loads", async ({ triton }) => expect(await triton.client.isModelReady("rt-detr")).toBe(true));
 * ```
 */
export function liveTest(options: StartOptions = {}): TestAPI<{ triton: TritonServer }> {
  return test.extend<{ triton: TritonServer; tritonOfFile: TritonServer | undefined }>({
    tritonOfFile: [
      // biome-ignore lint/correctness/noEmptyPattern: vitest reads this pattern to learn what a fixture needs
      async ({}, use) => {
        const source = options.source ?? sourceFromEnvironment();
        const server = source && (await startTriton({ ...options, source }));
        await use(server);
        await server?.stop();
      },
      { scope: "file" },
    ],
    triton: [
      async ({ tritonOfFile: server, skip, onTestFailed }, use) => {
        const reason = `There is no Triton to test against. ${HOW_TO_NAME_A_SERVER}`;
        if (!server && process.env.TRITON_E2E === "required") throw new Error(`TRITON_E2E=required. ${reason}`);
        if (!server) return skip(reason);
        onTestFailed(async () => {
          const log = await server.log();
          if (log) console.error(`Triton's log ends:\n${log}`);
        });
        await use(server);
      },
      { auto: true },
    ],
  });
}
