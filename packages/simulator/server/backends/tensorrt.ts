/** The TensorRT backend's pipelining (tensorrt_backend's `instance_state.cc` and `DeviceBlockingArbitrator`). */
import type { ModelConfig } from "@tritonsim/core";
import { Fifo, Timer } from "../../engine/mod.ts";
import type { Payload } from "../payload.ts";
import type { InstanceSpec } from "../spec.ts";
import type { BackendKind, Executor, PlacedInstance, RunningModel } from "./backend.ts";
import { Execution, type Runner } from "./execution.ts";

/** How far into the infer phase the inputs are consumed, unless a cost says. */
const INPUTS_CONSUMED = 0.25;

/** How a TensorRT instance takes its next batch before it has finished the last. */
interface EarlyRelease {
  /** The share of the infer phase of n items after which the inputs are consumed. */
  inputsConsumed: (n: number) => number;
  /** Batches that may be issued and not yet consumed. */
  batchesAhead: number;
  /** Whether outputs are copied while the next batch computes. */
  ownCopyStream: boolean;
}

/** One instance: a CUDA stream that runs batches in order, and takes the next once this one's inputs are consumed. */
class Stream implements Runner {
  /** Batches that were issued and whose inputs are not yet consumed. */
  private unconsumed = 0;
  private uploading = 0;
  private unfinished = 0;
  private isComputing = false;
  private isReadingInputs = false;
  private readonly ready = new Fifo<Execution>();
  private readonly spare: Execution[] = [];
  private readonly consuming = new Timer(() => this.consumed());

  constructor(
    private readonly model: RunningModel,
    private readonly release: EarlyRelease,
    readonly instance: InstanceSpec,
    readonly index: number,
    private readonly rotation: TensorRtRotation,
  ) {}

  get canAccept(): boolean {
    return this.unconsumed < this.release.batchesAhead;
  }

  issue(payload: Payload): void {
    this.unconsumed++;
    if (this.unfinished++ === 0) this.model.endpoint.busy.change(1);
    (this.spare.pop() ?? new Execution(this.model, this)).input(payload);
  }

  staged(): void {
    this.uploading++;
    this.rotation.staged();
  }

  inputDone(execution: Execution): void {
    this.ready.push(execution);
    if (!this.isComputing) this.computeNext();
    if (this.uploading > 0) this.uploading--;
    else this.rotation.staged();
  }

  inferDone(execution: Execution): void {
    this.model.context.engine.cancel(this.consuming);
    if (this.isReadingInputs) this.consumed();
    if (this.release.ownCopyStream) this.computeNext();
    execution.output();
  }

  outputDone(): void {
    if (!this.release.ownCopyStream) this.computeNext();
  }

  responsesDone(execution: Execution): void {
    this.spare.push(execution);
    if (--this.unfinished === 0) this.model.endpoint.busy.change(-1);
  }

  private computeNext(): void {
    const execution = this.ready.shift();
    this.isComputing = execution !== undefined;
    if (execution === undefined) return;
    const share = this.release.inputsConsumed(execution.payload.size);
    execution.infer(false);
    this.isReadingInputs = true;
    if (share < 1) this.model.context.engine.after(this.consuming, share * execution.inferMs);
  }

  private consumed(): void {
    this.isReadingInputs = false;
    this.unconsumed--;
    this.rotation.proceed();
  }
}

/**
 * The instances of one model on one GPU, which share a backend thread. It uses them in strict rotation: having issued
 * a batch, it waits for the next instance to accept input, even if another is free.
 */
class TensorRtRotation implements Executor {
  private readonly streams: Stream[];
  private turn = 0;
  private isWaiting = false;
  private readonly launching = new Timer(() => this.issued());
  private readonly returning: Timer;

  constructor(
    private readonly model: RunningModel,
    release: EarlyRelease,
    instances: PlacedInstance[],
    returned: () => void,
  ) {
    this.streams = instances.map(({ instance, index }) => new Stream(model, release, instance, index, this));
    this.returning = new Timer(returned);
  }

  execute(payload: Payload): void {
    const stream = this.streams[this.turn];
    this.turn = (this.turn + 1) % this.streams.length;
    stream?.issue(payload);
  }

  /** The thread does not wait for the copy to the GPU: it queues that and the kernels behind it. */
  staged(): void {
    const { launchMs } = this.model.endpoint.spec;
    if (launchMs > 0) this.model.context.engine.after(this.launching, launchMs);
    else this.issued();
  }

  private issued(): void {
    this.isWaiting = true;
    this.proceed();
  }

  proceed(): void {
    if (!this.isWaiting || !this.streams[this.turn]?.canAccept) return;
    this.isWaiting = false;
    this.model.context.engine.after(this.returning, 0);
  }
}

/** The batch sizes for which the TensorRT backend captures a CUDA graph (its `InitializeGraphSpecs`). */
function graphSizes(config: ModelConfig): Set<number> {
  const cuda = config.optimization?.cuda;
  if (!cuda?.graphs) return new Set();
  if (cuda.graph_spec.length > 0) return new Set(cuda.graph_spec.map((spec) => Math.max(1, spec.batch_size)));
  const sizes = (config.dynamic_batching ?? config.sequence_batching?.oldest)?.preferred_batch_size;
  return new Set([1, config.max_batch_size, ...(sizes ?? [2, 3, 4, 6, 8, 12, 16])]);
}

export const tensorRt: BackendKind = ({ backend, config }, cost) => {
  if (backend !== "tensorrt" || cost.calls?.length) return undefined;
  const graphs = graphSizes(config);
  const consumed = cost.inputsConsumed ?? INPUTS_CONSUMED;
  const release: EarlyRelease = {
    // After a graph launch, the inputs count as consumed only when the whole graph ends.
    inputsConsumed: (n) => (graphs.size > 0 && graphs.has(n) ? 1 : consumed),
    batchesAhead: config.optimization?.eager_batching ? 3 : 1,
    ownCopyStream: config.optimization?.cuda?.output_copy_stream ?? false,
  };
  return {
    isDeviceBlocking: !config.sequence_batching,
    isBlocking: false,
    threadMs: ({ input }, n) => input.meanMs(n) - input.meanDeviceMs(n) + (cost.launchMs ?? 0),
    instanceMs: ({ infer, output }, n) => infer.meanMs(n) + (release.ownCopyStream ? 0 : output.meanMs(n)),
    createExecutor: (model, instances, returned) => new TensorRtRotation(model, release, instances, returned),
  };
};
