import { setMaxListeners } from "node:events";
import {
  describeLoad,
  formatNumber,
  InputError,
  type Repository,
  type Run,
  type RunSettings,
  type Scenario,
  sequenceSettings,
  shellWord,
} from "@tritonsim/core";
import { TritonClient } from "../client/mod.ts";
import { calleesOf, placeStrangers } from "./callees.ts";
import { entriesOf, kindsOf, withEntry } from "./entry.ts";
import { variableShapes } from "./inputs.ts";
import { loadLevels, type Pacing, runLevel, throughputOf } from "./load/mod.ts";
import { type ModelWorkOptions, modelWork } from "./model_work.ts";
import { toPoint } from "./point.ts";
import { countedBetween, fetchMetrics, readServer } from "./reading.ts";
import { claimFolder, saveRun } from "./run_folder.ts";
import { servedRepository } from "./served.ts";
import { type TwoCallOptions, twoCallWork } from "./two_call.ts";
import type { WorkContext } from "./work.ts";

/** An open loop gives up, as overloaded, with this many requests or bytes unanswered. */
const MAX_IN_FLIGHT = 10_000;
const MAX_BYTES_IN_FLIGHT = 2 ** 31;

/** A server to measure. What `startTriton` gives is one. */
export interface MeasuredServer {
  client: TritonClient;
  metricsUrl?: string | undefined;
}

/** How to measure. The load itself is a scenario, the same as for `simulate`. */
export interface MeasureOptions extends Pacing, ModelWorkOptions {
  /** Where the run is saved after each level. It must be new or empty. */
  folder?: string | undefined;
  /** Connections that share the load. Default 1. */
  clients?: number | undefined;
  /** The server's repository, whose Python files show its BLS calls. The configs always come from the server. */
  repository?: Repository | undefined;
  /** The models that are called through BLS, where the Python files do not show them. */
  callees?: readonly string[] | undefined;
  /** Runs single mode's client. The scenario's `model` is then only its name. */
  twoCall?: TwoCallOptions | undefined;
  signal?: AbortSignal | undefined;
  onProgress?: ((text: string) => void) | undefined;
  /** Called after each level with the run so far, which is thus not lost if a later level fails. */
  onLevel?: ((run: MeasuredRun) => void) | undefined;
}

/** A run, which always has the configs that the server ran. */
export type MeasuredRun = Run & { repository: Repository };

function settingsOf({ client, scenario, served }: WorkContext, options: MeasureOptions): RunSettings {
  const { model, batchSize = 1, distribution, sharedMemory, rateLimit, rateLimitResources } = scenario;
  const entry = served.models.get(model);
  const stateful = [...served.models.values()].some(({ config }) => config.sequence_batching);
  return {
    ...{ model, batchSize, sharedMemory, rateLimit, rateLimitResources, protocol: "grpc", async: true },
    ...(stateful && sequenceSettings(scenario)),
    distribution: distribution === "bursty" ? "poisson" : distribution,
    syntheticInput: !options.pictures?.length,
    shapes: entry && variableShapes(entry.config, options),
    // The address tells whether the client shared the server's cores. Other flags may hold secrets.
    command: `tritonsim measure -m ${shellWord(model)} -u ${client.url}`,
  };
}

/** A run records a rate and nothing finer, which is too little to fit costs to these loads. */
function loadWarnings({ arrivals, mix, distribution, cameraTiming = "staggered", lateFrames }: Scenario): string[] {
  const irregular =
    arrivals || mix || distribution === "bursty" || cameraTiming !== "staggered" || lateFrames === "drop";
  return irregular ? ["A run holds only the mean rate of this load; calibrate from a concurrency or a plain rate"] : [];
}

async function measureLevels(
  server: MeasuredServer,
  context: WorkContext,
  options: MeasureOptions,
  cancel: AbortController,
) {
  const { client, scenario, served, signal, defer } = context;
  const { folder, twoCall, clients: clientCount = 1 } = options;
  const levels = loadLevels(scenario, clientCount);
  const work = twoCall ? twoCallWork(context, twoCall, options.pictures) : await modelWork(context, options);
  const maxInFlight = Math.min(MAX_IN_FLIGHT, Math.ceil(MAX_BYTES_IN_FLIGHT / Math.max(1, work.requestBytes)));
  if (levels.some((level) => "concurrency" in level && level.concurrency > maxInFlight)) {
    throw new InputError(`Cannot keep more than ${maxInFlight} such requests in flight`, "Lower the concurrency");
  }
  // The load has connections of its own, so that readings do not queue behind its tensors.
  const clients = Array.from({ length: clientCount }, () => new TritonClient(client.url, client.options));
  for (const each of clients) defer(() => each.close());
  const read = () => readServer(client, server.metricsUrl, signal);
  const isDirect = !twoCall && kindsOf(scenario).every(({ model = scenario.model }) => model === scenario.model);
  const pointContext = {
    entry: isDirect ? scenario.model : undefined,
    clientWorks: !!twoCall,
    percentile: options.percentile,
  };
  const run: MeasuredRun = {
    name: folder ?? client.url,
    repository: served,
    settings: settingsOf(context, options),
    points: [],
    totals: new Map(),
    warnings: loadWarnings(scenario),
  };
  const [before, startMs] = [await read(), performance.now()];
  for (const [index, level] of levels.entries()) {
    const label = `Measuring ${describeLoad(level)} (${index + 1} of ${levels.length})`;
    options.onProgress?.(`${label}: warming up`);
    const result = await runLevel(level, {
      ...options,
      ...{ read, cancel, maxInFlight, requests: scenario.requests },
      open: (sender) => work.open(clients[sender % clientCount] ?? client, sender),
      onWindow: (windows) =>
        options.onProgress?.(`${label}: ${formatNumber(throughputOf(windows).value)}/s after window ${windows.length}`),
    });
    const { point, warnings } = toPoint(level, result, pointContext);
    run.warnings.push(...warnings);
    run.points.push(point);
    await placeStrangers(client, run, point, options);
    const after = await read();
    const counted = [...countedBetween(before, after).totals].filter(([name]) => run.repository.models.has(name));
    run.totals = new Map(counted);
    run.totalSeconds = (performance.now() - startMs) / 1000;
    run.settings = {
      ...run.settings,
      callees: calleesOf(run.repository, entriesOf(scenario, twoCall)),
      pipeline: work.pipeline?.(),
    };
    try {
      if (folder !== undefined) saveRun(folder, run, before, after);
    } finally {
      // A level that cannot be saved can still be shown.
      options.onLevel?.(run);
    }
  }
  return run;
}

/** Puts each load level of a scenario on a server, and gives what was measured. It loads and unloads no model. */
export async function measure(
  server: MeasuredServer,
  load: Scenario,
  options: MeasureOptions = {},
): Promise<MeasuredRun> {
  const { client, metricsUrl } = server;
  const { twoCall, callees = [] } = options;
  const scenario = withEntry(load, twoCall);
  options.signal?.throwIfAborted();
  if (options.folder !== undefined) claimFolder(options.folder);
  if (metricsUrl !== undefined) await fetchMetrics(metricsUrl);
  const served = await servedRepository(client, [...entriesOf(scenario, twoCall), ...callees], options.repository);

  const cancel = new AbortController();
  setMaxListeners(0, cancel.signal);
  const interrupt = () => cancel.abort(options.signal?.reason);
  options.signal?.addEventListener("abort", interrupt);
  const undo: (() => unknown)[] = [() => options.signal?.removeEventListener("abort", interrupt)];
  try {
    options.signal?.throwIfAborted();
    const context = {
      client,
      served,
      scenario,
      signal: cancel.signal,
      defer: (step: () => unknown) => undo.push(step),
    };
    return await measureLevels(server, context, options, cancel);
  } finally {
    // A server that has died cannot let go of a region, and has no need to.
    await Promise.allSettled(undo.map(async (step) => step()));
  }
}
