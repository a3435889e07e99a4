/** The case study's page in Chromium: how long after a slider moves each stage of its answer is painted. */
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium, type Page } from "playwright-core";
import { findChromium } from "../scripts/programs.ts";
import { middle, report, SIMULATE } from "./harness.ts";

const TARGET_MS = 50;

/** Each is one step up. None comes back to an earlier state, whose answer the page would remember. */
const SLIDERS = ["Concurrency", "rt-detr Max batch", "detect_postprocessing_reid Instances", "rt-detr Queue delay, µs"];
const ROUNDS = 5;

/** By the page's own clock: from the input event until the frame that shows each stage has been rendered. */
function move(page: Page, name: string): Promise<Record<string, number>> {
  return page.locator(`[type=range][aria-label="${name}"]`).evaluate(
    (range: HTMLInputElement) =>
      new Promise<Record<string, number>>((resolve) => {
        const times: Record<string, number> = {};
        const start = performance.now();
        const observer = new MutationObserver(() => {
          const stage = document.querySelector("[data-stage]")?.getAttribute("data-stage") ?? "";
          requestAnimationFrame(() =>
            setTimeout(() => {
              times[stage] = performance.now() - start;
              if (stage !== "curves") return;
              observer.disconnect();
              resolve(times);
            }),
          );
        });
        observer.observe(document.body, { subtree: true, attributeFilter: ["data-stage"] });
        range.stepUp();
        range.dispatchEvent(new Event("input"));
      }),
  );
}

async function timeMoves(executablePath: string, file: string): Promise<Record<string, number>[]> {
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
  try {
    const page = await browser.newPage();
    await page.goto(pathToFileURL(file).href);
    await page.waitForSelector("[data-stage=curves]");
    const moves = [];
    for (let round = 0; round < ROUNDS; round++) for (const name of SLIDERS) moves.push(await move(page, name));
    return moves;
  } finally {
    await browser.close();
  }
}

/** Prints the medians. */
export async function benchSlider(): Promise<void> {
  const executablePath = findChromium();
  if (!executablePath) return console.log("Sliders: skipped, since no chromium is on PATH");
  const folder = mkdtempSync(join(tmpdir(), "tritonsim-bench-"));
  try {
    const file = join(folder, "report.html");
    execFileSync(process.execPath, [...SIMULATE, "--html", file]);
    const moves = await timeMoves(executablePath, file);
    const timesOf = (stage: string) => moves.flatMap((times) => times[stage] ?? []);
    const ms = (stage: string) => `${middle(timesOf(stage)).toFixed(0)} ms`;
    const slowest = Math.max(...timesOf("draft")).toFixed(0);
    report(
      `A slider redraws the page with rough figures in ${ms("draft")} (median of ${moves.length} moves; slowest ${slowest} ms)`,
      `${TARGET_MS} ms`,
      middle(timesOf("draft")) <= TARGET_MS,
    );
    console.log(`  the command's own figures after ${ms("figures")}, and the curves after ${ms("curves")}`);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
