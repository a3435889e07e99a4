/** Loads, compiled into what the event loop reads. */
import type { Arrival, ClientLoad } from "@tritonsim/core";
import type { CallSpec, PhaseTime, Route } from "../server/mod.ts";

/** One step of what a client does for a request: work of its own, or a call to the server. */
export interface ClientStep {
  work: PhaseTime | undefined;
  call: (CallSpec & Route) | undefined;
}

/** A client pipeline's threads. */
export interface ThreadsSpec {
  name: string;
  count: number;
}

/** One kind of request. A plain request is a single step: the call to its model. */
export interface EntrySpec {
  index: number;
  name: string;
  weight: number;
  size: number;
  priority: number;
  timeoutMs: number;
  /** Equal for equal shapes. {@link VARYING_SHAPE} is equal to none. */
  shape: number;
  steps: ClientStep[];
  /** Absent for a plain request. */
  threads: ThreadsSpec | undefined;
}

/** The shape of inputs that never match. It is not equal even to itself. */
export const VARYING_SHAPE = Number.NaN;

/** One client, but for its level of load. */
export interface ClientSpec {
  load: ClientLoad;
  entries: EntrySpec[];
  /** The kind of a scripted request. */
  entryOf: (arrival: Arrival) => EntrySpec | undefined;
}
