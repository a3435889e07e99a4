/** The least work that an average request asks of each resource, with the best batches that the schedulers allow. */
import type { Deployment, InstanceSpec, ModelSpec, StepSpec, ThreadsSpec } from "../deployment/mod.ts";
import { threadGroups } from "../server/mod.ts";
import { callFlow, entryFlows, type Flow } from "./flows.ts";

type BatchMs = (n: number) => number;

/** The least mean time of executions whose sizes vary around a mean: the lowest chord of the curve over that mean. */
function leastAtMean({ bends, maxBatch }: ModelSpec, mean: number, batchMs: BatchMs): number {
  const sizes = [1, ...bends.flatMap((size) => [size, size + 1]).filter((size) => size < maxBatch), maxBatch];
  const points = sizes.map((size) => ({ size, ms: batchMs(size) }));
  let least = batchMs(mean);
  for (const low of points.filter(({ size }) => size < mean)) {
    // Rows that are cut up may make more and smaller requests than a flow counts.
    least = Math.min(least, (low.ms * mean) / low.size);
    for (const high of points.filter(({ size }) => size > mean)) {
      least = Math.min(least, low.ms + ((high.ms - low.ms) * (mean - low.size)) / (high.size - low.size));
    }
  }
  return least;
}

/** The least time for an item, over the batches that the scheduler can form from the flow's requests. */
function leastPerItem(spec: ModelSpec, flow: Flow, batchMs: BatchMs): number {
  const { batcher, sequences, maxBatch, bends } = spec;
  const mean = flow.items / flow.requests;
  if (!batcher && !sequences) return (flow.size ? batchMs(flow.size) : leastAtMean(spec, mean, batchMs)) / mean;
  // With no delay, a batcher closes a batch of single items at its largest preferred size.
  const preferred = flow.size === 1 && batcher?.delayMs === 0 ? batcher.preferred.at(-1) : undefined;
  const size = flow.size || 1;
  const most = Math.max(1, Math.floor(Math.min(preferred ?? maxBatch, sequences?.slotsPerInstance ?? maxBatch) / size));
  const perItem = (count: number) => (count >= 1 && count <= most ? batchMs(count * size) / (count * size) : Infinity);
  let least = perItem(most);
  for (let count = 1; count < most; count *= 2) least = Math.min(least, perItem(count));
  for (const bend of bends) least = Math.min(least, perItem(Math.floor(bend / size)), perItem(Math.ceil(bend / size)));
  return least;
}

/** The least that requests of a mean size can take in a model: alone, and with no delay. */
function leastLatencyMs(spec: ModelSpec, size: number, known: Map<string, number>): number {
  const n = Math.min(size, spec.maxBatch);
  const cached = known.get(`${spec.index} ${n}`);
  if (cached !== undefined) return cached;
  const ends = new Map<StepSpec, number>();
  const endMs = (step: StepSpec): number => {
    const end =
      ends.get(step) ?? Math.max(0, ...step.before.map(endMs)) + leastLatencyMs(step.model, step.rows ? 1 : n, known);
    ends.set(step, end);
    return end;
  };
  const ownMs = [...new Set(spec.instances.map(({ phases }) => phases))].map(({ input, infer, output }) =>
    leastAtMean(spec, n, (items) => input.meanMs(items) + infer.meanMs(items) + output.meanMs(items)),
  );
  const ms = (1 - spec.hitRate) * (spec.steps.length > 0 ? Math.max(...spec.steps.map(endMs)) : Math.min(...ownMs));
  known.set(`${spec.index} ${n}`, ms);
  return ms;
}

/** For each item: a caller's own work on its calls, and the least that its blocking calls can hold it. */
function callCosts(spec: ModelSpec, flow: Flow): { ownMs: number; heldMs: number } {
  const costs = { ownMs: 0, heldMs: 0 };
  for (const call of spec.calls) {
    const { requests, items, rows } = callFlow(call, flow);
    if (requests === 0) continue;
    costs.ownMs += (requests * call.callMs + rows * call.rowMs) / flow.items;
    if (!call.overlapped)
      costs.heldMs += (requests * leastLatencyMs(call.callee, items / requests, new Map())) / flow.items;
  }
  return costs;
}

/** What one model asks of its instances, the GPUs, the cores and the rate limiter, for an average request. */
export function modelDemand(spec: ModelSpec, flow: Flow, isLimited: boolean, observedHeldMs: number | undefined) {
  const { ownMs, heldMs } = callCosts(spec, flow);
  const least = (batchMs: BatchMs) => flow.items * leastPerItem(spec, flow, batchMs);
  const aroundMs = flow.requests * spec.responseMs + flow.items * (ownMs + (observedHeldMs ?? heldMs));
  const held = new Map<InstanceSpec["phases"], number>();
  const heldFor = ({ phases }: InstanceSpec): number => {
    const { input, infer, output } = phases;
    const release = spec.earlyRelease;
    const ms =
      held.get(phases) ??
      (release
        ? least((n) => infer.meanMs(n) + (release.ownCopyStream ? 0 : output.meanMs(n)))
        : aroundMs + least((n) => input.meanMs(n) + infer.meanMs(n) + output.meanMs(n)));
    held.set(phases, ms);
    return ms;
  };
  // TensorRT's instances on one GPU also share the thread that copies their inputs in.
  const perMs = threadGroups(spec, isLimited).reduce((sum, group) => {
    const streams = group.reduce((rate, { instance }) => rate + 1 / heldFor(instance), 0);
    const input = spec.earlyRelease && group[0]?.instance.phases.input;
    return sum + (input ? Math.min(streams, 1 / least((n) => input.meanMs(n))) : streams);
  }, 0);
  const kinds = [spec.instances.find(({ gpu }) => gpu < 0), spec.instances.find(({ gpu }) => gpu >= 0)].flatMap(
    (kind) => kind ?? [],
  );
  const cheapest = (batchMs: (instance: InstanceSpec, n: number) => number) =>
    Math.min(...kinds.map((instance) => least((n) => batchMs(instance, n))));
  const coreMs = cheapest(
    ({ phases: { input, infer, output }, deviceShare }, n) =>
      (input.meanMs(n) + output.meanMs(n)) * Math.min(1, spec.cores) +
      infer.meanMs(n) * (1 - deviceShare(n)) * spec.cores,
  );
  return {
    instancesMs: 1 / perMs,
    // TensorRT gives its resources back when the backend's call returns, which is before the batch ends.
    resourceMs: spec.earlyRelease ? 0 : Math.min(...kinds.map(heldFor)),
    gpuMs: cheapest(({ phases, deviceShare }, n) => phases.infer.meanMs(n) * deviceShare(n)),
    coreMs: coreMs + flow.items * ownMs * spec.cores,
  };
}

/** What the clients ask of the link, the front end's cores and their own threads, for an average request. */
export function clientDemand(deployment: Deployment, isClosed: boolean) {
  const { requestMs, replyMs, megabyteMs, cores, turnaroundMs } = deployment.overheads;
  const coreMs = isClosed && deployment.host.clientOnHost ? turnaroundMs : 0;
  const demand = { sentMb: 0, receivedMb: 0, coreMs, threads: new Map<ThreadsSpec, number>() };
  for (const { entry, flow } of entryFlows(deployment)) {
    for (const { work, call, requestMb, replyMb } of entry.steps) {
      const sent =
        call && entry.threads ? callFlow(call, flow) : { requests: call ? flow.requests : 0, rows: flow.items };
      const ownMs =
        flow.requests * (work?.meanMs(entry.size) ?? 0) +
        (call ? sent.requests * call.callMs + sent.rows * call.rowMs : 0);
      demand.sentMb += sent.rows * requestMb;
      demand.receivedMb += sent.rows * replyMb;
      demand.coreMs += cores * (sent.requests * (requestMs + replyMs) + sent.rows * (requestMb + replyMb) * megabyteMs);
      if (deployment.host.clientOnHost) demand.coreMs += ownMs;
      if (entry.threads) demand.threads.set(entry.threads, (demand.threads.get(entry.threads) ?? 0) + ownMs);
    }
  }
  return demand;
}
