/** How long requests wait, and how many may. */

import { highest } from "../../collections.ts";
import type { FieldPath } from "../../config/mod.ts";
import { formatNumber, quoted } from "../../format.ts";
import type { Model } from "../../repository/mod.ts";
import { type Finding, finder } from "../finding.ts";
import { MAX_REACHED, stepsInOrder } from "../graph.ts";
import { queuePolicies } from "../refusals/mod.ts";
import type { Advice, Deployment } from "./deployment.ts";

/** With no SLO given, delays that add up to more than this are reported. */
const LONG_DELAY_MS = 100;

interface Delay {
  model: Model;
  at: FieldPath;
  ms: number;
}

/** The delays along one way through a pipeline: their sum, and the longest of them. */
interface Way {
  ms: number;
  worst?: Delay | undefined;
}

/** The delay that a lone request of one item waits out in a model's batcher. */
function ownDelay(model: Model): Way {
  const { dynamic_batching: dynamic, sequence_batching: sequence, max_batch_size: most } = model.config;
  const batcher = dynamic ?? sequence?.oldest ?? sequence?.direct;
  if (!batcher || most <= 1) return { ms: 0 };
  const waits =
    "preferred_batch_size" in batcher
      ? !batcher.preferred_batch_size.includes(1)
      : batcher.minimum_slot_utilization > 1 / most;
  const block = dynamic ? ["dynamic_batching"] : ["sequence_batching", sequence?.oldest ? "oldest" : "direct"];
  const ms = waits ? batcher.max_queue_delay_microseconds / 1000 : 0;
  return { ms, worst: { model, at: [...block, "max_queue_delay_microseconds"], ms } };
}

function longest(ways: (Way | undefined)[]): Way {
  return highest(ways, (way) => way?.ms ?? 0) ?? { ms: 0 };
}

function joined(a: Way, b: Way): Way {
  return { ms: a.ms + b.ms, worst: highest([a.worst, b.worst], (delay) => delay?.ms ?? 0) };
}

function longestWay(model: Model | undefined, deployment: Deployment, known: Map<Model, Way>, depth = 0): Way {
  if (!model?.understood || depth > MAX_REACHED) return { ms: 0 };
  const found = known.get(model);
  if (found) return found;
  // This stands in while the model is being worked out, so that a cycle ends.
  known.set(model, { ms: 0 });
  const through = (name: string) => longestWay(deployment.repository.models.get(name), deployment, known, depth + 1);
  const toTensor = new Map<string, Way>();
  for (const { step } of stepsInOrder(model.config)) {
    const way = joined(
      longest(Array.from(step.input_map.values(), (tensor) => toTensor.get(tensor))),
      through(step.model_name),
    );
    for (const tensor of step.output_map.values()) toTensor.set(tensor, way);
  }
  const way = joined(ownDelay(model), longest([...toTensor.values(), ...deployment.calleesOf(model).map(through)]));
  known.set(model, way);
  return way;
}

/** Rule `queue-delay-budget`, reported at the longest delay on the longest way. */
export function* delayBudget(deployment: Deployment): Generator<Advice> {
  const { sloMs } = deployment.options;
  const known = new Map<Model, Way>();
  const reported = new Set<Model>();
  for (const entry of deployment.entries) {
    const { ms, worst } = longestWay(entry, deployment, known);
    if (!worst || ms <= (sloMs === undefined ? LONG_DELAY_MS : sloMs / 4) || reported.has(worst.model)) continue;
    reported.add(worst.model);
    const share = ms > worst.ms ? `, ${formatNumber(worst.ms)} ms of it here` : "";
    const budget = sloMs === undefined ? "" : `: more than a quarter of the ${sloMs} ms allowed`;
    const message = `At low load a request to ${quoted(entry.name)} waits ${formatNumber(ms)} ms for batches to fill${share}${budget}`;
    yield [
      worst.model,
      finder("warning", "queue-delay-budget")(
        worst.at,
        message,
        "Shorten the delay, and keep one only where batching pays",
      ),
    ];
  }
}

function isBounded({ config: { dynamic_batching: batcher } }: Model): boolean {
  const policies = batcher ? queuePolicies(batcher) : [];
  return policies.some(
    ({ policy }) =>
      policy.max_queue_size > 0 || (policy.default_timeout_microseconds > 0 && policy.timeout_action === "REJECT"),
  );
}

/** Rule `unbounded-queue`. Only an open load can outrun the server, so it needs a rate. */
export function* unboundedQueue(deployment: Deployment): Generator<Advice> {
  const reported = new Set<Model>();
  for (const entry of deployment.rate ? deployment.entries : []) {
    const stages = deployment.stagesOf(entry);
    const slowest = deployment.slowest(stages);
    const [first] = stages;
    if (!first || first.config.sequence_batching || reported.has(first)) continue;
    if (stages.slice(0, slowest && stages.indexOf(slowest) + 1).some(isBounded)) continue;
    reported.add(first);
    const where = slowest && stages.length > 1 ? `up to its slowest stage, ${quoted(slowest.name)}` : "anywhere";
    const message = `Requests to ${quoted(entry.name)} meet no queue limit or timeout ${where}, so under overload they grow stale and memory grows`;
    yield [
      first,
      finder("note", "unbounded-queue")(
        ["dynamic_batching"],
        message,
        "Bound it at the entrance: dynamic_batching { default_queue_policy { max_queue_size: N } }",
      ),
    ];
  }
}

/** Rule `queue-policy-stall`: the settings with which Triton's `PriorityQueue` stops building batches ahead. */
export function* policyStall({ config: { dynamic_batching: batcher } }: Model): Generator<Finding> {
  const policy = batcher?.default_queue_policy;
  const limited =
    policy && (policy.max_queue_size > 0 || policy.default_timeout_microseconds > 0 || policy.allow_timeout_override);
  const field = batcher?.priority_levels ? "priority_levels" : limited && "default_queue_policy";
  if (!field) return;
  const message = `With ${field}, Triton stops building batches ahead, and under sparse traffic a request can stall for 500 ms`;
  yield finder("note", "queue-policy-stall")(["dynamic_batching", field], message, "Measure p99.9 at low load");
}
