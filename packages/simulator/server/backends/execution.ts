import { Fifo } from "../../engine/mod.ts";
import { Activity, type Gpu } from "../../hardware/mod.ts";
import type { ServerContext } from "../context.ts";
import type { PhaseWork } from "../costs.ts";
import { BatchTotals } from "../counters.ts";
import type { Endpoint } from "../endpoint.ts";
import type { ExecutionRecord } from "../observer.ts";
import { Payload } from "../payload.ts";
import type { Holder } from "../request.ts";
import type { InstanceSpec } from "../spec.ts";
import type { RunningModel } from "./backend.ts";
import { CallLoop } from "./calls.ts";

/** The instance that an execution runs on. It is told as each phase ends, and starts the next when it can. */
export interface Runner {
  readonly instance: InstanceSpec;
  readonly index: number;
  inputDone(execution: Execution): void;
  inferDone(execution: Execution): void;
  outputDone(execution: Execution): void;
  responsesDone(execution: Execution): void;
}

const INPUT = 0;
const HOST = 1;
const DEVICE = 2;
const OUTPUT = 3;
const RESPONSE = 4;

/** One batch on its way through input, infer, output and the handing over of its responses. It is reused. */
export class Execution {
  payload = new Payload();
  /** What the infer phase would take with nothing else running. */
  inferMs = Number.NaN;
  private readonly context: ServerContext;
  private readonly endpoint: Endpoint;
  private readonly activity: Activity;
  private readonly callLoop: CallLoop | undefined;
  private readonly gpu: Gpu | undefined;
  private readonly holders = new Fifo<Holder>();
  private stage = INPUT;
  private id = 0;
  private deviceMs = Number.NaN;
  private startAt = Number.NaN;
  private inputEndAt = Number.NaN;
  private inferStartAt = Number.NaN;
  private deviceStartAt = Number.NaN;
  private inferEndAt = Number.NaN;
  private record: ExecutionRecord | undefined = undefined;

  constructor(
    private readonly model: RunningModel,
    private readonly runner: Runner,
  ) {
    const { context, endpoint, endpoints, calls } = model;
    const { spec } = endpoint;
    const advance = () => this.advance();
    this.context = context;
    this.endpoint = endpoint;
    this.activity = new Activity(context.engine, context.machine.cores, advance);
    this.callLoop = spec.calls.length > 0 ? new CallLoop(context, spec, endpoints, calls, advance) : undefined;
    this.gpu = runner.instance.gpu < 0 ? undefined : context.machine.gpus[runner.instance.gpu];
  }

  input(payload: Payload): void {
    this.payload = payload;
    this.id = this.context.executions++;
    this.startAt = this.context.engine.now;
    if (!this.copy(INPUT, this.runner.instance.phases.input)) this.endInput();
  }

  /** The host's part comes first: launching kernels, or a Python model's own code and calls. Then the device's. */
  infer(): void {
    const { payload } = this;
    const { infer } = this.runner.instance.phases;
    this.inferStartAt = this.context.engine.now;
    this.inferMs = infer.drawMs(payload.size, this.model.times);
    this.deviceMs = this.inferMs * infer.deviceShare(payload.size);
    const hostMs = this.inferMs - this.deviceMs;
    this.stage = HOST;
    if (this.callLoop !== undefined) this.callLoop.start(payload, hostMs);
    else if (hostMs > 0 || this.deviceMs === 0) this.activity.run(hostMs, infer.cores);
    else this.useDevice();
  }

  output(): void {
    if (!this.copy(OUTPUT, this.runner.instance.phases.output)) this.endOutput();
  }

  /** Starts a copy. It gives false if there is none. */
  private copy(stage: number, phase: PhaseWork): boolean {
    if (phase.isFree) return false;
    this.stage = stage;
    this.activity.run(phase.drawMs(this.payload.size, this.model.times), phase.cores);
    return true;
  }

  private advance(): void {
    const { stage } = this;
    if (stage === HOST) this.useDevice();
    else if (stage === RESPONSE) this.respond();
    else if (stage === DEVICE) this.endInfer();
    else if (stage === INPUT) this.endInput();
    else this.endOutput();
  }

  private endInput(): void {
    this.inputEndAt = this.context.engine.now;
    this.runner.inputDone(this);
  }

  private useDevice(): void {
    const { gpu, context } = this;
    this.stage = DEVICE;
    this.deviceStartAt = context.engine.now;
    if (gpu === undefined || this.deviceMs === 0) this.endInfer();
    else gpu.run(this.activity.timer, this.deviceMs);
  }

  private endInfer(): void {
    this.inferEndAt = this.context.engine.now;
    this.runner.inferDone(this);
  }

  private endOutput(): void {
    this.count();
    this.stage = RESPONSE;
    this.runner.outputDone(this);
    if (this.endpoint.spec.responseMs > 0) this.awaitResponse();
    else this.respond();
  }

  /**
   * Responses leave one at a time, and what each sets off happens before the next even if they take no time. An idle
   * instance downstream therefore starts on the first before the others arrive, as it does in Triton.
   */
  private respond(): void {
    const { payload, record, context } = this;
    for (let request = payload.first; request !== undefined; request = payload.first) {
      payload.first = request.next;
      request.execution = this.id;
      if (request.holder !== undefined) this.holders.push(request.holder);
      request.holder = undefined;
      this.endpoint.answer(request);
      if (payload.first !== undefined && (this.endpoint.spec.responseMs > 0 || !context.engine.isQuiet)) {
        this.awaitResponse();
        return;
      }
    }
    if (record !== undefined) context.observer?.execution?.({ ...record, endMs: context.engine.now });
    context.spares.keepPayload(payload);
    this.runner.responsesDone(this);
    // The thread has taken its next payload by the time that a batcher sees these sequences' next requests.
    while (this.holders.length > 0) this.holders.shift()?.released();
  }

  private awaitResponse(): void {
    this.context.engine.after(this.activity.timer, this.context.overheadMs(this.endpoint.spec.responseMs));
  }

  private count(): void {
    const { payload, startAt } = this;
    const { counters } = this.endpoint;
    const { requests } = payload;
    const inputMs = this.inputEndAt - startAt;
    const inferMs = this.inferEndAt - this.inferStartAt;
    // TensorRT times input and infer on the device and gives the rest to output, waiting behind another batch included.
    const outputMs = this.context.engine.now - this.inferEndAt + (this.inferStartAt - this.inputEndAt);
    for (let request = payload.first; request !== undefined; request = request.next) {
      counters.queueMs += startAt - request.enteredAt;
      counters.items += request.size;
    }
    counters.executions++;
    counters.executedRequests += requests;
    counters.inputMs += requests * inputMs;
    counters.inferMs += requests * inferMs;
    counters.outputMs += requests * outputMs;
    if (this.gpu !== undefined) counters.gpuWaitMs += requests * (this.inferEndAt - this.deviceStartAt - this.deviceMs);
    if (this.callLoop !== undefined) {
      counters.callWaitMs += requests * this.callLoop.waitedMs;
      counters.heldByCallsMs += this.callLoop.waitedMs;
    }
    let batch = counters.batches[payload.size];
    if (batch === undefined) {
      batch = new BatchTotals();
      counters.batches[payload.size] = batch;
    }
    batch.executions++;
    batch.inputMs += inputMs;
    batch.inferMs += inferMs;
    batch.outputMs += outputMs;
    if (this.context.observer?.execution !== undefined) this.record = this.describe();
  }

  private describe(): ExecutionRecord {
    const requests: number[] = [];
    for (let request = this.payload.first; request !== undefined; request = request.next) requests.push(request.cause);
    const { index, instance } = this.runner;
    const { now } = this.context.engine;
    return {
      id: this.id,
      model: this.endpoint.spec.name,
      instance: index,
      gpu: instance.gpu < 0 ? undefined : instance.gpu,
      batchSize: this.payload.size,
      requests,
      startMs: this.startAt,
      inputEndMs: this.inputEndAt,
      inferStartMs: this.inferStartAt,
      deviceStartMs: this.deviceStartAt,
      deviceMs: this.deviceMs,
      inferEndMs: this.inferEndAt,
      outputEndMs: now,
      endMs: now,
    };
  }
}
