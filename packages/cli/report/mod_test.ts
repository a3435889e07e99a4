/** The built page, opened in real Chromium. */
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { formatNumber, parseRepository } from "@tritonsim/core";
import { type Browser, chromium } from "playwright-core";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { BIN, onPath, ROOT, scratch, testIf, tritonsim } from "../../../tests/support/mod.ts";
import { reportPage } from "./page.ts";

const executablePath = process.env.TRITONSIM_CHROMIUM ?? onPath("chromium") ?? onPath("google-chrome");
const browserTest = testIf(executablePath !== undefined, "no chromium is on PATH, and TRITONSIM_CHROMIUM is not set");

const PIPELINE = ["model_repository", "-m", "ensemble_python", "--profile", "examples/case_study.profile.yaml"];
const DEMO = ["simulate", ...PIPELINE, "--concurrency-range", "8", "--requests", "400"];
const BATCHING = 'backend: "python" max_batch_size: 8 dynamic_batching { preferred_batch_size: [4] }';

let launched: Promise<Browser> | undefined;
afterAll(async () => (await launched)?.close());

function written(args) {
  const file = join(scratch(), "report.html");
  const { status, stderr } = tritonsim([...args, "--html", file]);
  expect(status, stderr).not.toBe(2);
  return file;
}

function pageFile(report) {
  const text = reportPage(report, (name) => readFileSync(join(ROOT, "dist", name), "utf8"));
  return join(scratch({ "report.html": text }), "report.html");
}

/** One model that takes 10 ms, with four requests in flight. */
function setup(name, more) {
  const unchanged = parseRepository({ [name]: 'backend: "python"' });
  const scenario = { costs: { [name]: 10 }, concurrency: 4, requests: 200 };
  return { unchanged, repositoryPaths: ["models"], settings: [], profile: { version: 1 }, scenario, ...more };
}

/** Opens a page. When the test ends, the page must have logged nothing and asked for nothing. */
async function open(file, options = {}) {
  const url = pathToFileURL(file).href;
  launched ??= chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  const page = await (await launched).newPage(options);
  const faults = [];
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on(
    "request",
    (request) => request.url() === url || request.url().startsWith("blob:") || faults.push(request.url()),
  );
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  await settled(page);
  return page;
}

function settled(page) {
  return page.waitForSelector("[aria-busy=true]", { state: "detached", timeout: 120_000 });
}

async function move(page, slider, value) {
  await page.getByRole("slider", { name: slider, exact: true }).fill(String(value));
  await settled(page);
}

function figures(page) {
  return page.locator(".tile .figure b").allTextContents();
}

function oneModel(...flags) {
  return written(["simulate", scratch({ "m/config.pbtxt": BATCHING }), "--cost", "m=10", ...flags]);
}

browserTest("sliders give the numbers of the command that the page shows", async () => {
  const page = await open(written(DEMO));
  const before = await figures(page);
  await move(page, "detect_postprocessing_reid Instances", 4);
  await move(page, "rt-detr Max batch", 6);
  await move(page, "rt-detr Queue delay", 3000);
  await move(page, "Concurrency", 13);
  await move(page, "GPUs", 2);
  const command = await page.locator("#command").textContent();
  expect(command).toContain("--set detect_postprocessing_reid.instance_group.count=4");
  const script = `tritonsim() { "$NODE" "$BIN" "$@" --json; }\n${command}`;
  const env = { ...process.env, NODE: process.execPath, BIN };
  const [point] = JSON.parse(spawnSync("sh", ["-c", script], { cwd: ROOT, encoding: "utf8", env }).stdout).points;
  expect(point).toMatchObject({
    concurrency: 13,
    models: { detect_postprocessing_reid: { instances: 4 }, reid: { instances: 2 } },
  });
  expect(await figures(page)).toEqual([point.throughput, point.latencyMs.mean, point.latencyMs.p99].map(formatNumber));
  expect(await figures(page)).not.toEqual(before);
  await page.getByRole("button", { name: "Reset" }).click();
  await settled(page);
  expect(await figures(page)).toEqual(before);
});

browserTest("every chart is drawn, and fits a screen of 375 px", async () => {
  const page = await open(written(DEMO), { viewport: { width: 375, height: 700 } });
  const marks = {
    Throughput: ".band",
    Latency: ".line",
    Pipeline: ".edge",
    "Where the time goes": ".queue",
    "Batch sizes": "rect",
    Timeline: "rect.work",
  };
  for (const [name, mark] of Object.entries(marks)) {
    await page.getByRole("region", { name, exact: true }).locator(mark).first().waitFor({ state: "attached" });
  }
  const models = ["Client", "detect_preprocessing", "rt-detr", "detect_postprocessing_reid", "reid"];
  expect(await page.locator(".node b").allTextContents()).toEqual(models);
  expect(await page.locator(".timeline h3").allTextContents()).toEqual(["GPU 0", "CPU"]);
  expect(await page.content()).not.toMatch(/="[^"<>]{0,40}(NaN|Infinity)[^"<>]{0,40}"[ >]/);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
});

browserTest("the keyboard alone switches the theme and moves a slider", async () => {
  const page = await open(oneModel("--concurrency-range", "1"), { colorScheme: "dark" });
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  expect(await background()).toBe("rgb(16, 19, 24)");
  for (const key of ["Tab", "Enter", "Tab", "Tab", "ArrowRight"]) await page.keyboard.press(key);
  await settled(page);
  expect(await background()).toBe("rgb(244, 245, 247)");
  expect(await page.locator("h1").textContent()).toContain("with concurrency 2");
});

browserTest("a setting that Triton would refuse, and an overload, are explained", async () => {
  const page = await open(oneModel("--request-rate-range", "300", "--slo", "p99=50"));
  expect(await page.locator(".notice.good").textContent()).toBe("The SLO is met.");
  await move(page, "m Max batch", 2);
  expect(await page.locator(".notice.bad").textContent()).toMatch(/^m: .*preferred/);
  expect(await page.locator(".tile:visible, .chart:visible").count()).toBe(0);
  await move(page, "m Max batch", 4);
  await move(page, "Requests/s", 600);
  expect(await page.locator("h1").textContent()).toMatch(
    /^m is overloaded with 600 requests\/s: it serves 40\d items\/s/,
  );
});

browserTest("a model named </script><img src=x> stays text, as does markup in every other part", async () => {
  const name = "</script><img src=x>";
  const text = `<!--<script>${name}`;
  const page = await open(
    pageFile({
      command: text,
      setups: [setup(name, { label: undefined }), setup(name, { label: text })],
      measured: [text, name].map((label) => ({
        label,
        points: [{ concurrency: 1, throughput: 1, latencyMs: { mean: 1 } }],
      })),
      findings: [{ heading: text, items: [{ text, command: text }] }],
      tables: [{ heading: text, header: [text], rows: [[text]] }],
      diff: `+${text}`,
      front: { xLabel: text, yLabel: text, points: [{ x: 1, y: 1, label: text, chosen: true }] },
    }),
  );
  await move(page, `${name} Instances`, 2);
  expect(await page.locator("h1").textContent()).toContain(`${name} serves 200 items/s`);
  expect(await page.locator(".node b").allTextContents()).toEqual(["Client", name]);
  expect(await page.locator(".added").textContent()).toBe(`+${text}\n`);
  expect(await page.locator("#command").textContent()).toContain(`--set '${name}.instance_group.count=2'`);
  expect(await page.locator("img").count()).toBe(0);
});

browserTest("set-ups share the charts, and measured points go once their configs are changed", async () => {
  const measured = [{ concurrency: 2, throughput: 95, latencyMs: { mean: 21 } }];
  const setups = [
    setup("m", { label: "one", measured }),
    setup("m", { label: "two", settings: ["m.instance_group.count=2"] }),
  ];
  const page = await open(pageFile({ command: "compare", headline: "Two is faster", setups }));
  const chart = page.getByRole("region", { name: "Throughput" });
  await chart.locator("path.measured").waitFor();
  expect(await chart.locator("polyline").count()).toBe(2);
  await move(page, "m Instances", 3);
  await chart.locator("polyline.series-1").waitFor({ state: "attached" });
  expect(await chart.locator(".measured").count()).toBe(0);
  await page.getByLabel("Set-up").selectOption("two");
  await settled(page);
  expect((await figures(page))[0]).toBe("200");
  expect(await page.locator("h1").textContent()).toBe("Two is faster");
  expect(await page.locator(".headline").textContent()).toMatch(/^m \(two\) serves 200 items/);
  expect(await chart.locator("polyline").last().getAttribute("class")).toBe("line series-1");
});

browserTest("scripted arrivals get a timeline and no curve", async () => {
  const arrivals = join(scratch({ "a.csv": "arrival_ms\n0\n1\n2\n40\n" }), "a.csv");
  const page = await open(oneModel("--arrivals", arrivals));
  await page.locator(".on-work").first().waitFor();
  expect(await page.locator(".on-work").allTextContents()).toEqual(["1", "2", "1"]);
  expect(await page.locator(".curves:visible").count()).toBe(0);
  expect(await page.locator("#command").textContent()).toContain("--arrivals a.csv");
});

test("the page holds no absolute path and none of the models' Python", () => {
  const text = readFileSync(
    written(DEMO.map((word) => (/^(model_repository|examples)/.test(word) ? join(ROOT, word) : word))),
    "utf8",
  );
  expect(text).toContain('"fileWords":["model_repository","--profile","examples/case_study.profile.yaml"]');
  expect(text).not.toContain(`${ROOT}/`);
  expect(text).not.toContain("TritonPythonModel");
});
