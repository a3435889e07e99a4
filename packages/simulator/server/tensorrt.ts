/** The TensorRT backend's pipelining (tensorrt_backend's `instance_state.cc` and `DeviceBlockingArbitrator`). */
import type { EarlyRelease, InstanceSpec } from "../deployment/mod.ts";
import { Fifo, Timer } from "../engine/mod.ts";
import type { Executor } from "./backend_thread.ts";
import { type Backend, Execution, type Runner } from "./execution.ts";
import type { Payload } from "./payload.ts";

/** One instance: a CUDA stream that runs batches in order, and takes the next once this one's inputs are consumed. */
class Stream implements Runner {
  /** Batches that were issued and whose inputs are not yet consumed. */
  private unconsumed = 0;
  private unfinished = 0;
  private isComputing = false;
  private isReadingInputs = false;
  private readonly ready = new Fifo<Execution>();
  private readonly spare: Execution[] = [];
  private readonly consuming = new Timer(() => this.consumed());

  constructor(
    private readonly backend: Backend,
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
    if (this.unfinished++ === 0) this.backend.endpoint.busy.change(1);
    (this.spare.pop() ?? new Execution(this.backend, this)).input(payload);
  }

  inputDone(execution: Execution): void {
    this.ready.push(execution);
    if (!this.isComputing) this.computeNext();
    this.rotation.issued();
  }

  inferDone(execution: Execution): void {
    this.backend.world.engine.cancel(this.consuming);
    if (this.isReadingInputs) this.consumed();
    if (this.release.ownCopyStream) this.computeNext();
    execution.output();
  }

  outputDone(): void {
    if (!this.release.ownCopyStream) this.computeNext();
  }

  responsesDone(execution: Execution): void {
    this.spare.push(execution);
    if (--this.unfinished === 0) this.backend.endpoint.busy.change(-1);
  }

  private computeNext(): void {
    const execution = this.ready.shift();
    this.isComputing = execution !== undefined;
    if (execution === undefined) return;
    const share = this.release.inputsConsumed(execution.payload.size);
    execution.infer();
    this.isReadingInputs = true;
    if (share < 1) this.backend.world.engine.after(this.consuming, share * execution.inferMs);
  }

  private consumed(): void {
    this.isReadingInputs = false;
    this.unconsumed--;
    this.rotation.proceed();
  }
}

/**
 * The instances of one model on one GPU, which share a backend thread. It uses them in strict rotation: having copied
 * a batch in, it waits for the next instance to accept input, even if another is free.
 */
export class TensorRtRotation implements Executor {
  private readonly streams: Stream[];
  private turn = 0;
  private isWaiting = false;
  private readonly returning: Timer;

  constructor(
    private readonly backend: Backend,
    release: EarlyRelease,
    instances: { instance: InstanceSpec; index: number }[],
    returned: () => void,
  ) {
    this.streams = instances.map(({ instance, index }) => new Stream(backend, release, instance, index, this));
    this.returning = new Timer(returned);
  }

  execute(payload: Payload): void {
    const stream = this.streams[this.turn];
    this.turn = (this.turn + 1) % this.streams.length;
    stream?.issue(payload);
  }

  issued(): void {
    this.isWaiting = true;
    this.proceed();
  }

  proceed(): void {
    if (!this.isWaiting || !this.streams[this.turn]?.canAccept) return;
    this.isWaiting = false;
    this.backend.world.engine.after(this.returning, 0);
  }
}
