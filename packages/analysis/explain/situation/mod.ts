/** What the measurements say of one load level, before any rule reads them. */
export { nameOf, walk } from "./graph.ts";
export { loadOf, type Situation, situationOf } from "./situation.ts";
export { isFull, type StageFacts } from "./stages.ts";
