/** The least work that an average request asks of each resource, with the best batches that the schedulers allow. */
import type { Deployment, InstanceSpec, ModelSpec, StepSpec, ThreadsSpec } from "../deployment/deployment.ts";
import { threadGroups } from "../server/instance_pool.ts";
import { callFlow, entryFlows, type Flow } from "./flows.ts";

/** The least time for an item, over the batches that the scheduler can form from requests of the flow's size. */
function leastPerItem({ batcher, sequences, maxBatch }: ModelSpec, flow: Flow, batchMs: (n: number) => number): number {
  const size = flow.items / flow.requests;
  // With no delay, a batcher closes a batch of single items at its largest preferred size.
  const preferred = size === 1 && batcher?.delayMs === 0 ? batcher.preferred.at(-1) : undefined;
  const largest =
    batcher || sequences ? Math.min(preferred ?? maxBatch, sequences?.slotsPerInstance ?? maxBatch) : size;
  const most = Math.max(1, Number.isInteger(size) ? Math.floor(largest / size) : largest / size);
  let least = batchMs(most * size) / (most * size);
  for (let count = 1; count < most; count = count < 16 ? count + 1 : 2 * count) {
    least = Math.min(least, batchMs(count * size) / (count * size));
  }
  return least;
}

/** The least that a request of some size can take in a model: alone, and with no delay. */
function leastLatencyMs(spec: ModelSpec, size: number, known: Map<ModelSpec, number>): number {
  const cached = known.get(spec);
  if (cached !== undefined) return cached;
  const n = Math.min(size, spec.maxBatch);
  const ends = new Map<StepSpec, number>();
  const endMs = (step: StepSpec): number => {
    const end = ends.get(step) ?? Math.max(0, ...step.before.map(endMs)) + leastLatencyMs(step.model, n, known);
    ends.set(step, end);
    return end;
  };
  const ownMs = spec.instances.map(
    ({ phases }) => phases.input.meanMs(n) + phases.infer.meanMs(n) + phases.output.meanMs(n),
  );
  const ms = (1 - spec.hitRate) * (spec.steps.length > 0 ? Math.max(...spec.steps.map(endMs)) : Math.min(...ownMs));
  known.set(spec, ms);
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
  const least = (batchMs: (n: number) => number) => flow.items * leastPerItem(spec, flow, batchMs);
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
