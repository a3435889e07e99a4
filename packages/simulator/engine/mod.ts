export { Engine } from "./engine.ts";
export { Fifo } from "./fifo.ts";
export { Histogram } from "./histogram.ts";
export { Occupancy } from "./occupancy.ts";
export type { Meter, Resource } from "./resource.ts";
export { Semaphore } from "./semaphore.ts";
export { SharedPool } from "./shared_pool.ts";
export { Timer } from "./timer.ts";
export { TurnQueue } from "./turn_queue.ts";
