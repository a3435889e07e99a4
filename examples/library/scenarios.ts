/** Predictions for a scenario file, a mix, recorded arrivals and a day. Run it in the clone. */
import assert from "node:assert";
import { applySettings, parseScenario, simulate, simulateDay, sloMisses } from "tritonsim";
import { readArrivals, readDemand, readProfile, readRepository, readScenario } from "tritonsim/files";

const repository = readRepository("model_repository");
const profile = readProfile("examples/case_study.profile.yaml");

// A long queue delay breaks the SLO of the gate's scenario.
const { model, cameras, fps, slo } = readScenario("examples/gate.scenario.yaml");
const delayed = applySettings(repository, ["rt-detr.dynamic_batching.max_queue_delay_microseconds=200000"]);
const [now, after] = [repository, delayed].map((one) => simulate(one, profile, { model, cameras, fps }).points[0]);
assert(now && after && slo);
assert.deepEqual([sloMisses(now, slo).length, sloMisses(after, slo).length], [0, 1]);

// A mix draws each request's kind by weight, and each kind gets its own figures.
const { mix } = parseScenario("version: 1\nmix: [{ model: rt-detr, weight: 9 }, { model: reid }]");
const [detections, descriptors] = simulate(repository, profile, { mix, requestRate: 50 }).points[0]?.kinds ?? [];
assert(detections && descriptors && detections.throughput > 7 * descriptors.throughput);

// Recorded requests are played once, and each has its own end.
const exact = { model: "rt-detr", costs: { "rt-detr": "20+5n" } };
const [played] = simulate(repository, {}, { ...exact, arrivals: readArrivals("examples/arrivals.csv") }).points;
assert.deepEqual(
  played?.requests?.map(({ endMs }) => endMs),
  [25, 75, 75, 115, 115],
);

// Six replicas of 133 requests a second do not carry the example day's peak of 1,000.
const fleet = { ...exact, replicas: 6, slo: { p99Ms: 500 } };
const day = simulateDay(repository, {}, fleet, readDemand("examples/day/demand.csv"), { method: "responses" });
assert(day.minutesOutsideSlo > 60);
