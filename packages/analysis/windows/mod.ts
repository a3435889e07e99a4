/**
 * What `calibrate`, `explain` and `drift` all need of monitoring: its entry models, its levels of load, those as loads
 * to simulate, and the batch sizes behind its means.
 *
 * @module
 */
export { busyOf, chargedSize, type Hidden, hiddenIn, rowsOf, UNSIMULATED } from "./batches.ts";
export {
  clientsAt,
  describeSpacing,
  instancesOf,
  isBehind,
  likeliestSpacing,
  replayClients,
  requestsOf,
  type Served,
  type Spacing,
} from "./clients.ts";
export { type Entry, entriesOf, type KnownCalls, reachedBy } from "./entries.ts";
export { groupByLoad, type Level, levelOf, loadLevels, rateOf, serverMsOf } from "./levels.ts";
export { ownInferMs } from "./own_time.ts";
export { tracedCalls } from "./traced_calls.ts";
