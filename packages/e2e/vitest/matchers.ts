import type { Slo } from "@tritonsim/core";
import type { Verification } from "../verify/mod.ts";
import { type Figures, missesOf, summarize } from "../verify/mod.ts";

/** The matchers, in the form that `expect.extend` takes. */
export const tritonMatchers = {
  toMatchPrediction(verification: Verification, { allowNoisy = false } = {}) {
    const { header, rows, notes, headline } = summarize([verification]);
    const { verdict } = verification;
    return {
      pass: verdict === "ok" || (allowNoisy && verdict === "noisy"),
      message: () => [headline, ...[header, ...rows].map((row) => row.join(" | ")), ...notes].join("\n"),
    };
  },
  toMeetSlo(result: { points: Figures[] }, slo: Slo) {
    const misses = result.points.length > 0 ? missesOf(result, slo) : ["There is no load level to judge"];
    return { pass: misses.length === 0, message: () => misses.join("\n") || "Expected a miss, but the SLO is met" };
  },
};

/** The matchers' types. */
export interface TritonMatchers<Result = unknown> {
  /** For what `verify` gives: every load level is within the tolerances. A noisy one fails unless it is allowed. */
  toMatchPrediction(options?: { allowNoisy?: boolean }): Result;
  /** For what `measure` or `simulate` gives: every load level is within the limits. */
  toMeetSlo(slo: Slo): Result;
}
