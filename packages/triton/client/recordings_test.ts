import { readFileSync } from "node:fs";
import { join } from "node:path";
import { status } from "@grpc/grpc-js";
import { fromConfigJson } from "@tritonsim/core";
import { expect, onTestFinished } from "vitest";
import * as z from "zod/mini";
import { SHARED, sharedTest } from "../../../tests/support/mod.ts";
import { decode } from "../protocol/codec.ts";
import { serveBytes, testClient } from "../testdata/mod.ts";

const bytesOf = (base64) => Buffer.from(base64, "base64");
const choiceOf = ({ int64_param, ...other }) => (int64_param ? BigInt(int64_param) : Object.values(other)[0]);
const valuesOf = (parameters) => Object.entries(parameters).map(([name, choice]) => [name, choiceOf(choice)]);
const withNumbers = (tensor) => ({ ...tensor, shape: tensor.shape.map(Number) });

function tensorsOf(headers, contents) {
  return headers.map(({ name, ...header }, index) => [
    name,
    { ...withNumbers(header), bytes: bytesOf(contents[index]) },
  ]);
}

/** For each method: the public call that a recorded request stands for, and what a recorded response should give. */
const METHODS = {
  ServerLive: [(client) => client.isLive(), ({ live }) => live],
  ServerReady: [(client) => client.isReady(), ({ ready }) => ready],
  ServerMetadata: [(client) => client.serverMetadata(), (metadata) => metadata],
  ModelReady: [(client, { name }) => client.isModelReady(name), ({ ready = false }) => ready],
  ModelMetadata: [
    (client, { name }) => client.modelMetadata(name),
    (model) => ({ ...model, inputs: model.inputs.map(withNumbers), outputs: model.outputs.map(withNumbers) }),
  ],
  ModelConfig: [(client, { name }) => client.modelConfig(name), ({ config }) => fromConfigJson(config)],
  ModelInfer: [
    (client, request) =>
      client.infer({
        model: request.model_name,
        id: request.id,
        parameters: Object.fromEntries(valuesOf(request.parameters)),
        inputs: Object.fromEntries(tensorsOf(request.inputs, request.raw_input_contents)),
        outputs: request.outputs.map(({ name }) => name),
      }),
    (response) => ({
      model: response.model_name,
      version: response.model_version,
      id: response.id,
      parameters: new Map(valuesOf(response.parameters)),
      outputs: new Map(tensorsOf(response.outputs, response.raw_output_contents)),
    }),
  ],
  ModelStatistics: [
    (client, { name }) => client.statistics(name),
    ({ model_stats }) => ({
      model_stats: model_stats.map(({ inference_count = 0, execution_count = 0, ...rest }) => {
        return { ...rest, inference_count: Number(inference_count), execution_count: Number(execution_count) };
      }),
    }),
  ],
  RepositoryIndex: [(client) => client.repositoryIndex(), ({ models }) => models],
  RepositoryModelLoad: [
    (client, { model_name, parameters }) => client.loadModel(model_name, { config: parameters.config.string_param }),
    () => undefined,
  ],
  RepositoryModelUnload: [(client, { model_name }) => client.unloadModel(model_name), () => undefined],
};

sharedTest("the client sends the bytes that were recorded with a real Triton, and reads its replies", async () => {
  const lines = readFileSync(join(SHARED, "truth/grpc.jsonl"), "utf8").trim().split("\n");
  expect(lines.length).toBeGreaterThan(0);
  for (const { path, request, response, error } of lines.map((line) => JSON.parse(line))) {
    const method = path.split("/").at(-1);
    const sent = [];
    const server = await serveBytes({
      [method](bytes, call) {
        sent.push([call.getPath(), bytes.toString("base64")]);
        return error ? Promise.reject({ ...error, code: status[error.code] }) : bytesOf(response.base64);
      },
    });
    onTestFinished(server.stop);
    const [call, expected] = METHODS[method];
    const outcome = await call(testClient(server.url), request.decoded).catch((failure) => failure);
    expect(sent).toEqual([[path, request.base64]]);
    expect({ outcome }).toMatchObject({ outcome: error ?? expected(response.decoded) });
    if (response)
      expect(decode(`${method}Response`, bytesOf(response.base64), z.unknown())).toMatchObject(response.decoded);
  }
});
