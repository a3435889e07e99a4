/** From measurements to a profile, and from later monitoring to whether that still holds. Run it in the clone. */
import assert from "node:assert";
import { readFileSync } from "node:fs";
import { calibrate, drift, formatProfile, formatRun, InputError, parseProfile, parseRuns } from "tritonsim";
import { readRepository, readRuns } from "tritonsim/files";

// A day of monitoring, in which the detector took 12+3n ms, gives a profile.
const [day] = readRuns(["examples/monitoring"]);
assert(day);
const text = formatProfile(calibrate([day], { hostCores: 8 }).profile);
const profile = parseProfile(text);

// It fits that day, and a profile of a quicker detector does not.
const repository = readRepository("examples/monitoring/model_repository");
assert.equal(drift(repository, profile, day).verdict, "ok");
const outdated = drift(repository, { ...profile, models: { ...profile.models, detector: { infer: "6+2n" } } }, day);
assert.deepEqual([outdated.verdict, outdated.models[0]?.model], ["refuted", "detector"]);

// Any measurement can be kept as run.json.
const path = "examples/explain/printout.txt";
const [printout] = parseRuns([{ path, text: readFileSync(path, "utf8") }]);
assert(printout);
const [kept] = parseRuns([{ path: "run.json", text: formatRun(printout) }]);
assert.equal(kept?.points[0]?.throughput, printout.points[0]?.throughput);

// Input that you can put right says where, and how.
assert.throws(
  () => parseProfile("version: 1\nmodles: {}\n", "profile.yaml"),
  (error) => error instanceof InputError && error.place.line === 2 && error.fix === 'Did you mean "models"?',
);
