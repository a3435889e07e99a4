import { onTestFinished } from "vitest";
import { TritonClient } from "../client/client.ts";
import { startTestServer } from "./test_server.ts";

export { echoConfig, serveBytes } from "./test_server.ts";

/** Short windows, for tests that do not depend on precise figures. */
export const QUICK = { windowMs: 30, maxWindows: 5 };

/** A client that is closed when the test ends. */
export function testClient(url, options) {
  const client = new TritonClient(url, options);
  onTestFinished(() => client.close());
  return client;
}

/** The test server and a client of it, both stopped when the test ends. */
export async function testServer(configs, options) {
  const server = await startTestServer(configs, options);
  onTestFinished(server.stop);
  return Object.assign(server, { client: testClient(server.url) });
}
