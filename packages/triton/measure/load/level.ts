import { setTimeout as sleep } from "node:timers/promises";
import { driveClosed, driveOpen, type Sender } from "./drivers.ts";
import { MIN_WINDOWS, spreadOf, steadyPart, sum, throughputOf, typicalLatencyOf } from "./estimate.ts";
import { Recorder, type Tally } from "./recorder.ts";
import type { LoadLevel } from "./schedule.ts";

/** A window is kept open until it has this many replies, and one for each request in flight. */
const MIN_REPLIES = 5;

/** How long a level is measured. */
export interface Pacing {
  /** The least length of a window. Default 1000. */
  windowMs?: number | undefined;
  /** Load that is sent first and not measured. Default: one window. */
  warmupMs?: number | undefined;
  /** The most windows. Default 30; never fewer than 5 are taken. */
  maxWindows?: number | undefined;
  /** A level ends once its 95% intervals reach no further than this share either way. Default 0.05. */
  stability?: number | undefined;
  /** The percentile that stands for latency in that test, in place of the mean. */
  percentile?: number | undefined;
}

/** What a level needs from its surroundings. */
export interface LevelSetup<Reading> extends Pacing {
  open(index: number): Sender;
  maxInFlight: number;
  /** Measures at least this many requests, in place of the test of stability. */
  requests?: number | undefined;
  /** Reads the server's side. It is called between windows. */
  read(): Promise<Reading>;
  /** Cancels the requests in flight. A level aborts it with its first error. */
  cancel: AbortController;
  onWindow(windows: Tally[]): void;
}

/** A window, between two readings of the server. */
export type ReadWindow<Reading> = Tally & { before: Reading; after: Reading };

/** The windows of a level that count. */
export interface LevelResult<Reading> {
  windows: ReadWindow<Reading>[];
  settled: boolean;
  overloaded: boolean;
}

/** Whether the unanswered requests rose in each of the last windows, by more than chance and 3% of those sent. */
function isBackingUp(windows: Tally[]): boolean {
  const last = windows.slice(-MIN_WINDOWS);
  const rising = last.slice(1).every(({ inFlight }, index) => inFlight > (last[index]?.inFlight ?? 0));
  const sent = sum(last.map((window) => window.sent));
  const backlog = sent - sum(last.map(({ latenciesMs, rejected }) => latenciesMs.length + rejected));
  return rising && backlog > Math.max(0.03 * sent, Math.sqrt(sent));
}

/** Runs one load level: warms up, takes windows until the figures settle, and waits for the last replies. */
export async function runLevel<Reading>(level: LoadLevel, setup: LevelSetup<Reading>): Promise<LevelResult<Reading>> {
  const { open, read, cancel, requests, percentile, maxWindows = 30, stability = 0.05 } = setup;
  const replayMs = "schedule" in level ? level.schedule.durationMs : undefined;
  const windowMs = replayMs === undefined ? (setup.windowMs ?? 1000) : replayMs / (2 * MIN_WINDOWS);
  const latencySpread = (part: Tally[]) => spreadOf(typicalLatencyOf(part, percentile));
  const spread = (part: Tally[]) => Math.max(spreadOf(throughputOf(part)), latencySpread(part));
  const isEnough = (windows: Tally[]) => {
    if (replayMs !== undefined || windows.length < MIN_WINDOWS) return false;
    if (isBackingUp(windows)) return true;
    if (requests) return sum(windows.map(({ latenciesMs, rejected }) => latenciesMs.length + rejected)) >= requests;
    return windows.length >= maxWindows || spread(steadyPart(windows, spread)) <= stability;
  };

  let before = await read();
  const recorder = new Recorder();
  const stop = new AbortController();
  const fail = (error: unknown) => {
    cancel.abort(error);
    stop.abort();
  };
  const drive = { open, recorder, stop: stop.signal, fail };
  let driving = true;
  const keptUp = (
    "schedule" in level
      ? driveOpen(level.schedule, setup.maxInFlight, drive)
      : driveClosed(level.concurrency, drive).then(() => true)
  ).finally(() => {
    driving = false;
  });
  const minReplies = Math.max(MIN_REPLIES, "concurrency" in level ? level.concurrency : 0);
  const takeWindow = async (lengthMs: number) => {
    const endMs = performance.now() + lengthMs;
    while (driving && (performance.now() < endMs || recorder.ended < minReplies)) {
      await sleep(Math.min(100, Math.max(5, endMs - performance.now())));
      cancel.signal.throwIfAborted();
    }
    cancel.signal.throwIfAborted();
    const tally = recorder.closeWindow();
    const window = { ...tally, before, after: await read() };
    before = window.after;
    return window;
  };

  const windows: ReadWindow<Reading>[] = [];
  try {
    const warmup = replayMs === undefined ? await takeWindow(setup.warmupMs ?? windowMs) : undefined;
    // A rate far above capacity can end a level before its warm-up does.
    if (warmup && !driving) windows.push(warmup);
    while ((driving || recorder.ended > 0) && !isEnough(windows)) {
      windows.push(await takeWindow(windowMs));
      setup.onWindow(windows);
    }
    stop.abort();
  } catch (error) {
    fail(error);
  }
  const overloaded = !(await keptUp) || (replayMs === undefined && isBackingUp(windows));
  cancel.signal.throwIfAborted();
  const counted = replayMs !== undefined || requests ? windows : steadyPart(windows, spread);
  // In an open loop, throughput varies with the arrivals, which is no fault of the run.
  const settled = replayMs !== undefined || ("schedule" in level ? latencySpread : spread)(counted) <= stability;
  return { windows: counted, settled: settled && !overloaded, overloaded };
}
