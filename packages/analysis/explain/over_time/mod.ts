/** Monitoring over time: when a limit was reached, which, and the room that was left at the peak. */

export { type Episode, explainOverTime, type Moment, type OverTime, type Timeline } from "./over_time.ts";
export { explainPeak } from "./peak.ts";
