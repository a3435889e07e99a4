// A user's program, as it ran against 0.1.0. Run it from the project's root.
import assert from "node:assert";
import * as tritonsim from "tritonsim";
import { readProfile, readRepository, readRuns, readScenario } from "tritonsim/files";

const { calibrate, checkRepository, compare, explain, plan, simulate, sloMisses, suggestChanges } = tritonsim;
const repository = readRepository(["examples/explain/model_repository"]);
const profile = readProfile("tests/releases/0.1.0/profile.yaml");
const runs = readRuns(["tests/releases/0.1.0/run"]);
const scenario = { model: "pipeline", concurrency: 4, slo: { p99Ms: 1 } };

assert.equal(checkRepository(repository).ok, true);
assert.equal(readScenario("tests/releases/0.1.0/scenario.yaml").fps, 5);
assert.equal(explain(runs).model, "m");

const [point] = simulate(repository, profile, scenario, { effort: 0.2, ranges: true }).points;
assert.ok(point.throughputRange[0] <= point.throughput && point.throughput <= point.throughputRange[1]);
assert.ok(Array.isArray(point.doubts) && point.models.detector.meanBatchSize >= 1 && point.bottleneck.ceiling > 0);
assert.equal(sloMisses(point, scenario.slo).length, 1);
assert.equal(compare([{ label: "now", repository, profile, scenario }]).verdict, "failed");

const fitted = calibrate(runs, { hostCores: 2 });
assert.equal(tritonsim.parseProfile(tritonsim.formatProfile(fitted.profile)).runs[0].model, "m");

const net = tritonsim.parseRepository({ net: 'backend: "python" instance_group { kind: KIND_CPU }' });
const costs = { host: { cores: 4 }, models: { net: { infer: 10 } } };
const { met, finalists } = await plan(net, costs, { slo: { p99Ms: 50 } }, { goal: "throughput", effort: 0.3 });
assert.deepEqual([met, finalists[0].misses, finalists[0].settings], [true, [], ["net.instance_group.count=4"]]);
assert.equal(suggestChanges(net, costs, { concurrency: 2 })[0].improves, "throughput");
assert.throws(() => simulate(net, {}, {}), tritonsim.InputError);
