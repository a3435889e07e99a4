/** The limits on how much one run may simulate. */
import { InputError, SCENARIO_LIMITS, sumOf } from "@tritonsim/core";
import { modelFlows } from "../server/mod.ts";
import { clientDemand } from "../workload/mod.ts";
import type { Deployment } from "./deployment.ts";

/** The most requests to models that one request of the client's may cause. */
export const MAX_FAN_OUT = 100_000;

/** The requests to models that one request of a client's causes at most. It refuses more than the limit. */
export function fanOut(deployment: Deployment): number {
  const each = deployment.clients.map((client) => {
    const { sent } = clientDemand(deployment, [{ client, share: 1, isClosed: false }]);
    return sumOf([...modelFlows(deployment.models, sent).values()], (flow) => flow.requests);
  });
  const requests = Math.max(...each);
  if (requests <= MAX_FAN_OUT) return Math.max(1, requests);
  const reason = `Cannot simulate a request that causes ${Math.round(requests)} others: the limit is ${MAX_FAN_OUT}`;
  throw new InputError(reason, "Lower the rate or the rows of the calls");
}

/** Refuses a run whose requests to models, `each` for one of the client's, would take more than a few minutes. */
export function checkLength(requests: number, each: number): void {
  const limit = SCENARIO_LIMITS.requests;
  if (requests * each <= limit) return;
  const reason = `Cannot simulate ${requests} requests that cause ${Math.round(each)} each: the limit is ${limit} in all`;
  throw new InputError(reason, "Lower the load or `requests`, or the rate or the rows of the calls");
}
