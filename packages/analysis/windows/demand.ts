/** The traffic that monitoring saw, as a demand to simulate or to plan for. */
import {
  type ClientLoad,
  type Costs,
  clamp,
  countIn,
  type DemandCurve,
  InputError,
  median,
  pool,
  type Repository,
  type Run,
  serversOf,
  spanOf,
  sumOf,
  type Window,
} from "@tritonsim/core";
import { rowsOf } from "./batches.ts";
import { requestsOf } from "./clients.ts";
import type { Entry } from "./entries.ts";
import { monitoringOf, servedOf } from "./served.ts";

/** A simulation adds chance of its own, so a point is long enough for this many requests, unless that is longer than this. */
const POINT = { requests: 400, seconds: 300 };
const MAX_POINTS = 2000;

/** The requests that all servers got together. */
export interface ObservedDemand {
  curve: DemandCurve;
  /** The kinds of request, in their shares of the whole time. */
  requests: Pick<ClientLoad, "model" | "batchSize" | "mix">;
  warnings: string[];
}

/** Requests that failed were demand too. */
function askedIn(window: Window, { model, share }: Entry): number {
  return share * (countIn(window, model, "requests") + countIn(window, model, "failures"));
}

/** The rate over the part of each step that some window covers. A step in a gap has no point. */
function curveOf(windows: readonly Window[], entries: readonly Entry[]): DemandCurve {
  const { fromSeconds, toSeconds } = spanOf(windows);
  const counts = windows.map((window) => sumOf(entries, (entry) => askedIn(window, entry)));
  const length = toSeconds - fromSeconds;
  const steady = Math.min(POINT.seconds, (POINT.requests * length) / sumOf(counts, (count) => count));
  const count = clamp(
    Math.round(length / Math.max(steady, median(windows.map(({ seconds }) => seconds)) ?? 0)),
    1,
    MAX_POINTS,
  );
  const step = length / count;
  const steps = Array.from({ length: count }, () => ({ requests: 0, covered: 0, coveredTo: 0 }));
  for (const [index, { startSeconds, seconds }] of windows.entries()) {
    const start = startSeconds - fromSeconds;
    for (let at = Math.floor(start / step); at * step < start + seconds; at++) {
      const [own, from, to] = [steps[at], Math.max(start, at * step), Math.min(start + seconds, (at + 1) * step)];
      if (!own) continue;
      own.requests += ((counts[index] ?? 0) * (to - from)) / seconds;
      own.covered += Math.max(0, to - Math.max(from, own.coveredTo));
      own.coveredTo = Math.max(own.coveredTo, to);
    }
  }
  const points = steps.flatMap(({ requests, covered }, at) =>
    covered > step / 100
      ? { seconds: fromSeconds + (at + 0.5) * step, requestRate: Number((requests / covered).toPrecision(4)) }
      : [],
  );
  return [{ ...points[0], seconds: fromSeconds }, ...points, { ...points.at(-1), seconds: toSeconds }];
}

/** The demand in a run's monitoring: that of `model`, or else of every entry model that `costs` can simulate. */
export function observedDemand(run: Run, repository: Repository, costs: Costs, model?: string): ObservedDemand {
  const { windows } = monitoringOf(run);
  const totals = pool(windows).models;
  const { served, leftOut } = servedOf(run, totals, repository, { model, costs });
  const entries =
    model === undefined ? served.entries : [served.entries.find((one) => one.model === model) ?? { model, share: 1 }];
  const kinds = entries.map((entry) => {
    const largest = Math.max(1, repository.models.get(entry.model)?.config.max_batch_size ?? 1);
    const kind = requestsOf(entry.model, Math.min(largest, rowsOf(totals.get(entry.model) ?? {})));
    return { kind, weight: sumOf(windows, (window) => askedIn(window, entry)) };
  });
  const [first, second] = kinds;
  if (!first) {
    const reason = `Cannot take a demand from it: ${leftOut[0]?.reason ?? "no model answered a request"}`;
    throw new InputError(reason, "Pass a time with traffic, and the repository and profile of its models", {
      file: run.name,
    });
  }
  const mix = kinds.flatMap(({ kind: { mix: sizes = [{}], ...kind }, weight }) =>
    sizes.map((size) => ({ ...kind, ...size, weight: weight * (size.weight ?? 1) })),
  );
  const servers = new Set(serversOf(windows).map(({ name }) => name)).size;
  const warnings = [
    ...(model === undefined ? leftOut : []).map((one) => `The requests to "${one.model}" are left out: ${one.reason}`),
    ...(second ? [`The ${kinds.length} entry models are taken to keep their shares of the requests all day`] : []),
    ...(servers > 1 ? [`The demand is that of all ${servers} servers together`] : []),
  ];
  return { curve: curveOf(windows, entries), requests: second ? { mix } : first.kind, warnings };
}
