import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeAll, expect, test, vi } from "vitest";
import { ROOT, scratch } from "../../../tests/support/mod.ts";
import { serveBytes, testServer } from "../../triton/testdata/mod.ts";
import { startDockerEngine } from "../testdata/docker_engine.ts";
import { startTriton } from "./start.ts";

let engine: Awaited<ReturnType<typeof startDockerEngine>>;

// The real library talks to the stand-in, and to nothing else: no other engine, no Ryuk, none of the user's settings.
beforeAll(async () => {
  const home = mkdtempSync(join(tmpdir(), "tritonsim-"));
  const socket = join(home, "docker.sock");
  engine = await startDockerEngine(socket);
  for (const name of Object.keys(process.env).filter((name) => /^(DOCKER|TESTCONTAINERS)_/.test(name))) {
    vi.stubEnv(name, undefined);
  }
  vi.stubEnv("HOME", home).stubEnv("DOCKER_HOST", `unix://${socket}`);
  vi.stubEnv("TESTCONTAINERS_RYUK_DISABLED", "true").stubEnv("TESTCONTAINERS_HOST_OVERRIDE", "127.0.0.1");
  // Were the stand-in to fail, the library would go on to the usual sockets.
  for (const name of ["testcontainers-host", "unix-socket", "rootless-unix-socket", "npipe-socket"]) {
    const path = `testcontainers/build/container-runtime/strategies/${name}-strategy.js`;
    const [Strategy] = Object.values(createRequire(import.meta.url)(path));
    vi.spyOn(Strategy.prototype, "getResult").mockResolvedValue(undefined);
  }
  return () => {
    engine.stop();
    rmSync(home, { recursive: true });
  };
});

afterEach(() => {
  expect([...engine.containers.keys()], "containers left behind").toEqual([]);
  expect(
    engine.calls.map(({ name }) => name),
    "pulls",
  ).not.toContain("POST /images/create");
});

/** Starts and stops a container, and gives the request that created it. */
async function createRequest(source, repository = scratch(), serverArguments = []) {
  const { port, url } = await testServer();
  engine.behave({ port });
  const server = await startTriton({ source: { kind: "container", ...source }, repository, serverArguments });
  expect(server.client.url).toBe(url);
  const [request] = engine.containers.values();
  await server.stop();
  return request;
}

test("by default it runs NVIDIA's image with all GPUs, the repository read-only and its ports on loopback", async () => {
  const repository = scratch();
  const published = [{ HostIp: "127.0.0.1", HostPort: "0" }];
  expect(await createRequest({}, repository, ["--rate-limit=execution_count"])).toMatchObject({
    Image: "nvcr.io/nvidia/tritonserver:26.02-py3",
    Cmd: ["tritonserver", "--model-repository=/models", "--rate-limit=execution_count"],
    // Ryuk removes containers by this label when the process that made them is killed.
    Labels: { "org.testcontainers.session-id": expect.any(String) },
    HostConfig: {
      DeviceRequests: [{ Driver: "nvidia", Count: -1, Capabilities: [["gpu"]] }],
      ShmSize: 2 ** 31,
      Binds: [`${realpathSync(repository)}:/models:ro`],
      PortBindings: { "8000/tcp": published, "8001/tcp": published, "8002/tcp": published },
    },
  });
});

test("devices, shared memory and the image can be chosen", async () => {
  const request = await createRequest({ gpus: ["1", "3"], sharedMemoryBytes: 2 ** 28, hostIpc: true, image: "mine:1" });
  expect(request).toMatchObject({ Image: "mine:1", HostConfig: { ShmSize: 2 ** 28, IpcMode: "host" } });
  expect(request.HostConfig.DeviceRequests).toEqual([
    { Driver: "nvidia", DeviceIDs: ["1", "3"], Capabilities: [["gpu"]] },
  ]);
  expect(engine.calls.at(-2).name).toBe("POST /containers/c1/stop");
});

test("without a GPU, no device is asked for", async () => {
  expect((await createRequest({ gpus: "none" })).HostConfig).not.toHaveProperty("DeviceRequests");
});

test("a repository's Dockerfile is built on NVIDIA's image, and the result is run", async () => {
  const { Image } = await createRequest({}, join(ROOT, "model_repository"));
  const { query, body } = engine.calls.find(({ name }) => name === "POST /build");
  expect(query.get("t")).toBe(Image);
  expect(JSON.parse(query.get("buildargs"))).toEqual({ TRITON_IMAGE: "nvcr.io/nvidia/tritonserver:26.02-py3" });
  expect(body.toString()).toContain("opencv");
});

test("the build's context holds none of the models", async () => {
  await createRequest({ image: "another" }, join(ROOT, "model_repository"));
  const { body } = engine.calls.findLast(({ name }) => name === "POST /build");
  expect([body.includes("opencv"), body.includes("config.pbtxt")]).toEqual([true, false]);
});

/** Starts a container whose server never becomes ready. */
async function startUnready(behaviour, options) {
  const { port, stop } = await serveBytes({ ServerReady: () => new Uint8Array() });
  engine.behave({ port, ...behaviour });
  return startTriton({ source: { kind: "container" }, repository: scratch(), ...options }).finally(stop);
}

test("a container that exits shows its log", async () => {
  await expect(startUnready({ exits: true, log: "loading\r\nfailed to load all models\r\n" })).rejects.toThrow(
    "Triton stopped before it was ready. Its log ends:\nloading\nfailed to load all models",
  );
});

test("a host with no GPU runtime is told what to do", async () => {
  const startError = 'could not select device driver "nvidia" with capabilities: [[gpu]]';
  await expect(startUnready({ startError })).rejects.toMatchObject({
    fix: expect.stringContaining("TRITON_CONTAINER=cpu"),
  });
});

test("a start that takes too long, or is interrupted, removes its container", async () => {
  await expect(startUnready({}, { startupTimeoutMs: 200 })).rejects.toThrow("was not ready after 0.2 s");
  await expect(startUnready({}, { signal: AbortSignal.timeout(200) })).rejects.toMatchObject({ name: "AbortError" });
});
