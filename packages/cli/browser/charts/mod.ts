export { batchesCard } from "./batches.ts";
export { breakdownCard } from "./breakdown.ts";
export { type Curve, curveCards, curveTable } from "./curves.ts";
export { dayCards } from "./day.ts";
export { graphCard } from "./graph.ts";
export { overTimeCard } from "./over_time.ts";
export { resourcesCard } from "./resources.ts";
export { timelineCard } from "./timeline.ts";
export { xyChart } from "./xy.ts";
