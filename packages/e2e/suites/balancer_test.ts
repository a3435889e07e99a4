/** Calibrates on one Triton, and holds the predictions for two against two behind HAProxy. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { availableParallelism, loadavg } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { calibrate } from "@tritonsim/analysis/calibrate";
import { formatNumber, formatPercent } from "@tritonsim/core";
import { readRepository } from "@tritonsim/core/files";
import { simulate } from "@tritonsim/simulator";
import { measure } from "@tritonsim/triton";
import { TritonClient } from "@tritonsim/triton/client";
import { expect, onTestFinished } from "vitest";
import { onPath, scratch, testIf } from "../../../tests/support/mod.ts";
import { freePorts, sourceFromEnvironment, startTriton } from "../server/mod.ts";

const HAPROXY = onPath("haproxy");
const source = sourceFromEnvironment();
const test = testIf(
  HAPROXY !== undefined && source !== undefined && source.kind !== "url",
  "it needs haproxy on the PATH, and TRITON_BIN or TRITON_CONTAINER to start two servers",
);

/** A batch of n takes 40+10n ms. `TRITON_DELAY_BACKEND` names a backend that sleeps by these parameters, in place of Python. */
const FILES = {
  "r/net/config.pbtxt": `backend: "${process.env.TRITON_DELAY_BACKEND || "python"}"
    max_batch_size: 4
    input { name: "IN" data_type: TYPE_INT32 dims: 1 }
    output { name: "OUT" data_type: TYPE_INT32 dims: 1 }
    instance_group { kind: KIND_CPU }
    dynamic_batching {}
    parameters { key: "infer_base_ms" value { string_value: "40" } }
    parameters { key: "infer_item_ms" value { string_value: "10" } }`,
  "r/net/1/model.py": `import time
import triton_python_backend_utils as pb

class TritonPythonModel:
    def execute(self, requests):
        time.sleep(0.04 + 0.01 * len(requests))
        inputs = [pb.get_input_tensor_by_name(request, "IN").as_numpy() for request in requests]
        return [pb.InferenceResponse([pb.Tensor("OUT", one)]) for one in inputs]
`,
};

/** HAProxy's mode and algorithm for each balancer. Its plain `random` would take the less busy of two draws. */
const BALANCES = {
  random: ["http", "random(1)"],
  "round-robin": ["http", "roundrobin"],
  "least-requests": ["http", "leastconn"],
  "per-connection": ["tcp", "roundrobin"],
};

const poisson = (requestRate) => ({ requestRate, distribution: "poisson" });
const CASES = [
  { balancer: "random", ...poisson(70) },
  { balancer: "round-robin", ...poisson(70) },
  { balancer: "least-requests", ...poisson(70) },
  { balancer: "least-requests", concurrency: 12 },
  { balancer: "per-connection", connections: 1, ...poisson(35) },
  { balancer: "per-connection", connections: 1, concurrency: 12 },
  { balancer: "per-connection", connections: 3, concurrency: 12 },
];

/** Starts HAProxy before some servers, and gives a client for each balancer. */
async function behindHaproxy(urls) {
  const ports = await freePorts(Object.keys(BALANCES).length);
  const sections = Object.entries(BALANCES).flatMap(([name, [mode, algorithm]], index) => {
    const proto = mode === "http" ? " proto h2" : "";
    const servers = urls.map((url, server) => `server s${server} ${url} weight 256${proto}`);
    return [
      `listen ${name}`,
      `mode ${mode}`,
      `bind 127.0.0.1:${ports[index]}${proto}`,
      `balance ${algorithm}`,
      ...servers,
    ];
  });
  const timeouts = ["connect", "client", "server"].map((side) => `timeout ${side} 1h`);
  const config = ["global", "nbthread 1", "maxconn 256", "defaults", ...timeouts, ...sections, ""].join("\n");
  const haproxy = spawn(HAPROXY, ["-db", "-f", join(scratch({ config }), "config")], { stdio: "inherit" });
  const ended = once(haproxy, "exit");
  const clients = ports.map((port) => new TritonClient(`127.0.0.1:${port}`));
  onTestFinished(async () => {
    for (const client of clients) client.close();
    haproxy.kill();
    await ended;
  });
  while (
    haproxy.exitCode === null &&
    !(await clients
      .at(-1)
      .isLive()
      .catch(() => false))
  )
    await sleep(100);
  return new Map(Object.keys(BALANCES).map((name, index) => [name, clients[index]]));
}

test("two replicas behind HAProxy: throughput is within 10% and p95 within 20%, for each request and each connection", async () => {
  const folder = join(scratch(FILES), "r");
  const repository = readRepository([folder]);
  const servers = [];
  onTestFinished(() => Promise.all(servers.map((server) => server.stop())));
  while (servers.length < 2) servers.push(await startTriton({ repository: folder }));
  const run = await measure(servers[0], { model: "net", concurrency: [1, 4, 8], requests: 300 });
  const { profile } = calibrate([run], { hostCores: availableParallelism() });
  const balancers = await behindHaproxy(servers.map(({ client }) => client.url));

  const errors = [];
  for (const { balancer, connections, ...load } of CASES) {
    const scenario = { model: "net", ...load };
    const [predicted] = simulate(repository, profile, { ...scenario, replicas: 2, balancer, connections }).points;
    const server = { client: balancers.get(balancer) };
    const [measured] = (await measure(server, { ...scenario, requests: 3000 }, { clients: connections })).points;
    const pairs = [(point) => point.throughput, (point) => point.latencyMs.p95].map((of) => [
      of(predicted),
      of(measured),
    ]);
    errors.push(pairs.map(([ours, theirs]) => Math.abs(ours / theirs - 1)));
    const [throughput, p95] = pairs.map(
      ([a, b]) => `${formatNumber(a)} for ${formatNumber(b)} (${formatPercent(a / b - 1, 1)})`,
    );
    const name = JSON.stringify({ balancer, connections, ...load });
    console.log(`${name}: items/s ${throughput}, p95 ${p95}, load average ${loadavg()[0].toFixed(1)}`);
  }
  expect(errors.filter(([throughput, p95]) => !(throughput < 0.1 && p95 < 0.2))).toEqual([]);
});
