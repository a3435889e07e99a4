/** What traces show of BLS calls. A call is in them only if its caller passed the trace on. */
import { type Call, groupBy, sumOf, type TracedRequest, withDescendants } from "@tritonsim/core";

/** Fewer traces of a caller than this give too rough a rate. */
const FEW_TRACES = 20;

function overlaps(calls: readonly TracedRequest[]): boolean {
  return calls.some(({ startMs }, index) => {
    const before = calls[index - 1];
    return before !== undefined && startMs < before.startMs + before.serverMs;
  });
}

/** The calls by caller. Counters give a rate far better than a sample does, so it is set only where the callee has other users. */
export function tracedCalls(traces: readonly TracedRequest[]): Record<string, { calls: Call[] }> {
  const byModel = groupBy(withDescendants(traces), ({ model }) => model);
  const callers = [...byModel].flatMap(([caller, all]) => {
    const requests = all.filter(({ execution }) => execution);
    const callees = groupBy(
      requests.flatMap(({ children }) => children),
      ({ model }) => model,
    );
    const calls = [...callees].map(([model, own]): Call => {
      const isShared = own.length < (byModel.get(model)?.length ?? 0) && requests.length >= FEW_TRACES;
      const several = requests.map(({ children }) => children).filter(({ length }) => length > 1);
      const isOverlapped = sumOf(several, (children) => Number(overlaps(children))) > several.length / 2;
      const rate = Number((own.length / requests.length).toPrecision(3));
      return { model, ...(isShared && { rate }), ...(isOverlapped && { overlapped: true }) };
    });
    return calls.length > 0 ? [[caller, { calls }] as const] : [];
  });
  return Object.fromEntries(callers);
}
