import type { Random } from "@tritonsim/core";
import { ZERO } from "../../engine/mod.ts";
import { Activity } from "../../hardware/mod.ts";
import { CallCursor } from "../call_cursor.ts";
import type { ServerContext } from "../context.ts";
import { type Endpoint, endpointOf } from "../endpoint.ts";
import type { Payload } from "../payload.ts";
import { type Caller, Options, type Request } from "../request.ts";
import type { CallSpec, ModelSpec } from "../spec.ts";

/** What the loop does when its work or its wait ends. */
type Next = "call" | "send" | "request" | "finish" | "done";

/**
 * The infer phase of a Python model that calls others (BLS). `execute` gets a list of requests and loops over it, so a
 * blocking call stops the whole batch. Overlapped calls are awaited together, and the work that follows calls waits
 * for that.
 */
export class CallLoop implements Caller {
  /** Time spent awaiting answers in the current execution. */
  waitedMs = ZERO;
  private readonly activity: Activity;
  private readonly cursor = new CallCursor();
  /** A call inherits nothing from the request that it serves. */
  private readonly options = new Options();
  private readonly overlaps: boolean;
  private next: Next = "done";
  private request: Request | undefined = undefined;
  private call: CallSpec | undefined = undefined;
  private callIndex = 0;
  private rows = 0;
  private beforeMsPerItem = 0;
  private afterMsPerItem = 0;
  private postponedMs = ZERO;
  private inFlight = 0;
  /** The one call that is awaited, or whether all are. */
  private blocking: Request | undefined = undefined;
  private awaitsAll = false;
  private waitingSince = ZERO;

  constructor(
    private readonly context: ServerContext,
    private readonly spec: ModelSpec,
    private readonly endpoints: readonly Endpoint[],
    private readonly random: Random,
    private readonly done: () => void,
  ) {
    this.activity = new Activity(context.engine, context.machine.cores, () => this.resume());
    this.overlaps = spec.calls.some((call) => call.overlapped);
  }

  /** Runs through a payload, with `ownMs` of the model's own work around the calls. */
  start(payload: Payload, ownMs: number): void {
    let items = 0;
    for (let request = payload.first; request !== undefined; request = request.next) items += request.size;
    this.beforeMsPerItem = (ownMs * this.spec.beforeCalls) / items;
    this.afterMsPerItem = (ownMs * (1 - this.spec.beforeCalls)) / items;
    this.postponedMs = 0;
    this.waitedMs = 0;
    this.begin(payload.first);
  }

  answered(call: Request): void {
    // A failed call fails the request that made it, which `execute` still answers with the rest of its batch.
    if (!call.ok && call.parent !== undefined) call.parent.ok = false;
    this.inFlight--;
    if (call !== this.blocking && !(this.awaitsAll && this.inFlight === 0)) return;
    this.blocking = undefined;
    this.awaitsAll = false;
    this.waitedMs += this.context.engine.now - this.waitingSince;
    this.resume();
  }

  private begin(request: Request | undefined): void {
    this.request = request;
    if (request !== undefined) {
      this.startCall(0);
      this.work(this.beforeMsPerItem * request.size, "call");
    } else if (this.inFlight > 0) {
      this.awaitsAll = true;
      this.wait("finish");
    } else this.finish();
  }

  private startCall(index: number): void {
    const { calls } = this.spec;
    this.callIndex = index;
    this.call = index < calls.length ? calls[index] : undefined;
    if (this.call !== undefined) this.cursor.start(this.call, this.random);
  }

  private resume(): void {
    const { next, request, call } = this;
    if (next === "done") this.done();
    else if (request === undefined) this.finish();
    else if (next === "request") this.begin(request.next);
    else if (next === "send" && call !== undefined) this.send(request, call);
    else this.prepareCall(request);
  }

  private prepareCall(request: Request): void {
    for (; this.call !== undefined; this.startCall(this.callIndex + 1)) {
      this.rows = this.cursor.next(this.call, request.size, this.random);
      if (this.rows === 0) continue;
      this.work(this.call.callMs + this.call.rowMs * this.rows, "send");
      return;
    }
    const afterMs = this.afterMsPerItem * request.size;
    if (this.overlaps) this.postponedMs += afterMs;
    this.work(this.overlaps ? 0 : afterMs, "request");
  }

  private send(request: Request, { callee, overlapped }: CallSpec): void {
    const target = endpointOf(this.endpoints, callee);
    const sent = this.context.spares.request(target, this, this.options, target.sizeOf(this.rows), request.cause);
    sent.parent = request;
    this.inFlight++;
    target.enqueue(sent);
    if (overlapped) this.prepareCall(request);
    else {
      this.blocking = sent;
      this.wait("call");
    }
  }

  private finish(): void {
    if (this.postponedMs > 0) this.work(this.postponedMs, "done");
    else this.done();
  }

  private work(ms: number, next: Next): void {
    this.next = next;
    this.activity.run(ms, this.spec.cores);
  }

  private wait(next: Next): void {
    this.next = next;
    this.waitingSince = this.context.engine.now;
  }
}
