/** Simulated requests per second, through the public `simulate`, beside SimPy models of the same systems. */
import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import type { Costs, Scenario } from "@tritonsim/core";
import { ROOT } from "../scripts/project_files.ts";
import { inTurns, library, report, timed } from "./harness.ts";

const ROUNDS = 11;
const REQUESTS = { ours: 600_000, simpy: 25_000 };

/** Where the benchmark puts a Python with SimPy, if it finds none. */
const PREFIX = join(ROOT, ".tools/simpy");

const TENSORS = 'input { name: "IN" data_type: TYPE_FP32 dims: 4 } output { name: "OUT" data_type: TYPE_FP32 dims: 4 }';

function stage(instances: number, maxBatch: number): string {
  return `backend: "python" max_batch_size: ${maxBatch} ${TENSORS} dynamic_batching {} instance_group { count: ${instances} kind: KIND_CPU }`;
}

function step(model: string, from: string, to: string): string {
  return `step { model_name: "${model}" model_version: -1 input_map { key: "IN" value: "${from}" } output_map { key: "OUT" value: "${to}" } }`;
}

interface Case {
  title: string;
  /** Its name in `simpy_models.py`. */
  name: string;
  /** The least ratio to SimPy. */
  target: number;
  /** A second SimPy model that leaves out all it can. It is shown for scale, and has no target. */
  bare?: string;
  configs: Record<string, string>;
  costs: Costs;
  scenario: Scenario;
}

const CASES: Case[] = [
  {
    title: "M/M/1 at load 0.9",
    name: "mm1",
    target: 35,
    configs: { server: 'backend: "python" instance_group { kind: KIND_CPU }' },
    costs: { models: { server: { infer: { ms: 1, distribution: "exponential" } } } },
    scenario: { requestRate: 900, distribution: "poisson" },
  },
  {
    title: "Three batching stages",
    name: "ensemble",
    target: 45,
    bare: "bare",
    configs: {
      a: stage(2, 8),
      b: stage(1, 16),
      c: stage(2, 8),
      all: `platform: "ensemble" max_batch_size: 8 ${TENSORS}
        ensemble_scheduling { ${step("a", "IN", "x")} ${step("b", "x", "y")} ${step("c", "y", "OUT")} }`,
    },
    costs: { models: { a: { infer: "1+1.5n" }, b: { infer: "4+0.5n" }, c: { infer: "2+1n" } } },
    scenario: { requestRate: 800, distribution: "poisson" },
  },
];

/** The versions of SimPy and Python, if this interpreter has SimPy 4. */
function versionsOf(python: string): string | undefined {
  const code = "import platform, simpy; print('SimPy', simpy.__version__, 'on Python', platform.python_version())";
  const { stdout } = spawnSync(python, ["-c", code], { encoding: "utf8" });
  return stdout?.startsWith("SimPy 4.") ? stdout.trim() : undefined;
}

function findPython(): string | undefined {
  const own = join(PREFIX, "bin/python3");
  const found = [process.env.TRITONSIM_PYTHON ?? own, own, "python3"].find(versionsOf);
  if (found !== undefined) return found;
  const channel = ["--override-channels", "--channel", "conda-forge"];
  spawnSync("micromamba", ["create", "--yes", "--quiet", "--prefix", PREFIX, ...channel, "python=3.12", "simpy=4"], {
    stdio: ["ignore", "ignore", "inherit"],
  });
  return [own].find(versionsOf);
}

/** One side of a comparison. A run gives its CPU time for each request, and leaves the mean latency that it found. */
class Side {
  private meanMs = Number.NaN;

  constructor(
    private readonly requests: number,
    private readonly simulate: () => { cpuMs: number; meanMs: number },
  ) {}

  readonly run = (): number => {
    const { cpuMs, meanMs } = this.simulate();
    this.meanMs = meanMs;
    return cpuMs / this.requests;
  };

  describe(msPerRequest: number): string {
    const rate = Math.round(1000 / msPerRequest).toLocaleString("en");
    return `${rate} requests/s, mean latency ${this.meanMs.toFixed(1)} ms`;
  }
}

function ourSide({ configs, costs, scenario }: Case): Side {
  const repository = library.parseRepository(configs);
  // The warm-up is simulated too, and is a tenth of the measured requests.
  return new Side(1.1 * REQUESTS.ours, () => {
    const { cpuMs, result } = timed(() =>
      library.simulate(repository, costs, { ...scenario, requests: REQUESTS.ours }),
    );
    return { cpuMs, meanMs: result.points[0]?.latencyMs.mean ?? Number.NaN };
  });
}

function simpySide(python: string, system: string): Side {
  const args = [join(import.meta.dirname, "simpy_models.py"), system, String(REQUESTS.simpy)];
  return new Side(REQUESTS.simpy, () => JSON.parse(execFileSync(python, args, { encoding: "utf8" })));
}

/** Runs each case on both sides in turns, and prints the ratios. The mean latencies show that the models agree. */
export function benchSimpy(): void {
  const python = findPython();
  if (python === undefined) {
    console.log("SimPy: skipped. Install micromamba, or set TRITONSIM_PYTHON to a Python that has SimPy 4");
    return;
  }
  console.log(`Baseline: ${versionsOf(python)}`);
  for (const one of CASES) {
    const [ours, simpy] = [ourSide(one), simpySide(python, one.name)];
    const { first, second, ratio } = inTurns(ROUNDS, ours.run, simpy.run);
    console.log(`${one.title}: ${ours.describe(first)}`);
    report(`  SimPy: ${simpy.describe(second)}: ${ratio.toFixed(1)}x`, `at least ${one.target}x`, ratio >= one.target);
    if (one.bare === undefined) continue;
    const bare = simpySide(python, one.bare);
    const versus = inTurns(ROUNDS, ours.run, bare.run);
    console.log(
      `  SimPy with no batcher and no statistics: ${bare.describe(versus.second)}: ${versus.ratio.toFixed(1)}x`,
    );
  }
}
