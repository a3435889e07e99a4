/** Calls from Python models to other models (BLS). */
import { quoted } from "../../format.ts";
import type { Rows } from "../../profile/mod.ts";
import type { Model } from "../../repository/mod.ts";
import { didYouMean, type Finding, finder } from "../finding.ts";
import { cycleThrough, reachable, stepNames, wayText } from "../graph.ts";
import type { Deployment } from "./deployment.ts";

/** Rule `bls-graph`. Calls that the profile declares replace those that the code suggests. */
export function* callGraph(model: Model, deployment: Deployment): Generator<Finding> {
  const { models } = deployment.repository;
  const report = finder("warning", "bls-graph");
  const callees = deployment.calleesOf(model);
  const siteOf = (name: string | undefined) => {
    const call = model.python.calls.find(({ targets }) =>
      name === undefined ? targets.length === 0 : targets.includes(name),
    );
    return call && { file: call.file, line: call.line, column: 1 };
  };
  for (const name of new Set(callees)) {
    if (!models.has(name))
      yield report(
        siteOf(name) ?? [],
        `The model calls ${quoted(name)}, which is not in the repository`,
        didYouMean(name, [...models.keys()], "Add it, or also name the repository that holds it"),
      );
  }
  const unknown = deployment.costOf(model)?.calls ? undefined : siteOf(undefined);
  if (unknown)
    yield finder("note", "bls-graph")(
      unknown,
      "Cannot tell from the text which model this request goes to",
      "Declare it under this model's calls in the profile, or predictions leave it out",
    );
  if (callees.length === 0) return;
  const next = (other: Model) => [...stepNames(other), ...deployment.calleesOf(other)];
  const edges = new Map(reachable(deployment.repository, model, next).map((other) => [other.name, next(other)]));
  const cycle = cycleThrough(model.name, (name) => edges.get(name) ?? []);
  if (cycle)
    yield report(
      siteOf(cycle[1]) ?? [],
      `The calls go in a circle: ${wayText(cycle)}`,
      "Break it: a blocking call deadlocks once no instance is free",
    );
}

/** The fewest and the most rows that are likely. For a Poisson count that is within three standard deviations. */
function rangeOf(rows: Rows): [least: number, most: number] {
  if (typeof rows === "number") return [Math.floor(rows), Math.ceil(rows)];
  if ("poisson" in rows)
    return [
      Math.max(0, Math.floor(rows.poisson - 3 * Math.sqrt(rows.poisson))),
      Math.ceil(rows.poisson + 3 * Math.sqrt(rows.poisson)),
    ];
  const counts = Object.entries(rows.weights).flatMap(([count, weight]) => (weight > 0 ? Number(count) : []));
  return [Math.min(...counts), Math.max(...counts)];
}

/** Rule `fanout-over-batch`, for the rows that the profile gives to calls and steps. */
export function* fanOut(model: Model, deployment: Deployment): Generator<Finding> {
  const { calls = [], stepRows = {} } = deployment.costOf(model) ?? {};
  for (const [name, rows] of [
    ...calls.map(({ model: callee, rows = 1 }) => [callee, rows] as const),
    ...Object.entries(stepRows),
  ]) {
    const limit = deployment.repository.models.get(name)?.config.max_batch_size ?? 0;
    const [least, most] = rangeOf(rows);
    if (limit > 0 && most > limit) {
      const message = `One item can give ${most} rows for ${quoted(name)}, which takes ${limit}: Triton never splits a request`;
      yield finder("warning", "fanout-over-batch")(
        [],
        message,
        `Send chunks of at most ${limit}, or raise that model's max_batch_size`,
      );
    }
    if (limit > 0 && least === 0) {
      yield finder("note", "fanout-over-batch")(
        [],
        `An item can give no rows for ${quoted(name)}, and an empty batch is not a legal request`,
        "Skip the call when there are none",
      );
    }
  }
}
