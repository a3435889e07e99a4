/** Against a real Prometheus on loopback, which gets its series by scraping them, with their times, from a server here. */
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { findTime, parseRuns } from "@tritonsim/core";
import { monitoringPages, Prometheus } from "@tritonsim/triton/monitoring";
import { expect, onTestFinished, test, vi } from "vitest";
import { BIN, onPath, SHARED, scratch, testIf } from "../../../tests/support/mod.ts";
import { modelConfig } from "../../analysis/calibrate/testdata/recording.ts";
import { scrapeFiles } from "../../analysis/windows/testdata/monitored.ts";

const PROGRAM = onPath("prometheus");
const prometheusTest = testIf(PROGRAM !== undefined, "prometheus is not on the PATH");
const recordedTest = testIf(
  PROGRAM !== undefined && existsSync(SHARED),
  "prometheus, or the reference data in ../shared, is absent",
);

const NET = modelConfig({ batcher: "dynamic_batching {}" });
const MODELS = { "models/net/config.pbtxt": NET };

function tritonsim(line, cwd, env = {}) {
  return new Promise((resolve) => {
    execFile(
      process.execPath,
      [BIN, ...line.split(" ")],
      { cwd, env: { ...process.env, ...env } },
      (error, stdout, stderr) => resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
  });
}

async function serve(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return { server, address: `127.0.0.1:${server.address().port}` };
}

/** Scrapes under new names, so that the last was a minute ago. Prometheus refuses samples of more than an hour ago. */
function recent(files) {
  const times = Object.keys(files).map((name) => findTime(name).seconds);
  const shift = Math.round(Date.now() / 1000 - 60 - Math.max(...times));
  return Object.fromEntries(Object.values(files).map((text, n) => [`${(times[n] + shift).toFixed(3)}.prom`, text]));
}

/** Starts a Prometheus that holds each job's scrapes. */
async function prometheusWith(jobs, ...flags) {
  const left = new Map(Object.entries(jobs));
  const { address: target } = await serve((request, response) => {
    const scrapes = Object.entries(left.get(request.url.slice(1)) ?? {});
    left.delete(request.url.slice(1));
    const lines = scrapes.flatMap(([name, text]) =>
      text.match(/^nv_.*/gm).map((line) => `${line} ${name.replace(/\D/g, "")}\n`),
    );
    response.setHeader("content-type", "text/plain; version=0.0.4").end(lines.join(""));
  });
  const scrape_configs = Object.keys(jobs).map((job) => ({
    ...{ job_name: job, metrics_path: `/${job}`, scrape_interval: "2s" },
    static_configs: [{ targets: [target], labels: { pod: job } }],
  }));
  const folder = scratch({ "config.yml": JSON.stringify({ scrape_configs }) });
  const { server, address } = await serve(() => {});
  await once(server.close(), "close");
  const child = spawn(PROGRAM, ["--config.file=config.yml", `--web.listen-address=${address}`, ...flags], {
    cwd: folder,
    stdio: "ignore",
  });
  onTestFinished(async () => {
    if (child.kill()) await once(child, "exit");
  });
  const scraped = async () => (await (await fetch(`http://${address}/api/v1/query?query=up`)).json()).data.result;
  await vi.waitFor(async () => expect(await scraped()).toHaveLength(scrape_configs.length), {
    timeout: 60_000,
    interval: 300,
  });
  return `http://${address}`;
}

function profileIn(cwd, file) {
  const { runs, ...costs } = JSON.parse(readFileSync(join(cwd, file), "utf8"));
  return costs;
}

recordedTest(
  "a real Triton's scrapes give the same profile from Prometheus, from what was saved, and from their folder",
  async () => {
    const root = join(SHARED, "truth/sweeps/ensemble-chain/production");
    const names = readdirSync(join(root, "metrics")).sort();
    const scrapes = recent(
      Object.fromEntries(names.map((name) => [name, readFileSync(join(root, "metrics", name), "utf8")])),
    );
    const url = await prometheusWith({ triton: scrapes });
    const cwd = scratch();
    const start = `calibrate ${root}/model_repository --host-cores 2`;
    const { saved } = JSON.parse(
      (await tritonsim(`${start} --prometheus ${url} --since 24h -o url.json --json`, cwd)).stdout,
    );
    await tritonsim(`${start} ${saved} -o saved.json`, cwd);
    await tritonsim(`${start} ${scratch(scrapes)} -o folder.json`, cwd);
    expect(profileIn(cwd, "url.json").models.second.infer.ms).toMatch(/^15\.\d+\+2\.\d+n$/);
    for (const other of ["saved.json", "folder.json"])
      expect(profileIn(cwd, other)).toEqual(profileIn(cwd, "url.json"));
  },
  240_000,
);

prometheusTest(
  "a selector picks one deployment, pages stay within the server's limit, and too much is thinned",
  async () => {
    const rates = Array.from({ length: 40 }, (_, n) => 20 + 4 * n);
    const [fast, slow] = ["10+1n", "14+2n"].map((infer) =>
      recent(scrapeFiles({ net: NET }, { models: { net: { infer } } }, rates, { requests: 300 })),
    );
    const url = await prometheusWith({ fast, slow }, "--query.max-samples=150");
    const cwd = scratch(MODELS);
    await tritonsim(
      `calibrate models --prometheus ${url}/graph --since 20m --selector job="fast" --save kept -o url.json`,
      cwd,
    );
    await tritonsim(`calibrate models ${scratch(fast)} -o folder.json`, cwd);
    expect(readdirSync(join(cwd, "kept")).length).toBeGreaterThan(4);
    expect(profileIn(cwd, "url.json")).toEqual(profileIn(cwd, "folder.json"));

    const verify = (job) =>
      tritonsim(`verify models --profile url.json --prometheus ${url} --since 1h --selector {job="${job}"}`, cwd);
    expect(await verify("fast")).toMatchObject({ status: 0, stdout: expect.stringContaining("still fits") });
    expect(await verify("slow")).toMatchObject({ status: 1, stdout: expect.stringMatching(/net takes \d\d% longer/) });
    expect(await verify("none")).toMatchObject({ status: 2, stderr: expect.stringContaining("It has no sample") });
    expect(await verify('"')).toMatchObject({ status: 2, stderr: expect.stringContaining("Write --selector as in") });

    const [files, warnings, toSeconds] = [[], [], Date.now() / 1000 - 60];
    const query = {
      fromSeconds: toSeconds - 600,
      toSeconds,
      selector: 'job="fast"',
      maxSamples: 200,
      onWarning: (text) => warnings.push(text),
    };
    for await (const { text } of monitoringPages(new Prometheus(url), query))
      files.push({ path: `${files.length}`, text });
    expect(warnings).toEqual([expect.stringContaining("one every 45 s is fetched")]);
    expect(new Set(parseRuns(files)[0].monitoring.windows.map(({ seconds }) => seconds))).toEqual(new Set([45]));
  },
  240_000,
);

test("a token or a password is sent and never shown, and a fetch that fails leaves nothing behind", async () => {
  const seen = [];
  const { address } = await serve((request, response) => {
    seen.push(request.headers.authorization);
    response.writeHead(request.url.startsWith("/page") ? 200 : 401).end("<html>");
  });
  const cwd = scratch(MODELS);
  const calibrate = (url, env) => tritonsim(`calibrate models --prometheus ${url} -o p.yaml`, cwd, env);
  const results = [
    await calibrate(address, { PROMETHEUS_TOKEN: "secret\n" }),
    await calibrate(`http://me:secret%21@${address}`),
    await calibrate(`${address}/page`),
  ];
  expect(seen).toEqual(["Bearer secret", `Basic ${btoa("me:secret!")}`, undefined]);
  expect(
    results.map(({ status, stderr }) => [status, /refused access|not as Prometheus|secret/.exec(stderr)[0]]),
  ).toEqual([
    [2, "refused access"],
    [2, "refused access"],
    [2, "not as Prometheus"],
  ]);
  expect([JSON.stringify(results).includes("secret"), readdirSync(cwd)]).toEqual([false, ["models"]]);
}, 60_000);

test.each([
  ["models --since 1h", "without --prometheus"],
  ["models --prometheus ftp://x", "Cannot read the address"],
  ["models --prometheus 127.0.0.1:1 --since yesterday", "Write a length"],
  ["models --prometheus 127.0.0.1:1 --since 2026-03-02 --until 2026-03-01", "ends before it starts"],
  ["models --prometheus 127.0.0.1:1 --save models", "is not empty"],
  ["absent --prometheus 127.0.0.1:1", "no such file"],
])(
  "calibrate %s is refused before any query",
  async (line, message) => {
    expect(await tritonsim(`calibrate ${line} -o p.yaml`, scratch(MODELS))).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(message),
    });
  },
  60_000,
);
