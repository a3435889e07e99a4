/** Cores, GPUs and links, and how work shares them. They know no model. */
export { Activity, type Cores } from "./cores.ts";
export type { Gpu } from "./gpu.ts";
export { type Link, transferMs } from "./link.ts";
export { Machine, type MachineSpec } from "./machine.ts";
