/** `measure` and `verify`, as the built command, against the test server over real sockets. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { readProfile, readRuns } from "@tritonsim/core/files";
import { expect, test } from "vitest";
import { BIN, scratch, testIf } from "../../../tests/support/mod.ts";
import { echoConfig, testServer } from "../../triton/testdata/mod.ts";

/** Runs the command without blocking the server, and with no server but the one that it is given. */
function start(words, cwd = scratch(), env = {}) {
  const child = spawn(process.execPath, [BIN, ...words.split(" ")], { cwd, env });
  const ended = Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]);
  return { child, result: ended.then(([[status], stdout, stderr]) => ({ status, stdout, stderr })) };
}
const run = (...args) => start(...args).result;

const QUICK = "-p 30 -r 5";
const instances = (count) => echoConfig(`instance_group { count: ${count} kind: KIND_CPU }`);

/** Acts when the server first has two requests at once, which is in the level after concurrency 1. */
function inSecondLevel(server, action) {
  let inFlight = 0;
  server.onRequest = async () => {
    if (++inFlight === 2) action();
    await new Promise((resolve) => setTimeout(resolve, 10));
    inFlight--;
  };
}

test("measure takes the configs from the server, prints a table and saves the run", async () => {
  const [server, cwd] = [await testServer({ m: echoConfig("", { dims: "[-1]" }) }), scratch()];
  const seen = new Set();
  server.onRequest = ({ inputs }, call) => seen.add(`${inputs[0].shape} ${call.metadata.get("key")}`);
  const flags = `-i grpc -b 2 --shape IN:7 -H key:a:b --concurrency-range 1:2 -o out ${QUICK}`;
  const { status, stdout, stderr } = await run(`measure -m m -u ${server.url} ${flags}`, cwd);
  expect(status).toBe(0);
  expect(stdout).toMatch(
    /^load +items\/s +95% range +mean ms.*\nconcurrency 1 .*\nconcurrency 2 .*\n\nmodel.*\nm +2.00/,
  );
  expect(stderr).toContain("Measuring concurrency 1 (1 of 2)");
  expect([...seen]).toEqual(["2,7 a:b"]);
  expect(readFileSync(join(cwd, "out/perf.csv"), "utf8")).toMatch(/^Concurrency,Inferences\/Second,.*\n1,.*\n2,/);
});

test("measure has no default address, and names a refused one", async () => {
  expect(await run("measure -m m")).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining("There is no server"),
  });
  const { url, stop } = await testServer();
  stop();
  const { status, stderr } = await run("measure -m m", scratch(), { TRITON_URL: url });
  expect(status).toBe(2);
  expect(stderr).toMatch(/^error: Cannot reach Triton at .*ECONNREFUSED.*\n {2}Check that Triton runs.*\n$/);
});

test("measure reloads a running server's models only when asked, and restores them", async () => {
  const server = await testServer();
  const command = `measure -m m -u ${server.url} --set m.max_batch_size=16 -b 16 --json ${QUICK}`;
  expect(await run(command)).toMatchObject({ status: 2, stderr: expect.stringContaining("--reload") });
  expect(server.calls).toEqual([]);
  expect(JSON.parse((await run(`${command} --reload`)).stdout).points[0].entry.meanBatchSize).toBe(16);
  expect(server.repository.models.get("m").config.max_batch_size).toBe(8);
});

test("a server that dies is named, and the finished level is printed and kept", async () => {
  const [server, cwd] = [await testServer(), scratch()];
  inSecondLevel(server, server.stop);
  const { status, stdout, stderr } = await run(
    `measure -m m -u ${server.url} --concurrency-range 1,8 -o out ${QUICK}`,
    cwd,
  );
  expect(status).toBe(2);
  expect(stderr).toContain("error: The server has gone away");
  expect(stdout).toContain("concurrency 1");
  expect(readRuns([join(cwd, "out")])[0].points).toHaveLength(1);
});

testIf(existsSync("/dev/shm"), "this system has no /dev/shm")(
  "Ctrl-C keeps the finished level and frees the shared memory",
  async () => {
    const [server, cwd] = [await testServer(), scratch()];
    const { child, result } = start(
      `measure -m m -u ${server.url} --concurrency-range 1,8 --shared-memory system -o out -p 100 -r 5`,
      cwd,
    );
    inSecondLevel(server, () => child.killed || child.kill("SIGINT"));
    expect(await result).toMatchObject({ status: 130, stderr: expect.stringContaining("Stopped by SIGINT") });
    expect(readRuns([join(cwd, "out")])[0].points).toHaveLength(1);
    expect(server.calls).toContain("SystemSharedMemoryRegister");
    expect(server.regions.size).toBe(0);
  },
);

/** Verifies a model of two instances at 40 ms. A queue of many requests keeps the server busy on a loaded machine too. */
async function verified(change, flags = "") {
  const server = await testServer({ m: instances(2) });
  server.costMs = 40;
  change(server);
  const cwd = scratch({
    "models/m/config.pbtxt": instances(2),
    "profile.yaml": "version: 1\nmodels: { m: { infer: 40 } }\n",
  });
  const load = "--concurrency-range 12 -p 400 -r 12 -s 15 --tolerance 20% --latency-tolerance 40";
  const command = `verify models -m m --profile profile.yaml -u ${server.url} ${load} --junit reports/junit.xml ${flags}`;
  const result = await run(command.trim(), cwd, { GITHUB_STEP_SUMMARY: "summary.md" });
  const [junit, summary] = ["reports/junit.xml", "summary.md"].map((file) => readFileSync(join(cwd, file), "utf8"));
  return { ...result, junit, summary };
}

test("verify passes a server that does as predicted", async () => {
  const { status, stdout, junit, summary } = await verified(() => {});
  expect(stdout).toMatch(/m +concurrency 12 +50\.\d .* ok\n\nThe predictions hold\n$/);
  expect(status).toBe(0);
  expect(junit).toContain('tests="1" failures="0" errors="0" skipped="0"');
  expect(summary).toContain("### The predictions hold");
});

test("verify fails a slower model, and names it", async () => {
  const { status, stdout, junit } = await verified((server) => Object.assign(server, { costMs: 80 }), "--json");
  expect(status).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    verdict: "regression",
    scenarios: [{ points: [{ reason: expect.stringContaining("m takes 100% longer") }] }],
  });
  expect(junit).toContain('<failure type="regression"');
});

test("verify traces a miss to a changed config, with its file and line", async () => {
  const { status, stdout } = await verified((server) => server.set("m.instance_group.count=1"));
  expect(status).toBe(1);
  expect(stdout).toMatch(
    /models\/m\/config.pbtxt:5:\d+: on the server, m.instance_group\[0\].count is 1, not 2\nRefuted: the server does not run/,
  );
});

test("verify is inconclusive when others use the server", async () => {
  const shared = (server) => Object.assign(server, { costMs: 80, onRequest: () => server.count("m", 1, 0, 80) });
  const { status, stdout, junit } = await verified(shared, "--requests 100");
  expect(stdout).toContain("other clients were using the server");
  expect(status).toBe(3);
  expect(junit).toContain("<skipped");
});

test("verify reports a server that dies as an error, in every format", async () => {
  const { status, stdout, junit, summary } = await verified(
    (server) => Object.assign(server, { onRequest: server.stop }),
    "--json",
  );
  expect(status).toBe(2);
  expect(JSON.parse(stdout).verdict).toBe("error");
  expect(junit).toContain('<error message="The server has gone away');
  expect(summary).toContain("### Not finished");
});

test("verify takes several scenarios, needs no repository, and sends no load without a cost", async () => {
  const server = await testServer();
  const scenario = (load) => `version: 1\nmodel: m\n${load}\n`;
  const cwd = scratch({
    "a.yaml": scenario("name: busy\nconcurrency: [1, 2]"),
    "b.yaml": scenario("cameras: 4\nfps: 50"),
  });
  const command = `verify --scenario a.yaml --scenario b.yaml -u ${server.url} --json ${QUICK}`;
  expect(await run(command, cwd)).toMatchObject({ status: 2, stderr: expect.stringContaining("cost") });
  expect(server.calls).not.toContain("ModelInfer");
  const { scenarios } = JSON.parse((await run(`${command} --cost m=1`, cwd)).stdout);
  expect(scenarios.map(({ name, points }) => [name, ...points.map(({ load }) => load)])).toEqual([
    ["busy", "concurrency 1", "concurrency 2"],
    ["b.yaml", "4 cameras"],
  ]);
});

test("measure and verify take clients side by side, and calibrate reads what they save", async () => {
  const [server, cwd] = [await testServer({ a: instances(1), b: instances(2) }), scratch()];
  server.costMs = 40;
  const load = `--client a:concurrency=6,p50=50 --client b:concurrency=12 -u ${server.url} -p 400 -r 12 -s 15 --json`;
  const measured = JSON.parse((await run(`measure ${load} -o out`, cwd)).stdout);
  expect(measured.points[0].clients).toMatchObject([
    {
      model: "a",
      throughput: expect.closeTo(25, -1),
      throughputRange: expect.any(Array),
      latencyMs: expect.any(Object),
    },
    { model: "b", throughput: expect.closeTo(50, -1) },
  ]);
  expect(measured.warnings.filter((text) => text.includes("SLO"))).toEqual([expect.stringContaining("of a, the SLO")]);
  expect(await run("calibrate out -o profile.yaml", cwd)).toMatchObject({ status: 0 });
  expect(Object.keys(readProfile(join(cwd, "profile.yaml")).models)).toEqual(["a", "b"]);

  const { status, stdout } = await run(
    `verify ${load} --cost a=40 --cost b=20 --tolerance 20 --latency-tolerance 40`,
    cwd,
  );
  expect(JSON.parse(stdout).scenarios[0].points).toMatchObject([
    { load: "a at concurrency 6", verdict: "ok" },
    { load: "b at concurrency 12", verdict: "regression", reason: expect.stringContaining("b takes 100% longer") },
  ]);
  expect(status).toBe(1);
});

test("verify predicts gRPC, whatever the profile was measured with", async () => {
  const overheads = "{ protocol: http, networkMs: 500, otherProtocol: { networkMs: 0 } }";
  const cwd = scratch({ "profile.yaml": `version: 1\noverheads: ${overheads}\nmodels: { m: { infer: 40 } }\n` });
  const { stdout } = await run(
    `verify -m m --profile profile.yaml -u ${(await testServer()).url} --json ${QUICK}`,
    cwd,
  );
  expect(JSON.parse(stdout).scenarios[0].points[0].latencyMs.predicted).toBeCloseTo(40, -1);
});

test("measure reads a piped scenario once, and warns of a setting of another kind of load", async () => {
  const [server, cwd] = [await testServer(), scratch({ "r/m/config.pbtxt": echoConfig() })];
  const { child, result } = start(`measure --scenario - -u ${server.url} --burst-size 4 ${QUICK}`, cwd);
  child.stdin.end("version: 1\nrepository: r\nmodel: m\n");
  expect(await result).toMatchObject({ status: 0, stderr: expect.stringContaining("--burst-size has no effect") });
});

test.each([
  ["requests in flight", 10_000, (count) => `--concurrency-range ${count}`],
  ["kinds of request", 1000, (count) => `--arrivals ${count}.csv`],
])("%s: %d are sent under a cap on memory, and one more is refused", async (_, limit, flags) => {
  const arrivals = (count) => `arrival_ms,priority\n${Array.from({ length: count }, (_, n) => `${n},${n}\n`).join("")}`;
  const [server, cwd] = [await testServer(), scratch({ "1000.csv": arrivals(1000), "1001.csv": arrivals(1001) })];
  const env = { NODE_OPTIONS: "--max-old-space-size=1024" };
  const send = (count) => run(`measure -m m -u ${server.url} ${flags(count)} --timeout 170 ${QUICK}`, cwd, env);
  const at = await send(limit);
  expect(at.status, at.stderr).toBe(0);
  expect(await send(limit + 1)).toMatchObject({ status: 2, stderr: expect.stringContaining(`${limit}`) });
});
