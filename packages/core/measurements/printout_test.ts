import { describe, expect, test } from "vitest";
import { only, printout, read, statistics } from "./testdata/samples.ts";

const closing = (...levels) =>
  `Inferences/Second vs. Client Average Batch Latency\n${levels
    .map(([load, throughput]) => `Concurrency: ${load}, throughput: ${throughput} infer/sec, latency 900 usec\n`)
    .join("")}`;
const levelsOf = (...levels) =>
  printout(levels.map(([concurrency, throughput]) => ({ concurrency, throughput, latency: 900, server: {} })));
const withoutSettings = (text) => text.slice(text.indexOf("Request concurrency"));

describe("a second run in one text is found", () => {
  const [first, second] = [70, 120].map((top) => [
    [1, 40],
    [2, top],
  ]);
  test.each([
    ["under closing lines", closing(...first) + closing(...second)],
    ["without their headings", (closing(...first) + closing(...second)).replace(/Inferences.*\n/g, "")],
    ["without its settings", levelsOf(...first) + withoutSettings(levelsOf(...second))],
    ["where closing lines contradict the levels above", levelsOf(...first) + closing(...second)],
  ])("%s", (_, text) => {
    const runs = read(text).map(({ name, points }) => [name, points[1].throughput]);
    expect(runs).toEqual([
      ["file (run 1)", 70],
      ["file (run 2)", 120],
    ]);
  });

  test("and a further level then joins neither, unless a script ran one level at a time", () => {
    const loads = (...runs) =>
      read(runs.map((levels) => closing(...levels)).join("")).map(({ points }) => points.length);
    expect(loads(first, second, [[8, 150]])).toEqual([2, 2, 1]);
    expect(
      loads(
        ...[
          [1, 40],
          [2, 70],
          [1, 45],
          [2, 80],
          [8, 150],
        ].map((level) => [level]),
      ),
    ).toEqual([2, 3]);
  });

  test("where only the reports were copied", () => {
    const text = levelsOf([1, 40], [2, 70]).replace(/Request concurrency.*/g, "");
    expect(read(text).map(({ points }) => points[0].throughput)).toEqual([40, 70]);
  });
});

describe("a level that never became stable", () => {
  const passes = (heading, ...latencies) =>
    `${heading}\n${latencies.map((ms, n) => `  Pass [${n + 1}] throughput: ${90 + n} infer/sec. p95 latency: ${1000 * ms} usec\n`).join("")}Failed to obtain stable measurement.\n`;
  const overloaded = passes("Request Rate: 150 inference requests per second", 300, 900, 1500, 2100, 2700);

  test("has the throughput of its last passes, and is overloaded if latency climbed", () => {
    expect(only(overloaded)).toMatchObject({
      points: [{ requestRate: 150, throughput: 93, latencyMs: { p95: 2100 }, unstable: true, overloaded: true }],
      warnings: [expect.stringContaining("never became stable")],
    });
  });

  test("does not hide lighter levels' reports if it merely wavered", () => {
    const run = only(levelsOf([1, 40]) + passes("Request concurrency: 4", 50, 30, 60));
    expect([run.points.length, run.warnings]).toEqual([
      1,
      [expect.stringMatching(/concurrency 4 .* left out.* 91.0\/s/)],
    ]);
  });

  test("is not answered with advice to do the same again", () => {
    expect(() => read(overloaded.replace(/ +Pass.*\n/g, ""))).toThrow(
      expect.objectContaining({ fix: expect.stringContaining("Add -v") }),
    );
  });
});

describe("a server's figures are repaired", () => {
  const entryOf = (server, batchSize, change = (text) => text) => {
    const run = only(change(printout([{ concurrency: 6, throughput: 80, latency: 75_000, server }], { batchSize })));
    return { ...run.points[0].entry, warnings: run.warnings };
  };
  const perItem = { requests: 50, inferences: 800, overhead: 45_090, input: 500, infer: 2500 };

  test("where the requests are counted by execution", () => {
    const entry = entryOf({ requests: 100, inferences: 1200, infer: 70_000 }, 2);
    expect(entry).toMatchObject({
      requests: 600,
      meanBatchSize: 12,
      warnings: [expect.stringContaining("executions")],
    });
  });

  test("where the compute times are for one item", () => {
    expect(entryOf(perItem, 16)).toMatchObject({ inputMs: 8, inferMs: 40, overheadMs: expect.closeTo(0.09) });
  });

  test("but not in a later release, or where the overhead is something else", () => {
    const later = (text) => text.replace("  Using", "  Service Kind: TRITON\n  Using");
    expect(entryOf(perItem, 16, later)).toMatchObject({ inferMs: 2.5, warnings: [] });
    for (const overhead of [30_000, 70_000]) expect(entryOf({ ...perItem, overhead }, 16).inferMs).toBe(2.5);
  });

  test("where they pass the client's own wait", () => {
    const entry = entryOf({ overhead: 9e12, infer: 7000 }, 1);
    expect(entry).toMatchObject({ inferMs: 7, warnings: [expect.stringContaining("cannot be true")] });
    expect([entry.serverMs, entry.overheadMs]).toEqual([undefined, undefined]);
  });
});

test("two versions of a model stay apart in every file, and the busier has the model's name", () => {
  const steps = { "a:1": { infer: 2000 }, "a:3": { infer: 7000 } };
  const log = printout([{ concurrency: 1, throughput: 90, latency: 11_000, server: { total: 10_000 }, steps }]);
  const header =
    "Concurrency,Inferences/Second,Client Send,Network+Server Send/Recv,Server Queue,Server Compute,Client Recv";
  const stats = statistics({ "a:1": { batches: { 1: [9, 2] } }, "a:3": { batches: { 1: [9, 7] } } });
  const run = only({ log, stats, "a_v1.p.csv": `${header}\n1,90,0,10,400,2000,0\n` });
  const times = (models) => Object.fromEntries([...models].map(([name, { computeMs }]) => [name, computeMs]));
  for (const models of [run.points[0].models, run.totals]) expect(times(models)).toEqual({ a: 7, "a (version 1)": 2 });
  expect(run.warnings).toEqual([expect.stringContaining("a stands for version 3")]);
});

test.each([
  ["at the level's concurrency", (load) => `Request concurrency: ${load}\n`],
  ["of fewer requests than that", () => "Request concurrency: 1\n"],
])("the heading of a warm-up %s is no level, and starts no run", (_, warmup) => {
  const plain = `$ perf_analyzer -m net -b 1\n${levelsOf([1, 40], [4, 70])}`.replace(
    "***\n",
    "***\n  Sending 1 warmup request\n",
  );
  const warmed = plain.replace(/Request concurrency: (\d+)/g, (heading, load) => warmup(load) + heading);
  expect(only(warmed)).toEqual(only(plain));
  expect(only(warmed).settings.model).toBe("net");
});
