export { answer, type Outcome, type Question, type Refusal } from "./answer.ts";
export { callValues, simulateCommand } from "./command.ts";
export type { Excerpt } from "./excerpt.ts";
export type { Edge, Flow } from "./flow.ts";
export { type Knob, stopsOf } from "./knobs.ts";
export { LOAD_LABELS, type LoadKind } from "./load.ts";
export { Predictor } from "./predictor.ts";
export { sweep } from "./sweep.ts";
export { Variant } from "./variant.ts";
