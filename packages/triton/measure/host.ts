/** What the host does to a measurement: other processes, the hypervisor, and the speed of its cores. */
import { createHash } from "node:crypto";
import { clamp, type HostMeasurement } from "@tritonsim/core";
import { sum } from "./load/mod.ts";
import { cpuSecondsOf, hostTimes, serverProcesses, waitedSecondsOf } from "./processes.ts";

/**
 * A core's speed changes within seconds on a shared machine, so a probe before and after a level says little of the time
 * between. This one takes a fraction of a millisecond. x86 has no instructions for SHA-3, so it is ordinary work.
 */
const PROBE = { everyMs: 100, bytes: new Uint8Array(2 ** 15) };
/** A probe that takes this many times as long as the quickest was interrupted. */
const INTERRUPTED = 3;
/** However busy the host was, the server ran. */
const MOST_LOST = 0.95;

/** The host's counters at one moment. */
export interface HostReading extends ReturnType<typeof hostTimes> {
  seconds: number;
  serverSeconds: number;
  generatorSeconds: number;
  /** By thread, of the server and the generator. */
  waitedSeconds: Map<number, number>;
  /** Since the reading before. */
  probesMs: number[];
}

/** Starts to watch the host, if the server at `url` is a process on it. */
export function watchHost(url: string): { read(): HostReading; stop(): void } | undefined {
  const server = serverProcesses(url);
  if (server.length === 0) return undefined;
  const probesMs: number[] = [];
  const timer = setInterval(() => {
    // A core that has just woken has cold caches, which would make an idle host look slow.
    const hash = createHash("sha3-256").update(PROBE.bytes);
    const startMs = performance.now();
    hash.update(PROBE.bytes);
    probesMs.push(performance.now() - startMs);
  }, PROBE.everyMs);
  return {
    read: () => ({
      seconds: performance.now() / 1000,
      ...hostTimes(),
      serverSeconds: cpuSecondsOf(server),
      generatorSeconds: sum(Object.values(process.cpuUsage())) / 1e6,
      waitedSeconds: waitedSecondsOf([...server, process.pid]),
      probesMs: probesMs.splice(0),
    }),
    stop: () => clearInterval(timer),
  };
}

/** The host over some readings in a row, during which `inFlight` requests were unanswered on average. */
export function hostOver([first, ...rest]: HostReading[], inFlight: number): HostMeasurement | undefined {
  const last = rest.at(-1);
  if (!first || !last) return undefined;
  const seconds = last.seconds - first.seconds;
  const coresOf = (counter: "idleSeconds" | "stolenSeconds" | "serverSeconds" | "generatorSeconds") =>
    Math.max(0, last[counter] - first[counter]) / seconds;
  const { cores } = last;
  const [serverCores, generatorCores] = [coresOf("serverSeconds"), coresOf("generatorSeconds")];
  const [stolenCores, ownCores] = [coresOf("stolenSeconds"), serverCores + generatorCores];
  const outsideCores = Math.max(0, cores - coresOf("idleSeconds") - stolenCores - ownCores);
  const waits = [...last.waitedSeconds].map(([thread, waited]) => waited - (first.waitedSeconds.get(thread) ?? 0));
  const waitingThreads = waits.length > 0 ? Math.max(0, sum(waits)) / seconds : undefined;

  // Others delay a request only while they run, only while one of its threads waits, and by no more than their share.
  const shareOf = (taken: number, beside: number) => (taken > 0 ? Math.min(taken, taken / (taken + beside)) : 0);
  const toOthers = Math.min(shareOf(outsideCores, ownCores), (waitingThreads ?? 1) / clamp(inFlight, 1e-3, 1));
  const toHypervisor = shareOf(stolenCores, ownCores + outsideCores);
  const probes = rest.flatMap(({ probesMs }) => probesMs).sort((a, b) => a - b);
  const kept = probes.filter((ms) => ms < INTERRUPTED * (probes[0] ?? 0));
  return {
    ...{ cores, serverCores, generatorCores, outsideCores, stolenCores, waitingThreads },
    lostShare: Math.min(MOST_LOST, toOthers + toHypervisor),
    // Fewer than a second's worth say little.
    probeMs: kept.length >= 8 ? sum(kept) / kept.length : undefined,
  };
}
