/** Sums over the executions of one batch size. */
export class BatchTotals {
  executions = 0;
  inputMs = 0;
  inferMs = 0;
  outputMs = 0;
}

/** Sums for one model, kept as Triton keeps its statistics: a request is charged the phases of its whole batch. */
export class Counters {
  requests = 0;
  failures = 0;
  cacheHits = 0;
  serverMs = 0;
  executions = 0;
  /** The requests and items that those executions served. The times below are summed over these requests. */
  executedRequests = 0;
  items = 0;
  queueMs = 0;
  inputMs = 0;
  inferMs = 0;
  outputMs = 0;
  /** The parts of `inferMs` spent waiting for the GPU, and for calls. */
  gpuWaitMs = 0;
  callWaitMs = 0;
  /** The time for which calls held an instance, counted once for each execution. */
  heldByCallsMs = 0;
  /** By batch size, with holes. */
  readonly batches: (BatchTotals | undefined)[] = [];
}
