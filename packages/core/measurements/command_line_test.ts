import fc from "fast-check";
import { expect, test } from "vitest";
import { mutated } from "../config/testdata/arbitraries.ts";
import { perfAnalyzerCommand, perfAnalyzerSettings, serverSettings } from "./command_line.ts";

test("perfAnalyzerCommand changes flags, quotes words, and leaves out the run's output files", () => {
  const command = "perf_analyzer -m 'my model' --async --concurrency-range=1:4 -f perf.csv | tee log";
  expect(perfAnalyzerCommand({ command }, { "--concurrency-range": "8", "--async": false, "-v": true })).toBe(
    "perf_analyzer -m 'my model' --concurrency-range 8 -v",
  );
});

test.each([
  ["--request-rate 80 --warmup-request-count 9 -b 4", { "--concurrency-range": "1:8" }, "-b 4 --concurrency-range 1:8"],
  [
    "--conc=2 -a --binary-search -l 50",
    { "--request-rate-range": "5", "--sync": true },
    "-l 50 --request-rate-range 5 --sync",
  ],
  [
    "-t4 -fout.csv --request-count 500 --sync",
    { "--concurrency-range": "9", "--async": true },
    "--concurrency-range 9 --async",
  ],
  [
    "-z --request-intervals gaps.txt",
    { "--input-data": "real.json" },
    "--request-intervals gaps.txt --input-data real.json",
  ],
])("perfAnalyzerCommand drops what perf_analyzer refuses beside the new flags: %s", (flags, changes, expected) => {
  expect(perfAnalyzerCommand({ command: `perf_analyzer -m a ${flags}` }, changes)).toBe(
    `perf_analyzer -m a ${expected}`,
  );
});

test("a flag that is cut short is read as perf_analyzer reads it", () => {
  const settings = perfAnalyzerSettings("perf_analyzer -m a --request-rate 8 --request-dist=poisson --shared system");
  expect(settings).toMatchObject({ distribution: "poisson", sharedMemory: true });
});

test("a command is read up to 8,000 characters after the program's name", () => {
  const ofLength = (length) => serverSettings(`tritonserver${" -v".padEnd(length - 29)} --rate-limit=execution_count`);
  expect([8000, 8001].map((length) => ofLength(length).rateLimit)).toEqual([true, false]);
});

test("a damaged command gives sound settings, which the command that repeats it gives again", () => {
  const command = `-m 'my model' -b2 -i grpc --shape "in:3,4" --bls-composing-models a,b:2 --max-threads=4 --rate-limit-resource R:2 2>&1`;
  fc.assert(
    fc.property(mutated(fc.constant(command), [..."'\"\\ =-:,$#|;\n", "1e999"]), (flags) => {
      const settings = perfAnalyzerSettings(`perf_analyzer ${flags}`);
      const numbers = [settings.batchSize ?? 1, settings.maxThreads ?? 1, ...(settings.shapes?.values() ?? [])].flat();
      expect(numbers.filter((number) => !(number >= 0 && number < Infinity))).toEqual([]);
      const again = perfAnalyzerSettings(perfAnalyzerCommand(settings, {}));
      expect({ ...again, command: settings.command }).toEqual(settings);
      expect(serverSettings(`tritonserver -v ${flags}`).rateLimit).toBe(false);
    }),
    { numRuns: 2000 },
  );
});
