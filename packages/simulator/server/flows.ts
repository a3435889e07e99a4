import type { CallSpec, ModelSpec } from "./spec.ts";

/** What an average request of the client's asks of something, if nothing is refused. */
export interface Flow {
  requests: number;
  items: number;
  /** The items in each request, or NaN if that varies. */
  size: number;
}

/** The requests and rows that a flow of callers sends through a call. */
export function callFlow({ rate, rows, callee }: CallSpec, callers: Flow): Flow & { rows: number } {
  const total = rate * rows.mean * callers.items;
  const made = callers.requests * rate * rows.chanceOfAny(callers.items / callers.requests || 1);
  const requests = Math.max(made, total / callee.maxRows);
  if (!Number.isFinite(callee.maxRows)) return { requests, items: requests, size: 1, rows: total };
  const drawn = rows.always(callers.size);
  const size = callee.maxRows === 1 ? 1 : drawn <= callee.maxRows ? drawn : Number.NaN;
  return { requests, items: total, size, rows: total };
}

/** What reaches each model's scheduler, past its cache, given what clients send. */
export function modelFlows(models: readonly ModelSpec[], sent: readonly [ModelSpec, Flow][]): Map<ModelSpec, Flow> {
  const flows = new Map(models.map((spec) => [spec, { requests: 0, items: 0, size: 1 }]));
  const add = (spec: ModelSpec, { requests, items, size }: Flow) => {
    const flow = flows.get(spec);
    if (!flow || requests === 0) return;
    if (Number.isFinite(spec.maxRows)) flow.size = flow.requests === 0 || flow.size === size ? size : Number.NaN;
    flow.requests += requests * (1 - spec.hitRate);
    flow.items += (Number.isFinite(spec.maxRows) ? items : requests) * (1 - spec.hitRate);
  };
  for (const [spec, flow] of sent) add(spec, flow);
  // Callers come after their callees, so going backwards finds each flow complete.
  for (const [{ steps, calls }, flow] of [...flows].reverse()) {
    for (const { model, rows } of steps) {
      const items = Math.max(flow.requests, flow.items * (rows?.mean ?? 1));
      add(model, { requests: flow.requests, items, size: rows ? Math.max(1, rows.always(flow.size)) : flow.size });
    }
    for (const call of calls) add(call.callee, callFlow(call, flow));
  }
  return flows;
}
