/** Figures that some releases print under a label that means something else in the others. */
import { formatNumber } from "../format.ts";
import { completeModel, perEntry } from "./reading.ts";
import type { MeasuredPoint, ModelMeasurement } from "./run.ts";

/** A model's figures as today's releases would print them, and what was wrong with them. */
type Repair = [figures: ModelMeasurement, what: string] | undefined;

/** Where a request is known to hold `rows` items, a count of requests that equals the executions cannot be one. */
function countRequests(own: ModelMeasurement, rows: number | undefined): Repair {
  const { requests, executions, inferences = 0 } = own;
  if (!rows || !requests || requests !== executions || inferences < 1.1 * rows * requests) return undefined;
  const what = `its request count is that of the executions, so it is taken from the items, at ${rows} a request`;
  return [{ ...own, requests: Math.round(inferences / rows) }, what];
}

/**
 * Releases 22.02 to 22.04 divide the compute times by the items and not by the requests (`ReportServerSideStats`). The
 * other items' share is then nearly all of the overhead.
 */
function computePerRequest(own: ModelMeasurement): Repair {
  const { inferences = 0, requests = 0, computeMs = 0, overheadMs = 0 } = own;
  const rows = inferences / requests;
  const missingMs = (rows - 1) * computeMs;
  if (!(rows >= 1.5 && missingMs >= 0.75 * overheadMs && missingMs <= 1.01 * overheadMs && missingMs > 0.2)) return;
  const [inputMs, inferMs, outputMs] = [own.inputMs, own.inferMs, own.outputMs].map((ms) => ms && ms * rows);
  const figures = { inputMs, inferMs, outputMs, computeMs: computeMs * rows };
  const what = `its compute times are for one item, as in releases 22.02 to 22.04, so they are multiplied by ${formatNumber(rows)}`;
  return [completeModel({ ...own, ...figures, overheadMs: Math.max(0, overheadMs - missingMs) }), what];
}

/** A request is in the server only while its client waits. Some servers stamp its start wrongly, or not at all. */
function withinClientTime(own: ModelMeasurement, { latencyMs }: MeasuredPoint): Repair {
  const { serverMs = 0, overheadMs, ...rest } = own;
  const longest = Math.max(...Object.values(latencyMs));
  if (!(longest > 0 && serverMs > 2 * longest) || (own.queueMs ?? 0) + (own.computeMs ?? 0) > 2 * longest) return;
  const what = `the server's ${formatNumber(serverMs)} ms a request cannot be true, since the client waited ${formatNumber(latencyMs.mean ?? longest)} ms. It is left out, with its overhead`;
  return [rest, what];
}

/** Repairs a level's figures, and says so through `warn`. `isOld` is false where the layout shows a release after 2022. */
export function repairLevel(
  point: MeasuredPoint,
  { batchSize, isOld }: { batchSize: number | undefined; isOld: boolean },
  warn: (text: string) => void,
): MeasuredPoint {
  const repaired = (own: ModelMeasurement, rows: number | undefined) => {
    const ofOld = isOld ? [(figures: ModelMeasurement) => countRequests(figures, rows), computePerRequest] : [];
    return [...ofOld, withinClientTime].reduce((figures, repair) => {
      const [result = figures, what] = repair(figures, point) ?? [];
      if (what) warn(what);
      return result;
    }, own);
  };
  const entry = point.entry && repaired(point.entry, batchSize);
  // A step that gets as many items as the entry model gets them in the same requests.
  const rowsOf = ({ inferences = 0 }: ModelMeasurement) =>
    Math.abs(inferences / (entry?.inferences ?? 0) - 1) < 0.05 ? batchSize : undefined;
  const models = new Map([...point.models].map(([name, own]) => [name, repaired(own, rowsOf(own))]));
  return { ...point, entry, models: perEntry(models, entry) };
}
