/** The case study's pipeline: how fast it simulates, and what ten times of everything does to the cost of a step. */
import type { Costs, Repository, Scenario } from "@tritonsim/core";
import { CASE_STUDY, files, inTurns, library, middle, report, timed } from "./harness.ts";

/** One round's ratio is off by a tenth or more, and V8 is still compiling in the first ten. */
const ROUNDS = 61;
/** For runs that are ten times as long. */
const LONG_ROUNDS = 9;
const REQUESTS = 25_000;
const CONCURRENCY = 8;
const TARGET = 1.5;
const SEARCH = { effort: 0.1, trusted: true, ranges: false };

interface Setup {
  repository: Repository;
  costs: Costs;
  scenario: Scenario;
}

/** Ten copies of every model under new names, sharing the host and the load. */
function tenPipelines({ repository, costs, scenario }: Setup): Setup {
  const names = new RegExp(`"(${[...repository.models.keys()].join("|")})"`, "g");
  const copies = Array.from({ length: 10 }, (_, copy) => (text: string) => text.replace(names, `"$1_${copy}"`));
  const configs = Object.fromEntries([...repository.models].map(([name, { text }]) => [name, text]));
  const copied = <T>(table: Record<string, T>, rename: (value: T, copy: (text: string) => string) => T) =>
    Object.fromEntries(
      copies.flatMap((copy, index) =>
        Object.entries(table).map(([name, value]) => [`${name}_${index}`, rename(value, copy)]),
      ),
    );
  return {
    repository: library.parseRepository(copied(configs, (text, copy) => copy(text))),
    costs: { ...costs, models: copied(costs.models ?? {}, (cost, copy) => JSON.parse(copy(JSON.stringify(cost)))) },
    scenario: {
      ...scenario,
      concurrency: 10 * CONCURRENCY,
      mix: copies.map((_, index) => ({ model: `${CASE_STUDY.model}_${index}` })),
    },
  };
}

/** Ten times the instances of every model, with the requests to keep them busy. */
function tenTimesTheInstances({ repository, costs, scenario }: Setup): Setup {
  const settings = [...repository.models.values()].flatMap(({ name, config: { instance_group } }) =>
    instance_group.slice(0, 1).map(({ count }) => `${name}.instance_group.count=${10 * count}`),
  );
  return {
    repository: library.applySettings(repository, settings),
    costs,
    scenario: { ...scenario, concurrency: 10 * CONCURRENCY },
  };
}

/** Simulates a set-up, without the checks that are paid once. A step is one request to one model. */
function measure({ repository, costs, scenario }: Setup): { msPerStep: number; speedUp: number } {
  const { cpuMs, result } = timed(() => library.simulate(repository, costs, scenario, { trusted: true }));
  const { models = {}, requestCount = 0, simulatedSeconds = 0 } = result.points[0] ?? {};
  const steps = Object.values(models).reduce((sum, model) => sum + model.requestsPerEntry * requestCount, 0);
  return { msPerStep: cpuMs / steps, speedUp: (1000 * simulatedSeconds) / cpuMs };
}

/** Prints the speed of the case study, the cost of a short run, and the cost of a step at ten times the size. */
export function benchScaling(): void {
  const base: Setup = {
    repository: files.readRepository(CASE_STUDY.repository),
    costs: files.readProfile(CASE_STUDY.profile),
    scenario: { model: CASE_STUDY.model, concurrency: CONCURRENCY, requests: REQUESTS },
  };
  const larger = Object.entries({
    requests: { ...base, scenario: { ...base.scenario, requests: 10 * REQUESTS } },
    models: tenPipelines(base),
    instances: tenTimesTheInstances(base),
    "queue depth": { ...base, scenario: { ...base.scenario, concurrency: 10 * CONCURRENCY } },
  });
  const runs = Array.from({ length: 15 }, () => measure(base));
  const speedUp = Math.round(middle(runs.map((run) => run.speedUp)));
  console.log(
    `Case study at concurrency ${CONCURRENCY}: ${speedUp.toLocaleString("en")} simulated seconds per second, ` +
      `${Math.round(1e6 * middle(runs.map((run) => run.msPerStep)))} ns per request and step`,
  );
  for (const [what, setup] of larger) {
    const { ratio } = inTurns(
      what === "requests" ? LONG_ROUNDS : ROUNDS,
      () => measure(base).msPerStep,
      () => measure(setup).msPerStep,
    );
    report(`  at ten times the ${what}: ${ratio.toFixed(2)}x the cost`, `at most ${TARGET}x`, ratio <= TARGET);
  }
  const brief = { ...base.scenario, requests: undefined };
  const candidateMs = () => timed(() => library.simulate(base.repository, base.costs, brief, SEARCH)).cpuMs;
  const briefMs = middle(Array.from({ length: 100 }, candidateMs));
  console.log(`  one candidate of a search (effort ${SEARCH.effort}): ${briefMs.toFixed(2)} ms`);
}
