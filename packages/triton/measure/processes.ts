/** What Linux's /proc tells of a server on this host. Elsewhere, and of a process that has ended, it tells nothing. */
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { sum } from "./load/mod.ts";

/** /proc counts CPU time in these, on every architecture that Triton runs on. */
const TICKS_PER_SECOND = 100;
const TCP_LISTEN = "0A";

function orNothing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const textOf = (path: string) => orNothing(() => readFileSync(`/proc/${path}`, "latin1")) ?? "";
const numbersIn = (path: string) => (orNothing(() => readdirSync(`/proc/${path}`)) ?? []).map(Number).filter(Boolean);

/** The fields are those of proc_pid_stat(5). The times include the children that it has waited for. */
function statusOf(pid: number) {
  const [, name = "", rest = ""] = /\((.*)\) (.*)/s.exec(textOf(`${pid}/stat`)) ?? [];
  const fields = rest.split(" ").map(Number);
  return { pid, name, parent: fields[1], cpuSeconds: sum(fields.slice(11, 15)) / TICKS_PER_SECOND };
}

function isThisHost(host: string): boolean {
  const own = Object.values(networkInterfaces()).flatMap((list = []) => list.map(({ address }) => address));
  return /^(localhost|127(\.\d+){3}|0\.0\.0\.0)$/.test(host) || own.includes(host);
}

function socketsListeningOn(port: number): string[] {
  return `${textOf("net/tcp")}${textOf("net/tcp6")}`.split("\n").flatMap((line) => {
    const [, local = "", , state, , , , , , inode] = line.trim().split(/\s+/);
    return state === TCP_LISTEN && Number.parseInt(local.split(":")[1] ?? "", 16) === port ? `socket:[${inode}]` : [];
  });
}

/**
 * The `tritonserver` that listens at an address, and the processes under it. There is none where a tunnel or Docker's
 * proxy holds the port, or where the server is another user's.
 */
export function serverProcesses(url: string): number[] {
  const [, host = "", port] = /^\[?(.*?)\]?:(\d+)$/.exec(url) ?? [];
  const sockets = isThisHost(host) ? socketsListeningOn(Number(port)) : [];
  const all = sockets.length > 0 ? numbersIn("").map(statusOf) : [];
  const listens = (pid: number) =>
    numbersIn(`${pid}/fd`).some((fd) => sockets.includes(orNothing(() => readlinkSync(`/proc/${pid}/fd/${fd}`)) ?? ""));
  const tree = new Set(all.filter(({ pid, name }) => name === "tritonserver" && listens(pid)).map(({ pid }) => pid));
  for (const member of tree) for (const { pid, parent } of all) if (parent === member) tree.add(pid);
  return [...tree];
}

/** The CPU time that some processes have had. */
export function cpuSecondsOf(pids: number[]): number {
  return sum(pids.map((pid) => statusOf(pid).cpuSeconds));
}

/** The time for which each thread of some processes has been ready without a core. It is empty if the kernel does not count. */
export function waitedSecondsOf(pids: number[]): Map<number, number> {
  const threads = pids.flatMap((pid) =>
    numbersIn(`${pid}/task`).map(
      (tid) => [tid, Number(textOf(`${pid}/task/${tid}/schedstat`).split(" ")[1]) / 1e9] as const,
    ),
  );
  return new Map(threads.filter(([, seconds]) => seconds > 0));
}

/** The host's cores, and the time for which they were idle or stolen. Unlike their busy time, these are not sampled. */
export function hostTimes(): { cores: number; idleSeconds: number; stolenSeconds: number } {
  const text = textOf("stat");
  const [, , , , idle = 0, iowait = 0, , , steal = 0] = text.split(/\s+/, 9).map(Number);
  return {
    cores: text.match(/^cpu\d/gm)?.length ?? 0,
    idleSeconds: (idle + iowait) / TICKS_PER_SECOND,
    stolenSeconds: steal / TICKS_PER_SECOND,
  };
}
