import { type Engine, Fifo, type SharedPool, Timer } from "../../engine/mod.ts";
import { Activity, type Gpu } from "../../hardware/mod.ts";
import type { ServerContext } from "../context.ts";
import type { Phases } from "../costs.ts";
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
  /** The input has left the host's hands, and waits for a copy engine. */
  staged?(): void;
  inputDone(execution: Execution): void;
  inferDone(execution: Execution): void;
  outputDone(execution: Execution): void;
  responsesDone(execution: Execution): void;
}

/** What an execution is waiting for, in order. */
const STAGING = 0;
const UPLOAD = 1;
const HOST = 2;
const LAUNCH = 3;
const KERNELS = 4;
const DOWNLOAD = 5;
const SCATTER = 6;
const RESPONSE = 7;

/** One batch on its way through input, infer, output and the handing over of its responses. It is reused. */
export class Execution {
  payload = new Payload();
  /** What the infer phase would take with nothing else running. */
  inferMs = Number.NaN;
  private readonly context: ServerContext;
  private readonly engine: Engine;
  private readonly endpoint: Endpoint;
  private readonly phases: Phases;
  private readonly responseMs: number;
  private readonly activity: Activity;
  private readonly callLoop: CallLoop | undefined;
  private readonly gpu: Gpu | undefined;
  private readonly holders = new Fifo<Holder>();
  private stage = STAGING;
  /** Of the current copy: the part that is still to come. */
  private restMs = Number.NaN;
  private launchMs = Number.NaN;
  private launchRate = Number.NaN;
  /** The parts of the infer phase that run side by side, and have not ended. */
  private unfinished = 1;
  private readonly kernels = new Timer(() => this.endPart());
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
    this.engine = context.engine;
    this.endpoint = endpoint;
    this.phases = runner.instance.phases;
    this.responseMs = spec.responseMs;
    this.activity = new Activity(context.engine, context.machine.cores, advance);
    this.callLoop = spec.calls.length > 0 ? new CallLoop(context, spec, endpoints, calls, advance) : undefined;
    this.gpu = runner.instance.gpu < 0 ? undefined : context.machine.gpus[runner.instance.gpu];
  }

  input(payload: Payload): void {
    this.payload = payload;
    this.id = this.context.executions++;
    this.startAt = this.engine.now;
    if (this.phases.input.isFree) this.endInput();
    else this.gather();
  }

  /** The host's part comes first: launching kernels, or a Python model's own code and calls. Then the device's. */
  infer(isCold: boolean): void {
    const ms = this.phases.infer.drawMs(this.payload.size, this.model.times);
    this.inferStartAt = this.engine.now;
    this.inferMs = isCold ? ms + this.endpoint.spec.coldMs : ms;
    this.stage = HOST;
    if (this.gpu !== undefined) this.inferOnGpu(this.gpu, ms);
    else if (this.callLoop !== undefined) this.callLoop.start(this.payload, this.inferMs);
    else this.activity.run(this.inferMs, this.phases.infer.cores);
  }

  output(): void {
    if (this.phases.output.isFree) this.endOutput();
    else this.download();
  }

  private advance(): void {
    if (this.stage === RESPONSE) this.respond();
    else if (this.stage !== HOST) this.advanceCopyOrKernels(this.stage);
    else if (this.gpu === undefined) this.endInfer();
    else this.launch(this.gpu);
  }

  private advanceCopyOrKernels(stage: number): void {
    if (stage === KERNELS) this.endPart();
    else if (stage === STAGING) this.upload();
    else if (stage === SCATTER) this.endOutput();
    else if (stage === UPLOAD) this.endInput();
    else if (stage === DOWNLOAD) this.scatter();
    else this.endLaunch();
  }

  private gather(): void {
    const { input } = this.phases;
    const ms = input.drawMs(this.payload.size, this.model.times);
    this.restMs = input.deviceMs(ms, this.payload.size);
    this.stage = STAGING;
    this.activity.run(ms - this.restMs, input.cores);
  }

  /** On a shared stream, even a copy of no length waits for the kernels before it. */
  private upload(): void {
    const { gpu } = this;
    this.stage = UPLOAD;
    if (gpu === undefined || (this.restMs === 0 && gpu.stream === undefined)) this.endInput();
    else {
      gpu.upload.use(this.activity.timer, this.restMs);
      this.runner.staged?.();
    }
  }

  private endInput(): void {
    this.inputEndAt = this.engine.now;
    this.runner.inputDone(this);
  }

  private inferOnGpu(gpu: Gpu, ms: number): void {
    const { infer } = this.phases;
    this.deviceMs = infer.deviceMs(ms, this.payload.size);
    // Only on a shared stream does it matter to others that kernels run while the rest are being launched.
    this.launchMs = gpu.stream === undefined ? 0 : Math.min(ms, this.endpoint.spec.launchMs);
    const hostMs = this.inferMs - Math.max(this.deviceMs, this.launchMs);
    if (this.callLoop !== undefined) this.callLoop.start(this.payload, hostMs);
    else if (gpu.streams !== undefined && this.deviceMs > 0) this.overlap(gpu, gpu.streams, hostMs);
    else if (hostMs > 0 || this.deviceMs === 0) this.activity.run(hostMs, infer.cores);
    else this.launch(gpu);
  }

  private launch(gpu: Gpu): void {
    this.deviceStartAt = this.engine.now;
    this.stage = KERNELS;
    if (this.deviceMs === 0 && this.launchMs === 0) this.endInfer();
    else if (this.launchMs === 0) gpu.compute.use(this.activity.timer, gpu.kernelsMs(this.deviceMs));
    else {
      this.stage = LAUNCH;
      this.launchRate = gpu.kernelsMs(this.deviceMs) / this.launchMs;
      gpu.stream?.beginLaunch(this.launchRate);
      this.activity.run(this.launchMs, this.phases.infer.cores);
    }
  }

  /** On a stream of its own, its kernels fill their share of the device for the whole phase, while the host launches. */
  private overlap(gpu: Gpu, streams: SharedPool, hostMs: number): void {
    const { cores } = this.phases.infer;
    this.deviceStartAt = this.inferStartAt;
    this.launchMs = this.inferMs;
    this.stage = KERNELS;
    this.unfinished = hostMs > 0 && cores > 0 ? 2 : 1;
    streams.use(this.kernels, this.inferMs, gpu.kernelsMs(this.deviceMs) / this.inferMs);
    if (this.unfinished > 1) this.activity.run(hostMs, cores);
  }

  /** A launch that had to wait for a core has fed the stream for too long, which is taken back. */
  private endLaunch(): void {
    const stream = this.gpu?.stream;
    this.stage = KERNELS;
    stream?.endLaunch(this.launchRate);
    stream?.use(this.activity.timer, this.launchRate * (this.launchMs - (this.engine.now - this.deviceStartAt)));
  }

  private download(): void {
    const { output } = this.phases;
    const ms = output.drawMs(this.payload.size, this.model.times);
    const deviceMs = output.deviceMs(ms, this.payload.size);
    this.restMs = ms - deviceMs;
    this.stage = DOWNLOAD;
    if (deviceMs > 0 && this.gpu !== undefined) this.gpu.download.use(this.activity.timer, deviceMs);
    else this.scatter();
  }

  private scatter(): void {
    this.stage = SCATTER;
    this.activity.run(this.restMs, this.phases.output.cores);
  }

  private endPart(): void {
    if (this.unfinished > 1) this.unfinished--;
    else this.endInfer();
  }

  private endInfer(): void {
    this.inferEndAt = this.engine.now;
    this.runner.inferDone(this);
  }

  private endOutput(): void {
    this.count();
    this.stage = RESPONSE;
    this.runner.outputDone(this);
    if (this.responseMs > 0) this.handOver(0.5);
    else this.respond();
  }

  /**
   * Responses leave one at a time, and what each sets off happens before the next even if they take no time. An idle
   * instance downstream therefore starts on the first before the others arrive, as it does in Triton. Each leaves in
   * the middle of its time, since the backend then still reports and releases it. Under the rate limiter, the next step
   * races that for the resource.
   */
  private respond(): void {
    const { payload, responseMs } = this;
    for (let request = payload.first; request !== undefined; request = payload.first) {
      payload.first = request.next;
      request.execution = this.id;
      if (request.holder !== undefined) this.holders.push(request.holder);
      request.holder = undefined;
      this.endpoint.answer(request);
      if (responseMs > 0 || (payload.first !== undefined && !this.engine.isQuiet)) {
        this.handOver(payload.first === undefined ? 0.5 : 1);
        return;
      }
    }
    if (this.record !== undefined) this.report(this.record);
    this.context.spares.keepPayload(payload);
    this.runner.responsesDone(this);
    // The thread has taken its next payload by the time that a batcher sees these sequences' next requests.
    while (this.holders.length > 0) this.holders.shift()?.released();
  }

  private handOver(responses: number): void {
    const { context } = this;
    this.activity.run(responses * context.overheadMs(this.responseMs), context.overheads.cores);
  }

  private count(): void {
    const { payload, startAt } = this;
    const { counters } = this.endpoint;
    const { requests } = payload;
    const inputMs = this.inputEndAt - startAt;
    const inferMs = this.inferEndAt - this.inferStartAt;
    // TensorRT times input and infer on the device and gives the rest to output, waiting behind another batch included.
    const outputMs = this.engine.now - this.inferEndAt + (this.inferStartAt - this.inputEndAt);
    for (let request = payload.first; request !== undefined; request = request.next) {
      counters.queueMs += startAt - request.enteredAt;
      counters.items += request.size;
    }
    counters.executions++;
    counters.executedRequests += requests;
    counters.inputMs += requests * inputMs;
    counters.inferMs += requests * inferMs;
    counters.outputMs += requests * outputMs;
    if (this.gpu !== undefined || this.callLoop !== undefined) this.countWaits();
    const batch = counters.batches[payload.size] ?? counters.open(payload.size);
    batch.executions++;
    batch.inputMs += inputMs;
    batch.inferMs += inferMs;
    batch.outputMs += outputMs;
    if (this.context.observer?.execution !== undefined) this.record = this.describe();
  }

  private countWaits(): void {
    const { counters } = this.endpoint;
    const { requests } = this.payload;
    if (this.gpu !== undefined)
      counters.gpuWaitMs += requests * (this.inferEndAt - this.deviceStartAt - Math.max(this.deviceMs, this.launchMs));
    if (this.callLoop !== undefined) {
      counters.callWaitMs += requests * this.callLoop.waitedMs;
      counters.heldByCallsMs += this.callLoop.waitedMs;
    }
  }

  private report(record: ExecutionRecord): void {
    this.context.observer?.execution?.({ ...record, endMs: this.engine.now });
  }

  private describe(): ExecutionRecord {
    const requests: number[] = [];
    for (let request = this.payload.first; request !== undefined; request = request.next) requests.push(request.cause);
    const { index, instance } = this.runner;
    const { now } = this.engine;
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
      deviceStartMs: this.gpu === undefined ? this.inferEndAt : this.deviceStartAt,
      deviceMs: this.gpu === undefined ? 0 : this.deviceMs,
      inferEndMs: this.inferEndAt,
      outputEndMs: now,
      endMs: now,
    };
  }
}
