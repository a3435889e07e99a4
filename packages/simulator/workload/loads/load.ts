import type { Level } from "@tritonsim/core";
import type { Client, Sender } from "../client.ts";
import type { ClientSpec } from "../spec.ts";

/** Ends a load. Requests in flight go on. */
export type Stop = () => void;

/** What makes a client send, and when. */
export interface LoadGenerator {
  start(client: Client): Stop;
  /** Closed loop: the requests in flight. */
  concurrency?: number;
  /** Open loop: the requests a second, and how many of them the pattern sends before it repeats. */
  requestRate?: number;
  pattern?: number;
  /** Whether a measurement must hold whole patterns, as it must hold a frame of every camera. */
  isPeriodic?: boolean;
  /** Whether it may leave requests unsent, and so keep the queues bounded above capacity. */
  mayDrop?: boolean;
  /** In place of the lengths that its settings draw. */
  sequenceLength?: (sender: Sender) => number;
}

/** Gives the generator of a level of load, if the level is of its kind. */
export type LoadKind = (level: Level, client: ClientSpec) => LoadGenerator | undefined;
