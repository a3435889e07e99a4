import { lookUp } from "../collections.ts";
import type { Costs } from "./profile.ts";

/** Lays changes over costs, field by field. A curve, a list of calls or a pipeline is replaced whole. */
export function overrideCosts<T extends Costs>(base: T, changes: Costs = {}): T {
  const models = Object.entries(changes.models ?? {}).map(
    ([name, cost]) => [name, { ...lookUp(base.models, name), ...cost }] as const,
  );
  const other = changes.overheads?.otherProtocol && {
    ...base.overheads?.otherProtocol,
    ...changes.overheads.otherProtocol,
  };
  return {
    ...base,
    host: { ...base.host, ...changes.host },
    overheads: { ...base.overheads, ...changes.overheads, ...(other && { otherProtocol: other }) },
    models: { ...base.models, ...Object.fromEntries(models) },
    pipelines: { ...base.pipelines, ...changes.pipelines },
  };
}
