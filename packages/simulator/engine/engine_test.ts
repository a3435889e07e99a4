import { Random } from "@tritonsim/core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Engine } from "./engine.ts";
import { Histogram } from "./histogram.ts";
import { Timer } from "./timer.ts";

// Of 200 timers, most overflow from the queue's list into its heap.
test.each([12, 200])("%d timers fire by time, then in the order set, while they set and cancel each other", (count) => {
  const change = fc.record({ target: fc.nat(count - 1), delayMs: fc.option(fc.nat(count / 4)) });
  const property = fc.property(
    fc.array(fc.array(change, { maxLength: count / 2, size: "max" }), { minLength: 1, size: "max", maxLength: 60 }),
    (turns) => {
      const engine = new Engine();
      let [expected, turn] = [[], 0];
      const act = () => {
        for (const { target, delayMs } of turns[turn++] ?? []) {
          engine.cancel(timers[target]);
          expected = expected.filter(([id]) => id !== target);
          if (delayMs === null) continue;
          engine.after(timers[target], delayMs);
          expected = [...expected, [target, engine.now + delayMs]].sort((a, b) => a[1] - b[1]);
        }
      };
      const fire = (id) => {
        expect([id, engine.now]).toEqual(expected.shift());
        act();
      };
      const timers = Array.from({ length: count }, (_, id) => new Timer(() => fire(id)));
      act();
      expect([engine.run(), expected]).toEqual([false, []]);
    },
  );
  fc.assert(property);
});

test("a run in pieces fires what one run does, and the clock stops where it is told", () => {
  const fired = (stops) => {
    const engine = new Engine();
    const log = [];
    const tick = new Timer(() => log.push(engine.now) < 5 && engine.after(tick, 10));
    engine.after(tick, 0);
    const seen = stops.map((timeMs) => {
      engine.runUntil(timeMs);
      return [engine.now, log.length];
    });
    engine.run();
    return { log, seen };
  };
  expect(fired([5, 20, 20, 35]).log).toEqual(fired([]).log);
  expect(fired([5, 20, 100]).seen.join(" ")).toBe("5,1 20,3 100,5");
});

test.each([-1, Number.NaN])("a delay of %d is refused at the call", (delayMs) => {
  expect(() => new Engine().after(new Timer(() => {}), delayMs)).toThrow(RangeError);
  expect(() => new Engine().runUntil(delayMs)).toThrow(RangeError);
});

test("a histogram's quantiles are within 0.4% of the sorted values'", () => {
  const values = fc.array(fc.double({ min: 1e-3, max: 1e9, noNaN: true }), { minLength: 1, maxLength: 200 });
  const property = fc.property(values, fc.constantFrom(0, 0.5, 0.99, 1), (list, share) => {
    const histogram = new Histogram();
    for (const value of list) histogram.add(value);
    const exact = list.toSorted((a, b) => a - b)[Math.round(share * (list.length - 1))];
    expect(Math.abs(histogram.quantile(share) / exact - 1)).toBeLessThan(0.004);
  });
  fc.assert(property);
});

test.each([
  ["uniform", undefined, 0.5, 1 / 12],
  ["exponential", undefined, 1, 1],
  ["lognormal", 0.5, 1, Math.expm1(0.25)],
  ["poisson", 3, 3, 3],
  ["poisson", 80, 80, 80],
  ["round", 2.25, 2.25, 0.25 * 0.75],
])("Random.%s(%s) has the right mean and variance", (name, argument, mean, variance) => {
  const random = new Random(1, "test");
  const draws = Array.from({ length: 100_000 }, () => random[name](argument));
  const average = (of) => draws.reduce((sum, draw) => sum + of(draw), 0) / draws.length;
  expect(average((draw) => draw / mean)).toBeCloseTo(1, 1.7);
  expect(average((draw) => (draw - mean) ** 2 / variance)).toBeCloseTo(1, 1.2);
});
