/** Settings whose meaning changed between releases. */
import { isAtLeast, type Model } from "../../repository/mod.ts";
import { type Finding, finder } from "../finding.ts";

/** Rule `triton-release`, for the limit that core's `StepInflightRequestLimiter` came to share among requests. */
export function* stepLimit({ config, source }: Model): Generator<Finding> {
  const limit = config.ensemble_scheduling?.max_inflight_requests;
  if (!limit || isAtLeast(source, "26.04") === false) return;
  yield finder("warning", "triton-release")(
    ["ensemble_scheduling", "max_inflight_requests"],
    `From Triton 26.04 on, all requests together have at most ${limit} in flight at each step, and not each request by itself. Predictions leave that limit out`,
    "Keep it above what a step's instances take in full batches, or give an older release with `tritonVersion`",
  );
}
