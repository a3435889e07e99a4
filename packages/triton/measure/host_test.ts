import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { testIf } from "../../../tests/support/mod.ts";
import { hostOver } from "./host.ts";
import { serverProcesses } from "./processes.ts";

/** Ten seconds of a host, given in cores. */
function lostShare({ cores = 2, server, outside, stolen = 0, waiting, inFlight = 4 }) {
  const at = (seconds) => ({
    ...{ seconds, cores, generatorSeconds: 0, probesMs: [] },
    serverSeconds: 100 + seconds * server,
    stolenSeconds: 100 + seconds * stolen,
    idleSeconds: 100 + seconds * (cores - server - outside - stolen),
    waitedSeconds: new Map(waiting === undefined ? [] : [[7, 100 + seconds * waiting]]),
  });
  const host = hostOver([at(0), at(10)], inFlight);
  expect(host.outsideCores).toBeCloseTo(outside);
  return host.lostShare;
}

test.each([
  ["a thread that shares two cores with two others", { server: 2 / 3, outside: 4 / 3, waiting: 1 / 3 }, 1 / 3],
  ["threads that wait for each other on a quiet host", { server: 1.96, outside: 0.04, waiting: 5 }, 0.02],
  ["a large host whose other work leaves cores free", { cores: 64, server: 2, outside: 30, waiting: 0.01 }, 0.01],
  ["rare requests that wait for half their time", { server: 0.02, outside: 1.9, waiting: 0.05, inFlight: 0.1 }, 0.5],
  ["a hypervisor that takes a quarter", { server: 1.5, outside: 0, stolen: 0.5, waiting: 0 }, 0.25],
  ["a kernel that counts no waiting", { server: 1, outside: 1 }, 0.5],
])("the speed that is lost by %s", (_, host, expected) => {
  expect(lostShare(host)).toBeCloseTo(expected);
});

test("the probe's time leaves out those that were interrupted, however many they are", () => {
  const counters = { cores: 2, idleSeconds: 0, stolenSeconds: 0, serverSeconds: 0, generatorSeconds: 0 };
  const at = (seconds, probesMs) => ({ ...counters, seconds, probesMs, waitedSeconds: new Map() });
  expect(hostOver([at(0, [0.1]), at(2, Array(5).fill([0.2, 0.4, 5, 9]).flat())], 1).probeMs).toBeCloseTo(0.3);
});

/** A process of some name that listens on a free port, and has a child. Both end when its input closes. */
async function listener(name) {
  const script = `process.title = "${name}";
    const child = require("child_process").spawn("cat", { stdio: ["inherit", "ignore", "ignore"] }).on("exit", process.exit);
    const server = require("net").createServer().listen(0, "127.0.0.1", () => console.log("%s %s", server.address().port, child.pid));`;
  const own = spawn(process.execPath, ["-e", script]);
  onTestFinished(() => void own.stdin.end());
  const [port, child] = String(await once(own.stdout, "data"))
    .split(" ")
    .map(Number);
  return { port, pids: [own.pid, child] };
}

testIf(existsSync("/proc/net/tcp"), "this system has no /proc")(
  "the server is the tritonserver that holds the port, with its children, and never a tunnel",
  async () => {
    const [server, , tunnel] = await Promise.all(["tritonserver", "tritonserver", "ssh"].map(listener));
    expect(serverProcesses(`localhost:${server.port}`)).toEqual(server.pids);
    expect(serverProcesses(`triton.example:${server.port}`)).toEqual([]);
    expect(serverProcesses(`127.0.0.1:${tunnel.port}`)).toEqual([]);
  },
);
