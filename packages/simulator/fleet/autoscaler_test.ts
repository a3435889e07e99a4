// The examples are those of "Horizontal Pod Autoscaling" in Kubernetes' docs.
import { expect, test } from "vitest";
import { HorizontalPodAutoscaler, recommendation } from "./autoscaler.ts";

const pods = (measured, average, rest = {}) => ({ measured, average, missing: 0, unready: 0, ...rest });

/** The replicas after every `every` seconds, where pods are ready at once and share a load that needs `needed(seconds)`. */
function course(behavior, from, needed, count, every = 60) {
  const autoscaler = new HorizontalPodAutoscaler({ target: 1, maxReplicas: 1000, behavior }, -3600, from);
  const seen = [];
  for (let [seconds, replicas] = [0, from]; seen.length < count; seconds += 15) {
    replicas = autoscaler.sync(seconds, pods(replicas, needed(seconds) / replicas));
    if (seconds % every === 0) seen.push(replicas);
  }
  return seen;
}

const perMinute = (type, value) => ({ type, value, periodSeconds: 60 });

test("200m against 100m doubles the replicas, 50m halves them, and a tenth either way is tolerated", () => {
  const asked = (average) => recommendation(pods(20, average), 100);
  expect([200, 50, 110, 90, 111, 89].map(asked)).toEqual([40, 10, 20, 20, 23, 18]);
});

test("the walkthrough's 305% against 50% on one replica asks for 7", () => {
  expect(recommendation(pods(1, 305), 50)).toBe(7);
});

test("pods without a metric count as idle on the way up, and as on target on the way down", () => {
  expect(recommendation(pods(4, 200, { missing: 1, unready: 1 }), 100)).toBe(8);
  expect(recommendation(pods(4, 25, { missing: 2 }), 100)).toBe(3);
  expect(recommendation(pods(4, 25, { unready: 2 }), 100)).toBe(1);
});

test("nothing changes if they turn the direction round, or bring it within the tolerance", () => {
  expect(recommendation(pods(4, 150, { unready: 4 }), 100)).toBe(8);
  expect(recommendation(pods(10, 160, { unready: 5 }), 100)).toBe(15);
});

test("from 80 to 10, by 10% a minute down to 40 and then by 4 pods", () => {
  const scaleDown = { policies: [perMinute("Pods", 4), perMinute("Percent", 10)] };
  expect(course({ scaleDown }, 80, () => 10, 14)).toEqual([72, 64, 57, 51, 45, 40, 36, 32, 28, 24, 20, 16, 12, 10]);
});

test("Min takes the policy that moves the fewest, and Disabled takes none", () => {
  const policies = [perMinute("Percent", 10), perMinute("Pods", 5)];
  expect(course({ scaleDown: { policies, selectPolicy: "Min" } }, 52, () => 1, 5)).toEqual([47, 42, 37, 33, 29]);
  expect(course({ scaleDown: { selectPolicy: "Disabled" } }, 9, () => 1, 2)).toEqual([9, 9]);
});

test("by default it adds 4 pods or 100% every 15 seconds", () => {
  expect(course({}, 1, () => 50, 5, 15)).toEqual([5, 10, 20, 40, 50]);
});

test("it keeps the highest recommendation of the last five minutes, or of its own window", () => {
  const falling = (seconds) => (seconds <= 0 ? 10 : seconds <= 120 ? 6 : 2);
  expect(course({}, 10, falling, 8)).toEqual([10, 10, 10, 10, 10, 6, 6, 2]);
  expect(course({ scaleDown: { stabilizationWindowSeconds: 60 } }, 10, falling, 4)).toEqual([10, 6, 6, 2]);
  const rising = (seconds) => (seconds <= 0 ? 2 : 6);
  expect(course({ scaleUp: { stabilizationWindowSeconds: 120 } }, 2, rising, 3)).toEqual([2, 2, 6]);
});
