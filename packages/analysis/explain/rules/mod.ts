/**
 * The rules, which read a situation and give data. To add one, write it and put it in one of the two lists here; the
 * compiler then asks for the sentence of any new kind of data.
 */
import type { Observation } from "../explanation.ts";
import type { Situation } from "../situation/mod.ts";
import { linkLimit, loadLimit, senderLimit } from "./client_limit.ts";
import * as checks from "./data_checks.ts";
import { cpuLimit, engineLimit, gpuLimit } from "./device_limit.ts";
import type { Diagnosis, LimitRule } from "./diagnosis.ts";
import * as findings from "./findings.ts";
import { heldBackLimit, instancesLimit, limitingStage, rateLimiterLimit, unseenLimit } from "./stage_limit.ts";

export { type Measurement, measurementsOf, nextLimitOf, type RuledOut, ruledOutBy } from "./advice.ts";
export type { Cause, Diagnosis, Fact } from "./diagnosis.ts";
export type { Remedy } from "./findings.ts";

/** What can limit throughput. The first that fits is the diagnosis, so each may take it that those above do not. */
const LIMIT_RULES: LimitRule[] = [
  senderLimit,
  linkLimit,
  rateLimiterLimit,
  cpuLimit,
  gpuLimit,
  heldBackLimit,
  instancesLimit,
  unseenLimit,
  loadLimit,
];

type Found = findings.Inefficiency | checks.DataFault;
type FindingRule = (situation: Situation, diagnosis: Diagnosis | undefined) => Found[];

/** What deserves a change, the most important first, each under the name that users see. */
const FINDING_RULES: [Observation["rule"], FindingRule][] = [
  ["client-limited", findings.clientLimited],
  ["device-saturated", findings.deviceSaturated],
  ["bls-blocked", findings.blsBlocked],
  ["stage-saturated", findings.stageSaturated],
  ["batches-not-forming", findings.batchesNotForming],
  ["batching-does-not-pay", findings.batchingDoesNotPay],
  ["unexplained-time", findings.unexplainedTime],
  ["suspect-calibration", checks.unstableLevel],
  ["suspect-calibration", checks.superlinearSweep],
  ["suspect-calibration", checks.fallingSweep],
  ["suspect-calibration", checks.counterResets],
  ["suspect-calibration", checks.coldStartsAndFailures],
  ["suspect-calibration", checks.configMismatches],
  ["suspect-calibration", checks.unrealInput],
];

/** What one rule found, with the figures that show it. */
export type Finding = Found & Pick<Observation, "rule">;

/** What limits throughput, if the figures point to anything. */
export function diagnose(situation: Situation): Diagnosis | undefined {
  if (situation.point.throughput === 0) return engineLimit(situation, undefined);
  const at = limitingStage(situation);
  return LIMIT_RULES.reduce<Diagnosis | undefined>((found, rule) => found ?? rule(situation, at), undefined);
}

/** All that the rules find. */
export function findingsOf(situation: Situation, diagnosis: Diagnosis | undefined): Finding[] {
  return FINDING_RULES.flatMap(([rule, find]) => find(situation, diagnosis).map((found) => ({ ...found, rule })));
}
