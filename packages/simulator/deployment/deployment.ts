/** A repository, a profile and a scenario, compiled into what the event loop reads: numbers and direct references. */
import type { Host, Model, Overheads } from "@tritonsim/core";
import type { PhaseTime, RowCount } from "./costs.ts";

/** The three phases of an execution. */
export interface Phases {
  input: PhaseTime;
  infer: PhaseTime;
  output: PhaseTime;
}

/** A pool of one rate-limiter resource, on one device or server-wide. */
export interface LimiterPool {
  index: number;
  name: string;
  capacity: number;
}

/** One instance of a model. */
export interface InstanceSpec {
  /** Its GPU, or -1. */
  gpu: number;
  phases: Phases;
  /** The part of the infer phase of n items that occupies the GPU. */
  deviceShare: (n: number) => number;
  /** The rate limiter's weight: 2 gets half the turns of 1. */
  priority: number;
  needs: { pool: LimiterPool; count: number }[];
}

/** What one priority level does with requests that wait. Zero means no limit. */
export interface PolicySpec {
  maxRequests: number;
  timeoutMs: number;
  allowsOverride: boolean;
  rejects: boolean;
}

/** A dynamic batcher, which the oldest-first sequence strategy also uses. */
export interface BatcherSpec {
  maxBatch: number;
  /** Rising. */
  preferred: number[];
  delayMs: number;
  /** Whether batches are built before an instance is free. Priorities and any queue policy turn that off. */
  prefetches: boolean;
  levels: number;
  defaultLevel: number;
  defaultPolicy: PolicySpec;
  policies: Map<number, PolicySpec>;
}

/** A sequence batcher. With a {@link BatcherSpec} beside it the strategy is oldest-first; otherwise it is direct. */
export interface SequenceSpec {
  slotsPerInstance: number;
  idleMs: number;
  /** Direct only: how long to wait for `minReady` slots to hold a request. */
  delayMs: number;
  minReady: number;
}

/** A call by a Python model or a client. */
export interface CallSpec {
  callee: ModelSpec;
  rate: number;
  rows: RowCount;
  overlapped: boolean;
  callMs: number;
  rowMs: number;
}

/** One step of an ensemble. */
export interface StepSpec {
  index: number;
  model: ModelSpec;
  /** Absent where the step's request has the size of the ensemble's. */
  rows: RowCount | undefined;
  /** The steps that write its inputs, and those that read its outputs. */
  before: StepSpec[];
  after: StepSpec[];
}

/** How a TensorRT instance takes its next batch before it has finished the last. */
export interface EarlyRelease {
  /** The share of the infer phase of n items after which the inputs are consumed. */
  inputsConsumed: (n: number) => number;
  /** Batches that may be issued and not yet consumed. */
  batchesAhead: number;
  /** Whether outputs are copied while the next batch computes. */
  ownCopyStream: boolean;
}

/** One loaded version of a model. */
export interface ModelSpec {
  /** Its place in {@link Deployment.models}. */
  index: number;
  /** The model's name, followed by `:version` for any but the latest. */
  name: string;
  model: Model;
  /** The most items in an execution: 1 for a model without a batch dimension. */
  maxBatch: number;
  /** The most rows in a request. A model without a batch dimension takes any number, as one item. */
  maxRows: number;
  /** Whether requests need equal shapes to share a batch. */
  checksShapes: boolean;
  instances: InstanceSpec[];
  /** The batch sizes at which its costs bend. */
  bends: number[];
  batcher: BatcherSpec | undefined;
  sequences: SequenceSpec | undefined;
  /** Empty unless it is an ensemble. */
  steps: StepSpec[];
  calls: CallSpec[];
  beforeCalls: number;
  cores: number;
  responseMs: number;
  earlyRelease: EarlyRelease | undefined;
  hitRate: number;
  hitMs: number;
}

/** One step of what a client does for a request: work of its own, or a call to the server. */
export interface ClientStep {
  work: PhaseTime | undefined;
  call: CallSpec | undefined;
  /** For one row, in megabytes that travel over the link. */
  requestMb: number;
  replyMb: number;
}

/** A client pipeline's threads. */
export interface ThreadsSpec {
  name: string;
  count: number;
}

/** One kind of request. A plain request is a single step: the call to its model. */
export interface EntrySpec {
  index: number;
  name: string;
  weight: number;
  size: number;
  priority: number;
  timeoutMs: number;
  /** Equal for equal shapes. {@link VARYING_SHAPE} is equal to none. */
  shape: number;
  steps: ClientStep[];
  /** Absent for a plain request. */
  threads: ThreadsSpec | undefined;
}

/** The shape of inputs that never match. It is not equal even to itself. */
export const VARYING_SHAPE = Number.NaN;

/** A scripted request. */
export interface ArrivalSpec {
  atMs: number;
  entry: EntrySpec;
  sequenceId: string | undefined;
}

/** All that is fixed while the load changes. */
export interface Deployment {
  /** Callees come before their callers. */
  models: ModelSpec[];
  entries: EntrySpec[];
  /** In the order in which they were given. */
  arrivals: ArrivalSpec[];
  host: Host & { gpus: number };
  overheads: Required<Omit<Overheads, "origin">>;
  /** Absent when the rate limiter is off. */
  limiterPools: LimiterPool[] | undefined;
  warnings: string[];
}
