import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ServerCredentials, status } from "@grpc/grpc-js";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratch, testIf } from "../../../tests/support/mod.ts";
import { bytesTensor, numericTensor, tensorElements, tensorValues } from "../protocol/tensor.ts";
import { echoConfig, serveBytes, testClient, testServer } from "../testdata/mod.ts";
import { TritonClient } from "./client.ts";
import { frameRequest, Repeater } from "./repeater.ts";
import { createRegion } from "./shared_memory.ts";

const request = (...values) => ({
  model: "m",
  inputs: { IN: numericTensor("FP32", [1, values.length], Float32Array.from(values)) },
});
const answer = (result) => [...tensorValues(result.outputs.get("OUT"), "FP32")];
const never = () => new Promise(() => {});

function testRepeater(url, options = {}) {
  const repeater = new Repeater(url, options);
  onTestFinished(() => repeater.close());
  return repeater;
}

test("a repeater reports a refusal, a missed deadline and a lost server as the client does", async () => {
  const server = await testServer();
  const send = (options, ...values) => testRepeater(server.url, options).send("m", frameRequest(request(...values)));
  await send({}, 1, 2, 3, 4);
  const { message, code } = await server.client.infer(request(1)).catch((error) => error);
  await expect(send({}, 1)).rejects.toMatchObject({ message, code });
  server.onRequest = never;
  await expect(send({ timeoutMs: 50 }, 1)).rejects.toMatchObject({ code: "DEADLINE_EXCEEDED" });
  server.onRequest = server.stop;
  await expect(send({}, 1)).rejects.toMatchObject({ code: "UNAVAILABLE" });
  await expect(send({}, 1)).rejects.toThrow("ECONNREFUSED");
});

test("a tensor of more than 4 MiB travels both ways", async () => {
  const { client } = await testServer({ m: echoConfig("", { dims: "[3, 640, 640]" }) });
  const values = Float32Array.from({ length: 3 * 640 * 640 }, (_, index) => index);
  const IN = numericTensor("FP32", [1, 3, 640, 640], values);
  const { outputs } = await client.infer({ model: "m", inputs: { IN } });
  expect(Buffer.compare(outputs.get("OUT").bytes, IN.bytes)).toBe(0);
  expect(tensorValues(outputs.get("OUT"), "FP32").at(-1)).toBe(values.length - 1);
});

test("strings are sent with their lengths in bytes", () => {
  const tensor = bytesTensor([3], ["é", "", Uint8Array.of(7)]);
  expect([...tensor.bytes]).toEqual([2, 0, 0, 0, 0xc3, 0xa9, 0, 0, 0, 0, 1, 0, 0, 0, 7]);
  expect(tensorElements(tensor).map((element) => [...element])).toEqual([[0xc3, 0xa9], [], [7]]);
  expect(() => tensorElements({ ...tensor, bytes: tensor.bytes.subarray(0, 12) })).toThrow("element 2");
});

test("a tensor must fill its shape, and is read only as its own type", () => {
  expect(() => numericTensor("FP32", [2, 2], new Float32Array(3))).toThrow("from 12 bytes: it takes 16");
  expect(() => tensorValues(request(1).inputs.IN, "INT32")).toThrow("as INT32: it is FP32");
});

test("a refused connection, an unknown model and a wrong shape each name the cause and the fix", async () => {
  const { client, url, stop } = await testServer();
  await expect(client.infer({ ...request(1), model: "x" })).rejects.toMatchObject({ code: "NOT_FOUND" });
  await expect(client.infer(request(1, 2))).rejects.toMatchObject({
    message: `Cannot run "m" at ${url}: unexpected shape for input 'IN' for model 'm'`,
    fix: expect.stringContaining("shapes"),
  });
  stop();
  await expect(testClient(url).isLive()).rejects.toMatchObject({
    message: expect.stringMatching(/^Cannot reach Triton at .*ECONNREFUSED/),
    fix: expect.stringContaining("gRPC port"),
  });
});

test("a load that fails points to the config, not to a request's inputs", async () => {
  const details = "load failed for model 'm': version 1 is at READY state: Invalid argument: no GPUs;\n";
  const server = await serveBytes({
    RepositoryModelLoad: () => Promise.reject({ code: status.INVALID_ARGUMENT, details }),
  });
  onTestFinished(server.stop);
  await expect(testClient(server.url).loadModel("m")).rejects.toMatchObject({
    message: expect.stringMatching(/no GPUs;$/),
    fix: expect.stringContaining("Correct the model's config"),
  });
});

test("a call ends at its deadline, or when it is cancelled", async () => {
  const server = await testServer();
  server.onRequest = never;
  await expect(server.client.infer(request(1), { timeoutMs: 50 })).rejects.toMatchObject({ code: "DEADLINE_EXCEEDED" });
  await expect(server.client.infer(request(1), { signal: AbortSignal.timeout(50) })).rejects.toMatchObject({
    name: "TimeoutError",
  });
});

test.each(["", "localhost", "http://localhost:8000", "localhost:0", "localhost:65536", "unix:/tmp/x"])(
  'the address "%s" is refused before anything is contacted',
  (url) => expect(() => new TritonClient(url)).toThrow("Cannot use the address"),
);

test("headers go with every call, and a bad one is refused without showing its value", async () => {
  const server = await testServer();
  const seen = [];
  server.onRequest = (_, call) => seen.push(...call.metadata.get("authorization"));
  const client = testClient(server.url, { headers: [["Authorization", "Bearer abc"]] });
  await client.infer(request(1, 2, 3, 4));
  await client.openStream().infer(request(1, 2, 3, 4));
  expect(seen).toEqual(["Bearer abc", "Bearer abc"]);
  expect(() => new TritonClient(server.url, { headers: [["key", "secret\n"]] })).toThrow(
    /^Cannot send the header "key"$/,
  );
});

test("a proxy in the environment is not used", async () => {
  const [server, proxy] = [await testServer(), await testServer()];
  vi.stubEnv("grpc_proxy", `http://${proxy.url}`).stubEnv("no_grpc_proxy", "example.invalid");
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await testClient(server.url).isLive()).toBe(true);
});

testIf(spawnSync("openssl", ["version"]).status === 0, "openssl is needed to make a certificate")(
  "TLS checks the server's certificate, and presents the client's",
  async () => {
    const [key, certificate] = ["key.pem", "certificate.pem"].map((name) => join(scratch(), name));
    const flags = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=localhost";
    execFileSync("openssl", [...flags.split(" "), "-keyout", key, "-out", certificate], { stdio: "ignore" });
    const [privateKey, pem] = [readFileSync(key), readFileSync(certificate)];
    const credentials = ServerCredentials.createSsl(pem, [{ private_key: privateKey, cert_chain: pem }], true);
    const { port } = await testServer(undefined, { credentials });
    const isLive = (tls) => testClient(`localhost:${port}`, { tls }).isLive();
    expect(await isLive({ rootCertificates: pem, privateKey, certificateChain: pem })).toBe(true);
    await expect(isLive({ privateKey, certificateChain: pem })).rejects.toThrow("self-signed");
    await expect(isLive({ rootCertificates: pem })).rejects.toMatchObject({ code: "UNAVAILABLE" });
    const repeat = (tls) => testRepeater(`localhost:${port}`, { tls }).send("m", frameRequest(request(1, 2, 3, 4)));
    await repeat({ rootCertificates: pem, privateKey, certificateChain: pem });
    await expect(repeat({ privateKey, certificateChain: pem })).rejects.toThrow("self-signed");
    await expect(isLive(undefined)).rejects.toMatchObject({ code: "UNAVAILABLE" });
  },
);

test("a stream matches replies that come out of order, and one failure spares the other requests", async () => {
  const server = await testServer();
  let release = () => {};
  server.onRequest = ({ id }) => id === "1" && new Promise((resolve) => (release = resolve));
  const stream = server.client.openStream();
  const first = stream.infer(request(1, 1, 1, 1));
  expect((await stream.infer(request(2, 2, 2, 2))).map(answer)).toEqual([[2, 2, 2, 2]]);
  await expect(stream.infer(request(3))).rejects.toThrow("unexpected shape");
  release();
  expect((await first).map(answer)).toEqual([[1, 1, 1, 1]]);
});

test("a stream's requests fail at their deadline, and when the server goes", async () => {
  const server = await testServer();
  server.onRequest = never;
  const stream = server.client.openStream();
  await expect(stream.infer(request(1), { timeoutMs: 50 })).rejects.toMatchObject({ code: "DEADLINE_EXCEEDED" });
  const waiting = stream.infer(request(1));
  server.stop();
  await expect(waiting).rejects.toThrow('Cannot run "m" on a stream');
  await expect(stream.infer(request(1))).rejects.toThrow('Cannot run "m" on a stream');
});

test("a reply that is not Triton's is an error with a fix", async () => {
  const server = await serveBytes({ ServerMetadata: () => Uint8Array.of(0x0a, 0xff) });
  onTestFinished(server.stop);
  await expect(testClient(server.url).serverMetadata()).rejects.toThrow("Cannot read the server's reply");
});

testIf(existsSync("/dev/shm"), "this system has no /dev/shm")(
  "a region carries tensors, and leaves no file",
  async () => {
    const { client } = await testServer();
    const region = await createRegion(client, 128);
    const [{ key }] = await client.regions();
    expect(existsSync(`/dev/shm${key}`)).toBe(false);
    const { bytes, ...header } = request(1, 2, 3, 4).inputs.IN;
    const slice = region.slice(64, 16);
    await client.infer({
      model: "m",
      inputs: { IN: { ...header, slice: region.write(bytes) } },
      outputs: [{ name: "OUT", slice }],
    });
    expect(region.read(slice)).toEqual(bytes);
    expect(() => region.write(bytes, 120)).toThrow("the region has 128");
    await region.close();
    expect(await client.regions()).toEqual([]);
  },
);
