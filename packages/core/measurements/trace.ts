/** Triton's trace files (server `tracer.cc`): a list of records, of which several with one id make up a request. */
import * as z from "zod/mini";
import { definedFields } from "../collections.ts";
import { counted } from "../format.ts";
import type { TextFile } from "../tables/mod.ts";
import { checkJson, findJson } from "./json.ts";
import type { Reading } from "./reading.ts";
import type { TracedRequest } from "./run.ts";

function recordSchema() {
  const whole = z.number().check(z.gte(0), z.lte(2 ** 64));
  return z.object({
    id: z._default(whole, 0),
    model_name: z.optional(z.string()),
    model_version: z.optional(z.union([z.number(), z.string()])),
    parent_id: z.optional(whole),
    timestamps: z._default(z.array(z.object({ name: z.string(), ns: whole })), []),
  });
}

/** What the records of one id have told so far. Times are in nanoseconds, by activity. */
interface Draft {
  model?: string;
  version?: string;
  parentId?: number | undefined;
  times: Map<string, number>;
}

/** Early releases write `request handler start` for `REQUEST_START`. */
function activityOf(name: string): string {
  return name.includes(" ") ? name.replace("handler ", "").replaceAll(" ", "_").toUpperCase() : name;
}

/** The drafts of each life of a server, by id. Ids start again when it does. */
function draftsOf(file: TextFile, onCut: () => void): Map<number, Draft>[] {
  const schema = recordSchema();
  let drafts = new Map<number, Draft>();
  const lives = [drafts];
  for (const found of findJson(
    file,
    /\{\s*"(?:id|parent_id|request_id|model_name|model_version|timestamps|activity|tensor)"/g,
    onCut,
  )) {
    const {
      id,
      model_name: model,
      model_version: version,
      parent_id,
      timestamps,
    } = checkJson(found, schema, "a trace");
    if (model !== undefined && drafts.get(id)?.model !== undefined) {
      drafts = new Map();
      lives.push(drafts);
    }
    const draft: Draft = drafts.get(id) ?? { times: new Map() };
    drafts.set(id, draft);
    if (model !== undefined) Object.assign(draft, { model, version: String(version ?? ""), parentId: parent_id });
    for (const { name, ns } of timestamps)
      if (!draft.times.has(activityOf(name))) draft.times.set(activityOf(name), ns);
  }
  return lives;
}

/** A request is released before or after its response leaves, as its backend likes, so it ends with the last of these. */
const ENDINGS = ["REQUEST_END", "COMPUTE_END", "INFER_RESPONSE_COMPLETE"];

function requestOf({ model, version = "", times }: Draft): TracedRequest | undefined {
  const start = times.get("REQUEST_START");
  const end = Math.max(...ENDINGS.map((name) => times.get(name) ?? -1));
  if (model === undefined || start === undefined || end < start) return undefined;
  const between = (from: string, to: string) => {
    const ns = (times.get(to) ?? Number.NaN) - (times.get(from) ?? Number.NaN);
    return ns >= 0 ? ns / 1e6 : undefined;
  };
  const computeStart = times.get("COMPUTE_START");
  const computeMs = between("COMPUTE_START", "COMPUTE_END");
  const execution =
    computeStart === undefined || computeMs === undefined
      ? undefined
      : {
          startMs: computeStart / 1e6,
          inputMs: between("COMPUTE_START", "COMPUTE_INPUT_END") ?? 0,
          inferMs: between("COMPUTE_INPUT_END", "COMPUTE_OUTPUT_START") ?? computeMs,
          outputMs: between("COMPUTE_OUTPUT_START", "COMPUTE_END") ?? 0,
        };
  return definedFields({
    model,
    version,
    startMs: start / 1e6,
    serverMs: (end - start) / 1e6,
    queueMs: between("QUEUE_START", "COMPUTE_START"),
    execution,
    receiveMs: between("HTTP_RECV_START", "HTTP_RECV_END"),
    sendMs: between("HTTP_SEND_START", "HTTP_SEND_END") ?? between("GRPC_SEND_START", "GRPC_SEND_END"),
    children: [],
  });
}

/** Reads a trace file, or returns undefined if this is not one. A running server has not closed its list yet. */
export function readTrace(file: TextFile): Reading | undefined {
  if (!/"model_version"\s*:/.test(file.text) || !/"(timestamps|activity)"\s*:/.test(file.text)) return undefined;
  const warnings: string[] = [];
  const lives = draftsOf(file, () => warnings.push(`${file.path}: its last record is cut short, and is left out`));
  const traces: TracedRequest[] = [];
  const incomplete: string[] = [];
  for (const drafts of lives) {
    const requests = new Map([...drafts].map(([id, draft]) => [id, requestOf(draft)]));
    for (const [id, { model, parentId = id }] of drafts) {
      const request = requests.get(id);
      // A parent has the lower id, which also rules out a loop.
      if (request) ((parentId < id ? requests.get(parentId)?.children : undefined) ?? traces).push(request);
      else incomplete.push(model ?? "an unnamed model");
    }
    for (const request of requests.values()) request?.children.sort((a, b) => a.startMs - b.startMs);
  }
  if (traces.length === 0) return { empty: ["no trace has a start and an end", "Trace with level=TIMESTAMPS"] };
  if (incomplete.length > 0) {
    const which = `${counted(incomplete.length, "trace")} of ${[...new Set(incomplete)].join(", ")}`;
    warnings.push(`${file.path}: left out for lack of a start or an end: ${which}`);
  }
  return { traces, warnings };
}
