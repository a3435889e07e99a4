/** Whatever a server or a user hands this package's parsers gives a result or an InputError. */
import { once } from "node:events";
import { createServer } from "node:http2";
import { InputError, parseRepository, toConfigJson } from "@tritonsim/core";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { mutated } from "../core/config/testdata/arbitraries.ts";
import { sourceFromEnvironment } from "../e2e/server/environment.ts";
import { TritonClient } from "./client/client.ts";
import { frameRequest, Repeater } from "./client/repeater.ts";
import { makeInputs } from "./measure/inputs.ts";
import { countedBetween, gaugesOver } from "./measure/reading.ts";
import { servedRepository } from "./measure/served.ts";
import { encode } from "./protocol/codec.ts";
import { decodeResult } from "./protocol/inference.ts";
import { bytesTensor, tensorElements, tensorValues } from "./protocol/tensor.ts";
import { echoConfig, serveBytes, testClient } from "./testdata/mod.ts";

/** The bytes with a few of them changed, and perhaps their end lost. */
function damaged(whole) {
  const changes = fc.array(fc.tuple(fc.nat(whole.length - 1), fc.nat(255)), { maxLength: 4 });
  return fc.tuple(changes, fc.option(fc.nat(whole.length), { nil: undefined, freq: 2 })).map(([edits, end]) => {
    const bytes = whole.slice();
    for (const [at, value] of edits) bytes[at] = value;
    return bytes.subarray(0, end);
  });
}

/** Some inputs must get through too, or the deeper code would not have been tried. */
async function fuzz(inputs, read, numRuns = 1000) {
  let accepted = 0;
  const property = fc.asyncProperty(inputs, async (input) => {
    try {
      await read(input);
      accepted++;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
  });
  await fc.assert(property, { numRuns });
  expect(accepted).toBeGreaterThan(0);
}

const texts = (...samples) => mutated(fc.constantFrom(...samples));
const base64 = (bytes) => Buffer.from(bytes).toString("base64");
const configOf = (text) => parseRepository({ m: text }).models.get("m").config;

const RESULT = encode("ModelInferResponse", {
  id: "1",
  outputs: [
    { name: "TEXT", datatype: "BYTES", shape: [2] },
    { name: "OUT", datatype: "INT16", shape: [1, 2] },
  ],
  parameters: { a: { bool_param: true } },
  raw_output_contents: [base64(bytesTensor([2], ["ab", "c"]).bytes), base64([1, 0, 2, 0])],
});

test("an inference result", () =>
  fuzz(damaged(RESULT), (bytes) => {
    const { outputs } = decodeResult(bytes);
    tensorElements(outputs.get("TEXT"));
    tensorValues(outputs.get("OUT"), "INT16");
  }));

const TIME = { count: 3, ns: 9000 };
const PHASES = { compute_input: TIME, compute_infer: TIME, compute_output: TIME };
const STATISTICS = {
  ...{ name: "m", version: "1", inference_count: 6, execution_count: 3 },
  inference_stats: { success: TIME, queue: TIME, ...PHASES },
  batch_stats: [{ batch_size: 2, ...PHASES }],
};
const CONFIG = configOf(echoConfig("dynamic_batching { preferred_batch_size: 4 } instance_group { kind: KIND_CPU }"));

async function countFromZero(client) {
  const reading = (statistics) => ({ statistics: JSON.stringify(statistics) });
  countedBetween(
    reading({ model_stats: [{ name: "m", version: "1", inference_stats: {} }] }),
    reading(await client.statistics()),
  );
}

async function requestForServed(client) {
  const { config } = (await servedRepository(client, ["m"])).models.get("m");
  makeInputs(config, { batchSize: 1 }, {});
}

test.each([
  ["ModelConfig", { config: toConfigJson(CONFIG) }, requestForServed],
  ["ModelStatistics", { model_stats: [STATISTICS] }, countFromZero],
  [
    "ModelMetadata",
    { name: "m", inputs: [{ name: "IN", datatype: "FP32", shape: [-1] }] },
    (client) => client.modelMetadata("m"),
  ],
  ["RepositoryIndex", { models: [{ name: "m", state: "READY" }] }, (client) => client.repositoryIndex()],
])("the reply to %s", async (method, reply, read) => {
  let bytes: Uint8Array;
  const server = await serveBytes({ [method]: () => bytes });
  onTestFinished(server.stop);
  const client = testClient(server.url);
  const answer = (next) => {
    bytes = next;
    return read(client);
  };
  await fuzz(damaged(encode(`${method}Response`, reply)), answer, 300);
});

test("a reply on a stream", async () => {
  let bytes: Uint8Array;
  const server = await serveBytes({
    ModelStreamInfer: (call) => call.on("data", () => call.write(bytes, () => call.end())),
  });
  onTestFinished(server.stop);
  const client = testClient(server.url);
  const answer = (next) => {
    bytes = next;
    const stream = client.openStream();
    return stream.infer({ model: "m", inputs: {} }).finally(() => stream.close());
  };
  await fuzz(damaged(encode("ModelStreamInferResponse", { infer_response: base64(RESULT) })), answer, 200);
});

test("the status of a repeated request", async () => {
  let headers = {};
  const server = createServer().on("stream", (stream) => stream.resume().respond(headers, { endStream: true }));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const repeater = new Repeater(`127.0.0.1:${server.address().port}`, {});
  onTestFinished(() => {
    repeater.close();
    server.close();
  });
  const printable = (...samples) => texts(...samples).map((text) => text.replace(/[^!-~]/g, ""));
  const replies = fc.record(
    {
      ":status": fc.constantFrom(200, 404, 502),
      "grpc-status": fc.oneof(fc.constant("0"), printable("14", "length", "__proto__")),
      "grpc-message": printable("queue%20is%20full%E2%80%A6"),
    },
    { requiredKeys: [":status"] },
  );
  const answer = (next) => {
    headers = next;
    return repeater.send("m", frameRequest({ model: "m", inputs: {} }));
  };
  await fuzz(replies, answer, 300);
});

test("a page of metrics, which never costs a level", () => {
  const page =
    'nv_gpu_utilization{gpu_uuid="G"} 0.5\nnv_gpu_memory_used_bytes{gpu_uuid="G"} 1000\nnv_cpu_utilization 0.25\n';
  fc.assert(
    fc.property(texts(page), (metrics) => {
      expect(gaugesOver([{ metrics }, { metrics: page }]).gpus).toBeDefined();
    }),
    { numRuns: 1000 },
  );
});

// A client contacts nothing until it is asked something.
test("an address", () => fuzz(texts("127.0.0.1:8001", "[::1]:8001"), (url) => new TritonClient(url).close(), 300));

test("TRITON_CONTAINER", () =>
  fuzz(texts("gpu:0,1", "cpu"), (TRITON_CONTAINER) => sourceFromEnvironment({ TRITON_CONTAINER })));

test.each(["BOOL", "UINT8", "INT64", "UINT64", "FP16", "FP64", "STRING"])("a value for a %s input", (type) => {
  const config = configOf(echoConfig("", { type: `TYPE_${type}` }));
  const fill = (text) => makeInputs(config, { batchSize: 1 }, { values: new Map([["IN", text]]) });
  return fuzz(texts("1", "-12.5e3", "true"), fill, 300);
});
