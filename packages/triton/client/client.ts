import type { JsonObject } from "@bufbuild/protobuf";
import { fromConfigJson, type ModelConfig, toConfigJson } from "@tritonsim/core";
import * as z from "zod/mini";
import type { Method } from "../protocol/mod.ts";
import {
  decode,
  decodeResult,
  encode,
  encodeRequest,
  type InferRequest,
  type InferResult,
  parametersJson,
} from "../protocol/mod.ts";
import { type CallOptions, type ClientOptions, Connection } from "./connection.ts";
import { InferStream } from "./stream.ts";

/** Protobuf's JSON has 64-bit integers as strings. */
const INTEGER = z.pipe(z.string(), z.transform(Number));
const NAMED = { name: z.string(), version: z.string() };
const TENSORS = z.array(z.object({ name: z.string(), datatype: z.string(), shape: z.array(INTEGER) }));
const READY = z.object({ ready: z.boolean() });
const NOTHING = z.object({});

/** Loading a model may build an engine. */
const LOAD_TIMEOUT_MS = 600_000;

/** Options of a call about one model. */
export interface ModelOptions extends CallOptions {
  /** By default, the latest. */
  version?: string | undefined;
}

/** A client of Triton's gRPC service, on a connection of its own. A failed call rejects with a `TritonError`. */
export class TritonClient {
  /** As `host:port`. */
  readonly url: string;
  /** What it was made with, from which another connection can be made. */
  readonly options: ClientOptions;
  readonly #connection: Connection;

  constructor(url: string, options: ClientOptions = {}) {
    this.url = url;
    this.options = { ...options, headers: [...(options.headers ?? [])] };
    this.#connection = new Connection(url, this.options);
  }

  async #ask<T>(method: Method, request: JsonObject, action: string, shape: z.ZodMiniType<T>, options?: CallOptions) {
    const bytes = encode(`${method}Request`, request);
    const response = await this.#connection.call(method, bytes, `${action} at ${this.url}`, options);
    return decode(`${method}Response`, response, shape);
  }

  #askAbout<T>(method: Method, name: string, what: string, shape: z.ZodMiniType<T>, options: ModelOptions = {}) {
    return this.#ask(method, { name, version: options.version ?? "" }, `get the ${what} of "${name}"`, shape, options);
  }

  async isLive(options?: CallOptions): Promise<boolean> {
    return (await this.#ask("ServerLive", {}, "reach Triton", z.object({ live: z.boolean() }), options)).live;
  }

  async isReady(options?: CallOptions): Promise<boolean> {
    return (await this.#ask("ServerReady", {}, "reach Triton", READY, options)).ready;
  }

  async isModelReady(model: string, options?: ModelOptions): Promise<boolean> {
    return (await this.#askAbout("ModelReady", model, "state", READY, options)).ready;
  }

  serverMetadata(options?: CallOptions) {
    const shape = z.object({ ...NAMED, extensions: z.array(z.string()) });
    return this.#ask("ServerMetadata", {}, "reach Triton", shape, options);
  }

  /** A model's tensors. Their shapes start with -1 where it batches. */
  modelMetadata(model: string, options?: ModelOptions) {
    const about = { name: z.string(), versions: z.array(z.string()), platform: z.string() };
    const shape = z.object({ ...about, inputs: TENSORS, outputs: TENSORS });
    return this.#askAbout("ModelMetadata", model, "metadata", shape, options);
  }

  /** The config that the server runs, with its defaults and what the backend added. */
  async modelConfig(model: string, options?: ModelOptions): Promise<ModelConfig> {
    const { config } = await this.#askAbout("ModelConfig", model, "config", z.object({ config: z.unknown() }), options);
    return fromConfigJson(config);
  }

  /** The counters of one model, or of all, in protobuf's JSON form, which `parseRuns` reads. */
  statistics(model = "", options?: CallOptions) {
    const entry = z.looseObject({ ...NAMED, inference_count: INTEGER, execution_count: INTEGER });
    const shape = z.object({ model_stats: z.array(entry) });
    return this.#ask("ModelStatistics", { name: model }, "get the statistics", shape, options);
  }

  /** The models in the server's repositories, loaded or not. */
  async repositoryIndex(options?: CallOptions) {
    const shape = z.object({ models: z.array(z.object({ ...NAMED, state: z.string(), reason: z.string() })) });
    return (await this.#ask("RepositoryIndex", {}, "list the models", shape, options)).models;
  }

  /**
   * Loads or reloads a model, on a server with `--model-control-mode=explicit`. A config, given as data or as JSON
   * text, takes the place of the one in its folder.
   */
  async loadModel(model: string, options: CallOptions & { config?: ModelConfig | string } = {}): Promise<void> {
    const { config, timeoutMs = LOAD_TIMEOUT_MS, signal } = options;
    const text = typeof config === "object" ? JSON.stringify(toConfigJson(config)) : config;
    const request = { model_name: model, parameters: parametersJson(text === undefined ? {} : { config: text }) };
    await this.#ask("RepositoryModelLoad", request, `load "${model}"`, NOTHING, { timeoutMs, signal });
  }

  async unloadModel(model: string, options?: CallOptions): Promise<void> {
    await this.#ask("RepositoryModelUnload", { model_name: model }, `unload "${model}"`, NOTHING, options);
  }

  /** The system shared memory regions that the server has mapped. */
  async regions(options?: CallOptions) {
    const region = z.object({ name: z.string(), key: z.string(), offset: INTEGER, byte_size: INTEGER });
    const shape = z.object({ regions: z.record(z.string(), region) });
    return Object.values((await this.#ask("SystemSharedMemoryStatus", {}, "list regions", shape, options)).regions);
  }

  /** Has the server map the shared memory object `key`. `createRegion` also makes the object. */
  async registerRegion(name: string, key: string, byteSize: number, options?: CallOptions): Promise<void> {
    await this.#ask("SystemSharedMemoryRegister", { name, key, byte_size: byteSize }, "share memory", NOTHING, options);
  }

  async unregisterRegion(name: string, options?: CallOptions): Promise<void> {
    await this.#ask("SystemSharedMemoryUnregister", { name }, "free shared memory", NOTHING, options);
  }

  async infer(request: InferRequest, options?: CallOptions): Promise<InferResult> {
    const action = `run "${request.model}" at ${this.url}`;
    return decodeResult(await this.#connection.call("ModelInfer", encodeRequest(request), action, options));
  }

  openStream(): InferStream {
    return new InferStream(this.#connection);
  }

  close(): void {
    this.#connection.close();
  }
}
