import { Fifo, type SharedPool, Timer } from "../../engine/mod.ts";
import { Activity, type Gpu } from "../../hardware/mod.ts";
import type { ServerContext } from "../context.ts";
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
  private readonly endpoint: Endpoint;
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
    this.endpoint = endpoint;
    this.activity = new Activity(context.engine, context.machine.cores, advance);
    this.callLoop = spec.calls.length > 0 ? new CallLoop(context, spec, endpoints, calls, advance) : undefined;
    this.gpu = runner.instance.gpu < 0 ? undefined : context.machine.gpus[runner.instance.gpu];
  }

  input(payload: Payload): void {
    const { input } = this.runner.instance.phases;
    this.payload = payload;
    this.id = this.context.executions++;
    this.startAt = this.context.engine.now;
    if (input.isFree) this.endInput();
    else {
      const ms = input.drawMs(payload.size, this.model.times);
      this.restMs = input.deviceMs(ms, payload.size);
      this.stage = STAGING;
      this.activity.run(ms - this.restMs, input.cores);
    }
  }

  /** The host's part comes first: launching kernels, or a Python model's own code and calls. Then the device's. */
  infer(isCold: boolean): void {
    const { payload } = this;
    const { infer } = this.runner.instance.phases;
    const { spec } = this.endpoint;
    const ms = infer.drawMs(payload.size, this.model.times);
    this.inferStartAt = this.context.engine.now;
    this.inferMs = isCold ? ms + spec.coldMs : ms;
    this.deviceMs = infer.deviceMs(ms, payload.size);
    // Only on a shared stream does it matter to others that kernels run while the rest are being launched.
    this.launchMs = this.gpu?.stream === undefined ? 0 : Math.min(ms, spec.launchMs);
    const hostMs = this.inferMs - Math.max(this.deviceMs, this.launchMs);
    this.stage = HOST;
    if (this.callLoop !== undefined) this.callLoop.start(payload, hostMs);
    else if (this.gpu?.streams !== undefined && this.deviceMs > 0) this.overlap(this.gpu, this.gpu.streams, hostMs);
    else if (hostMs > 0 || this.deviceMs === 0) this.activity.run(hostMs, infer.cores);
    else this.launch();
  }

  output(): void {
    const { output } = this.runner.instance.phases;
    if (output.isFree) this.endOutput();
    else {
      const ms = output.drawMs(this.payload.size, this.model.times);
      const deviceMs = output.deviceMs(ms, this.payload.size);
      this.restMs = ms - deviceMs;
      this.stage = DOWNLOAD;
      if (deviceMs > 0 && this.gpu !== undefined) this.gpu.download.use(this.activity.timer, deviceMs);
      else this.scatter();
    }
  }

  private advance(): void {
    const { stage } = this;
    if (stage === HOST) this.launch();
    else if (stage === RESPONSE) this.respond();
    else if (stage === KERNELS) this.endPart();
    else if (stage === STAGING) this.upload();
    else if (stage === SCATTER) this.endOutput();
    else if (stage === UPLOAD) this.endInput();
    else if (stage === DOWNLOAD) this.scatter();
    else this.endLaunch();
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
    this.inputEndAt = this.context.engine.now;
    this.runner.inputDone(this);
  }

  private launch(): void {
    const { gpu } = this;
    this.deviceStartAt = this.context.engine.now;
    this.stage = KERNELS;
    if (gpu === undefined || (this.deviceMs === 0 && this.launchMs === 0)) this.endInfer();
    else if (this.launchMs === 0) gpu.compute.use(this.activity.timer, gpu.kernelsMs(this.deviceMs));
    else {
      this.stage = LAUNCH;
      this.launchRate = gpu.kernelsMs(this.deviceMs) / this.launchMs;
      gpu.stream?.beginLaunch(this.launchRate);
      this.activity.run(this.launchMs, this.runner.instance.phases.infer.cores);
    }
  }

  /** On a stream of its own, its kernels fill their share of the device for the whole phase, while the host launches. */
  private overlap(gpu: Gpu, streams: SharedPool, hostMs: number): void {
    const { cores } = this.runner.instance.phases.infer;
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
    stream?.use(
      this.activity.timer,
      this.launchRate * (this.launchMs - (this.context.engine.now - this.deviceStartAt)),
    );
  }

  private scatter(): void {
    this.stage = SCATTER;
    this.activity.run(this.restMs, this.runner.instance.phases.output.cores);
  }

  private endPart(): void {
    if (this.unfinished > 1) this.unfinished--;
    else this.endInfer();
  }

  private endInfer(): void {
    this.inferEndAt = this.context.engine.now;
    this.runner.inferDone(this);
  }

  private endOutput(): void {
    this.count();
    this.stage = RESPONSE;
    this.runner.outputDone(this);
    if (this.endpoint.spec.responseMs > 0) this.handOver(0.5);
    else this.respond();
  }

  /**
   * Responses leave one at a time, and what each sets off happens before the next even if they take no time. An idle
   * instance downstream therefore starts on the first before the others arrive, as it does in Triton. Each leaves in
   * the middle of its time, since the backend then still reports and releases it. Under the rate limiter, the next step
   * races that for the resource.
   */
  private respond(): void {
    const { payload, record, context } = this;
    const { responseMs } = this.endpoint.spec;
    for (let request = payload.first; request !== undefined; request = payload.first) {
      payload.first = request.next;
      request.execution = this.id;
      if (request.holder !== undefined) this.holders.push(request.holder);
      request.holder = undefined;
      this.endpoint.answer(request);
      if (responseMs > 0 || (payload.first !== undefined && !context.engine.isQuiet)) {
        this.handOver(payload.first === undefined ? 0.5 : 1);
        return;
      }
    }
    if (record !== undefined) context.observer?.execution?.({ ...record, endMs: context.engine.now });
    context.spares.keepPayload(payload);
    this.runner.responsesDone(this);
    // The thread has taken its next payload by the time that a batcher sees these sequences' next requests.
    while (this.holders.length > 0) this.holders.shift()?.released();
  }

  private handOver(responses: number): void {
    const { context } = this;
    this.activity.run(responses * context.overheadMs(this.endpoint.spec.responseMs), context.overheads.cores);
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
    if (this.gpu !== undefined)
      counters.gpuWaitMs += requests * (this.inferEndAt - this.deviceStartAt - Math.max(this.deviceMs, this.launchMs));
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
