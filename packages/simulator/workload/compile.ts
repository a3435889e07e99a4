import {
  type Call,
  type ClientLoad,
  elementBytes,
  InputError,
  lookUp,
  type ModelInput,
  type ModelOutput,
  placeOf,
} from "@tritonsim/core";
import { type CallSpec, type ModelCompiler, type ModelContext, type ModelSpec, PhaseTime } from "../server/mod.ts";
import { keyOf, kindOf, type NamedKind } from "./kinds.ts";
import { type ClientSpec, type ClientStep, type EntrySpec, type ThreadsSpec, VARYING_SHAPE } from "./spec.ts";

/** Bytes of one item, counting 1 for a variable dimension that `shape` does not give. */
function itemBytes(tensors: (ModelInput | ModelOutput)[], shape: number[]): number {
  return tensors.reduce((sum, { dims, data_type }) => {
    const sizes = dims.map((size, axis) => (size >= 0 ? size : shape.length === dims.length ? (shape[axis] ?? 1) : 1));
    return sum + sizes.reduce((product, size) => product * size, elementBytes(data_type));
  }, 0);
}

/** Refuses a request that a model, or a step that inherits its size, could never take. */
function checkSize(entry: ModelSpec, size: number): void {
  const reached = new Set([entry]);
  for (const { model, scheduling, maxBatch, steps } of reached) {
    const sequences = scheduling.keepsSequences;
    const limit = sequences ? 1 : maxBatch;
    if (size > limit) {
      const cause = sequences ? "a sequence batcher takes one" : `max_batch_size is ${model.config.max_batch_size}`;
      const reason = `Cannot send ${size} items in one request to "${model.name}": ${cause}`;
      throw new InputError(reason, `Use a batch size of at most ${limit}`, placeOf(model, ["max_batch_size"]));
    }
    for (const step of steps) if (!step.rows && Number.isFinite(step.model.maxRows)) reached.add(step.model);
  }
}

/** The fields are listed, since a spread object is slow to read in the event loop. */
function routed({ callee, rate, rows, overlapped, callMs, rowMs }: CallSpec, requestMb: number, replyMb: number) {
  return { callee, rate, rows, overlapped, callMs, rowMs, requestMb, replyMb };
}

/** Compiles clients. Those of one simulation share their pipelines' threads, and know each other's shapes. */
export class ClientCompiler {
  private readonly shapes = new Map<string, number>();
  private readonly threads = new Map<string, ThreadsSpec>();

  constructor(
    private readonly context: ModelContext,
    private readonly models: ModelCompiler,
  ) {}

  compile(load: ClientLoad, kinds: readonly NamedKind[]): ClientSpec {
    const byKey = new Map(kinds.map((kind, index) => [keyOf(kind), this.entry(kind, index)]));
    return { load, entries: [...byKey.values()], entryOf: (arrival) => byKey.get(keyOf(kindOf(arrival, load))) };
  }

  private entry({ model, batchSize, priority, timeoutMs, shape, weight }: NamedKind, index: number): EntrySpec {
    const pipeline = lookUp(this.context.costs.pipelines, model);
    const dims = shape === "varying" ? [] : shape;
    const steps = (pipeline?.steps ?? [{ model }]).map((step) =>
      "work" in step ? { work: new PhaseTime(step.work), call: undefined } : this.call(step, dims),
    );
    // A scripted request that is too large is refused on its own, as by Triton. A load of them would measure nothing.
    if (!pipeline && !this.context.scenario.arrivals) checkSize(this.models.compile(model), batchSize);
    if (pipeline && !this.threads.has(model)) this.threads.set(model, { name: model, count: pipeline.threads ?? 1 });
    if (!this.shapes.has(String(shape))) this.shapes.set(String(shape), this.shapes.size);
    return {
      index,
      name: model,
      weight,
      size: batchSize,
      priority,
      timeoutMs,
      shape: shape === "varying" ? VARYING_SHAPE : (this.shapes.get(String(shape)) ?? 0),
      steps,
      threads: this.threads.get(model),
    };
  }

  private call(step: Call, shape: number[]): ClientStep {
    const { costs, scenario, warn } = this.context;
    const call = this.models.call(step);
    if (scenario.sharedMemory) return { work: undefined, call: routed(call, 0, 0) };
    const { input, output } = call.callee.model.config;
    const cost = lookUp(costs.models, step.model);
    const unsized = input.some(
      ({ dims, data_type }) => data_type === "TYPE_STRING" || (dims.includes(-1) && dims.length !== shape.length),
    );
    // A shape that was asked for says more than the size that the profile saw.
    const known = shape.length > 0 && !unsized ? undefined : cost?.inputBytes;
    if (unsized && known === undefined && (costs.host?.linkGbps || costs.overheads?.megabyteMs)) {
      warn(`The size of a request to "${step.model}" is unknown, so its transport is too cheap: give \`shape\``);
    }
    const requestMb = (known ?? itemBytes(input, shape)) / 1e6;
    const replyMb = (cost?.outputBytes ?? itemBytes(output, [])) / 1e6;
    return { work: undefined, call: routed(call, requestMb, replyMb) };
  }
}
