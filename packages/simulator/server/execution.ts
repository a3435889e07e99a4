import type { Random } from "@tritonsim/core";
import type { InstanceSpec, PhaseTime } from "../deployment/mod.ts";
import type { Resource } from "../engine/mod.ts";
import { Activity, Fifo } from "../engine/mod.ts";
import { CallLoop } from "./calls.ts";
import { BatchTotals } from "./counters.ts";
import type { Endpoint } from "./endpoint.ts";
import type { ExecutionRecord } from "./observer.ts";
import { Payload } from "./payload.ts";
import type { Holder } from "./request.ts";
import type { World } from "./world.ts";

/** What all the executions of one model share. */
export interface Backend {
  world: World;
  endpoint: Endpoint;
  /** Every model that this one may call. */
  endpoints: readonly Endpoint[];
  times: Random;
  calls: Random;
}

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
  private readonly world: World;
  private readonly endpoint: Endpoint;
  private readonly activity: Activity;
  private readonly callLoop: CallLoop | undefined;
  private readonly gpu: Resource | undefined;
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
    private readonly backend: Backend,
    private readonly runner: Runner,
  ) {
    const { world, endpoint, endpoints, calls } = backend;
    const { spec } = endpoint;
    const advance = () => this.advance();
    this.world = world;
    this.endpoint = endpoint;
    this.activity = new Activity(world.engine, world.cores, advance);
    this.callLoop = spec.calls.length > 0 ? new CallLoop(world, spec, endpoints, calls, advance) : undefined;
    this.gpu = runner.instance.gpu < 0 ? undefined : world.gpus[runner.instance.gpu];
  }

  input(payload: Payload): void {
    this.payload = payload;
    this.id = this.world.executions++;
    this.startAt = this.world.engine.now;
    if (!this.copy(INPUT, this.runner.instance.phases.input)) this.endInput();
  }

  /** The host's part comes first: launching kernels, or a Python model's own code and calls. Then the device's. */
  infer(): void {
    const { payload } = this;
    const { instance } = this.runner;
    this.inferStartAt = this.world.engine.now;
    this.inferMs = instance.phases.infer.drawMs(payload.size, this.backend.times);
    this.deviceMs = this.gpu === undefined ? 0 : this.inferMs * instance.deviceShare(payload.size);
    const hostMs = this.inferMs - this.deviceMs;
    this.stage = HOST;
    if (this.callLoop !== undefined) this.callLoop.start(payload, hostMs);
    else if (hostMs > 0 || this.deviceMs === 0) this.activity.run(hostMs, this.endpoint.spec.cores);
    else this.useDevice();
  }

  output(): void {
    if (!this.copy(OUTPUT, this.runner.instance.phases.output)) this.endOutput();
  }

  /** Starts a copy, which runs on one thread however many the model computes on. It gives false if there is none. */
  private copy(stage: number, phase: PhaseTime): boolean {
    if (phase.isFree) return false;
    this.stage = stage;
    this.activity.run(phase.drawMs(this.payload.size, this.backend.times), Math.min(1, this.endpoint.spec.cores));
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
    this.inputEndAt = this.world.engine.now;
    this.runner.inputDone(this);
  }

  private useDevice(): void {
    const { gpu, world } = this;
    this.stage = DEVICE;
    this.deviceStartAt = world.engine.now;
    if (gpu === undefined || this.deviceMs === 0) this.endInfer();
    else gpu.use(this.activity.timer, gpu.isBusy ? this.deviceMs * (1 + world.gpuSwitchCost) : this.deviceMs);
  }

  private endInfer(): void {
    this.inferEndAt = this.world.engine.now;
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
    const { payload, record, world } = this;
    for (let request = payload.first; request !== undefined; request = payload.first) {
      payload.first = request.next;
      request.execution = this.id;
      if (request.holder !== undefined) this.holders.push(request.holder);
      request.holder = undefined;
      this.endpoint.answer(request);
      if (payload.first !== undefined && (this.endpoint.spec.responseMs > 0 || !world.engine.isQuiet)) {
        this.awaitResponse();
        return;
      }
    }
    if (record !== undefined) world.observer?.execution?.({ ...record, endMs: world.engine.now });
    world.spares.keepPayload(payload);
    this.runner.responsesDone(this);
    // The thread has taken its next payload by the time that a batcher sees these sequences' next requests.
    while (this.holders.length > 0) this.holders.shift()?.released();
  }

  private awaitResponse(): void {
    this.world.engine.after(this.activity.timer, this.world.overheadMs(this.endpoint.spec.responseMs));
  }

  private count(): void {
    const { payload, startAt } = this;
    const { counters } = this.endpoint;
    const { requests } = payload;
    const inputMs = this.inputEndAt - startAt;
    const inferMs = this.inferEndAt - this.inferStartAt;
    // TensorRT times input and infer on the device and gives the rest to output, waiting behind another batch included.
    const outputMs = this.world.engine.now - this.inferEndAt + (this.inferStartAt - this.inputEndAt);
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
    if (this.world.observer?.execution !== undefined) this.record = this.describe();
  }

  private describe(): ExecutionRecord {
    const requests: number[] = [];
    for (let request = this.payload.first; request !== undefined; request = request.next) requests.push(request.cause);
    const { index, instance } = this.runner;
    const { now } = this.world.engine;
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
