import type { Random } from "@tritonsim/core";
import type { CallSpec } from "./spec.ts";

/** Cuts the calls that one request makes to one model into requests that the model takes. */
export class CallCursor {
  private callsLeft = 0;
  private rowsLeft = 0;

  start(call: CallSpec, random: Random): void {
    this.callsLeft = random.round(call.rate);
    this.rowsLeft = 0;
  }

  /** The rows of the next request, or 0 when there is none. */
  next(call: CallSpec, items: number, random: Random): number {
    for (; this.rowsLeft === 0 && this.callsLeft > 0; this.callsLeft--) this.rowsLeft = call.rows.draw(items, random);
    const rows = Math.min(this.rowsLeft, call.callee.maxRows);
    this.rowsLeft -= rows;
    return rows;
  }
}
