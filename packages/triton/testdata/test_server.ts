/**
 * A small gRPC server that answers like Triton, for tests that need real sockets and faults on demand. Its models echo
 * their inputs after a set time, one request to an instance. It shows nothing about Triton itself: the suites do that.
 */
import { closeSync, openSync, readSync, writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { Server, ServerCredentials, status } from "@grpc/grpc-js";
import { applySettings, parseRepository, repositoryFromJson, toConfigJson } from "@tritonsim/core";
import * as z from "zod/mini";
import { decode, encode } from "../protocol/codec.ts";

/** The config of a model from `IN` to `OUT`. */
export function echoConfig(more = "", { dims = "[4]", type = "TYPE_FP32" } = {}) {
  const tensor = (name) => `[ { name: "${name}" data_type: ${type} dims: ${dims} } ]`;
  return `backend: "echo"\nmax_batch_size: 8\ninput ${tensor("IN")}\noutput ${tensor("OUT")}\n${more}\n`;
}

/** Serves raw handlers, each from a request's bytes to the response's, on a free loopback port. */
export async function serveBytes(handlers, { credentials = ServerCredentials.createInsecure(), port = 0 } = {}) {
  const server = new Server({ "grpc.max_receive_message_length": -1 });
  for (const [method, handler] of Object.entries(handlers)) {
    const streaming = method === "ModelStreamInfer";
    const unary = (call, done) => (async () => handler(call.request, call))().then((reply) => done(null, reply), done);
    const path = `/inference.GRPCInferenceService/${method}`;
    server.register(path, streaming ? handler : unary, Buffer.from, (bytes) => bytes, streaming ? "bidi" : "unary");
  }
  const bound = await promisify(server.bindAsync.bind(server))(`127.0.0.1:${port}`, credentials);
  return { url: `127.0.0.1:${bound}`, port: bound, stop: () => server.forceShutdown() };
}

const refuse = (code, details) => Promise.reject({ code, details });
const parameter = (holder, name) => Object.values(holder.parameters[name] ?? {})[0];

/** Starts the server. The fields of the result may be changed while it runs. */
export async function startTestServer(configs = { m: echoConfig() }, options = {}) {
  const state = {
    repository: parseRepository(configs),
    costMs: 0,
    /** The most requests that may wait for an instance. */
    queueLimit: Number.POSITIVE_INFINITY,
    /** Called with each inference request before it is run. */
    onRequest: (_request, _call) => {},
    /** The methods called, in order. */
    calls: [],
    regions: new Map(),
    set(...settings) {
      state.repository = applySettings(state.repository, settings);
    },
    /** Counts requests as if they had been answered. */
    count(name, items, queueMs, inferMs) {
      const totals = counters.get(name) ?? { requests: 0, items: 0, queueMs: 0, inferMs: 0, size: items };
      for (const [key, amount] of Object.entries({ requests: 1, items, queueMs, inferMs })) totals[key] += amount;
      counters.set(name, totals);
    },
  };
  const counters = new Map();
  const turns = new Map();
  const configOf = async (name) =>
    state.repository.models.get(name)?.config ??
    refuse(status.NOT_FOUND, `Request for unknown model: '${name}' is not found`);

  /** Instances take requests in turn, each from when it was last due to finish, so that late timers do not add up. */
  async function execute({ name, instance_group }, items) {
    const nowMs = performance.now();
    const endsMs = (turns.get(name) ?? []).filter((endMs) => endMs > nowMs);
    const instances = instance_group[0]?.count ?? 1;
    if (endsMs.length - instances >= state.queueLimit) await refuse(status.UNAVAILABLE, "Exceeds maximum queue size");
    const { costMs } = state;
    const startMs = endsMs.at(-instances) ?? nowMs;
    turns.set(name, [...endsMs, startMs + costMs]);
    if (costMs > 0) await sleep(startMs + costMs - nowMs);
    state.count(name, items, startMs - nowMs, costMs);
  }

  function contentOf(request) {
    const [input] = request.inputs;
    const region = state.regions.get(parameter(input, "shared_memory_region"));
    if (!region) return request.raw_input_contents[0];
    const bytes = Buffer.alloc(Number(parameter(input, "shared_memory_byte_size")));
    readSync(region.handle, bytes, 0, bytes.length, Number(parameter(input, "shared_memory_offset")));
    const [output] = request.outputs;
    if (!output) return bytes.toString("base64");
    writeSync(region.handle, bytes, 0, bytes.length, Number(parameter(output, "shared_memory_offset")));
    return "";
  }

  async function infer(request, call) {
    await state.onRequest(request, call);
    const config = await configOf(request.model_name);
    const [{ datatype, shape }] = request.inputs;
    if (config.input[0].dims.some((size, axis) => size !== -1 && size !== Number(shape[axis + 1]))) {
      await refuse(status.INVALID_ARGUMENT, `unexpected shape for input 'IN' for model '${config.name}'`);
    }
    await execute(config, Number(shape[0]));
    const outputs = [{ name: "OUT", datatype, shape }];
    return { model_name: config.name, id: request.id, outputs, raw_output_contents: [contentOf(request)] };
  }

  function statistics([name, { requests, items, queueMs, inferMs, size }]) {
    const time = (ms) => ({ count: requests, ns: Math.round(ms * 1e6) });
    const phases = { compute_input: time(0), compute_infer: time(inferMs), compute_output: time(0) };
    return {
      ...{ name, version: "1", last_inference: requests, inference_count: items, execution_count: requests },
      inference_stats: { success: time(queueMs + inferMs), queue: time(queueMs), ...phases },
      batch_stats: [{ batch_size: size, ...phases }],
    };
  }

  const idle = { requests: 0, items: 0, queueMs: 0, inferMs: 0, size: 1 };
  const names = () => [...state.repository.models.keys()];
  const methods = {
    ServerLive: () => ({ live: true }),
    ServerReady: () => ({ ready: true }),
    ModelReady: ({ name }) => ({ ready: state.repository.models.has(name) }),
    ModelConfig: async ({ name }) => ({ config: toConfigJson(await configOf(name)) }),
    ModelInfer: infer,
    ModelStatistics: () => ({ model_stats: names().map((name) => statistics([name, counters.get(name) ?? idle])) }),
    RepositoryIndex: () => ({ models: names().map((name) => ({ name, version: "1", state: "READY" })) }),
    RepositoryModelLoad({ model_name, parameters }) {
      const others = state.repository.sources.filter(({ name }) => name !== model_name);
      const { sources } = repositoryFromJson([JSON.parse(parameters.config.string_param)]);
      state.repository = parseRepository([...others, ...sources]);
    },
    SystemSharedMemoryStatus: () => ({
      regions: Object.fromEntries([...state.regions].map(([name, r]) => [name, r.request])),
    }),
    SystemSharedMemoryRegister(request) {
      state.regions.set(request.name, { request, handle: openSync(`/dev/shm${request.key}`, "r+") });
    },
    SystemSharedMemoryUnregister({ name }) {
      closeSync(state.regions.get(name).handle);
      state.regions.delete(name);
    },
  };
  const answer = async (method, bytes, call) => {
    state.calls.push(method);
    const reply = await methods[method](decode(`${method}Request`, bytes, z.unknown()), call);
    return encode(`${method}Response`, reply ?? {});
  };
  const handlers = Object.keys(methods).map((method) => [method, (bytes, call) => answer(method, bytes, call)]);
  const ModelStreamInfer = (call) =>
    call.on("data", async (bytes) => {
      const { id } = decode("ModelInferRequest", bytes, z.unknown());
      const envelope = (response, error_message = "") =>
        encode("ModelStreamInferResponse", { error_message, infer_response: Buffer.from(response).toString("base64") });
      const failed = ({ details }) => envelope(encode("ModelInferResponse", { id }), details);
      call.write(await answer("ModelInfer", bytes, call).then(envelope, failed));
    });
  return Object.assign(state, await serveBytes({ ...Object.fromEntries(handlers), ModelStreamInfer }, options));
}
