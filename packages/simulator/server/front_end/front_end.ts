import { Activity, transferMs } from "../../hardware/mod.ts";
import type { ServerContext } from "../context.ts";
import { type Endpoint, endpointOf } from "../endpoint.ts";
import type { Caller, Options, Request } from "../request.ts";
import type { ModelSpec, ServerSpec } from "../spec.ts";

/** A model that clients call, and the megabytes that travel for one row. */
export interface Route {
  callee: ModelSpec;
  requestMb: number;
  replyMb: number;
}

/** A client's side of a call. Where no front end stands between, its model answers it directly. */
export interface RemoteCall extends Caller {
  readonly options: Options;
  readonly id: number;
  /** `execution` is the one that answered, or -1. */
  replied(ok: boolean, execution: number, serverMs: number): void;
}

/** The front end's time for one direction of a call. Waking threads takes a varying time; copying bytes does not. */
function handlingMs({ megabyteMs }: ServerSpec["overheads"], constantMs: number, mb: number): number {
  return constantMs + mb * megabyteMs;
}

/** What so many calls, of so many rows in all, ask of the cores and of each direction of the link. */
export function transportDemand({ overheads, host }: ServerSpec, route: Route, calls: number, rows: number) {
  const [sentMb, receivedMb] = [rows * route.requestMb, rows * route.replyMb];
  const ms = handlingMs(overheads, calls * (overheads.requestMs + overheads.replyMs), sentMb + receivedMb);
  return {
    coreMs: overheads.cores * ms,
    uplinkMs: transferMs(sentMb, host.linkGbps),
    downlinkMs: transferMs(receivedMb, host.linkGbps),
  };
}

/** A call goes through these in order, with the model between the middle two. */
const UPLINK = 0;
const DECODE = 1;
const ENCODE = 2;
const DOWNLINK = 3;

/** One call on its way through the link and the front end. It is reused. */
class Exchange implements Caller {
  nextSpare: Exchange | undefined = undefined;
  private readonly activity: Activity;
  private stage = UPLINK;
  private rows = 0;
  private ok = true;
  private execution = -1;
  private serverMs = Number.NaN;

  constructor(
    private readonly frontEnd: FrontEnd,
    private readonly context: ServerContext,
    private call: RemoteCall,
    private route: Route,
  ) {
    this.activity = new Activity(context.engine, context.machine.cores, () => this.advance());
  }

  start(call: RemoteCall, route: Route, rows: number): void {
    this.call = call;
    this.route = route;
    this.rows = rows;
    this.stage = UPLINK;
    this.context.machine.uplink.carry(this.activity.timer, rows * route.requestMb);
  }

  answered(request: Request): void {
    this.ok = request.ok;
    this.execution = request.execution;
    this.serverMs = this.context.engine.now - request.enteredAt;
    this.handle(ENCODE, this.context.overheads.replyMs, this.replyMb());
  }

  private handle(stage: number, constantMs: number, mb: number): void {
    const { context } = this;
    const ms = handlingMs(context.overheads, context.overheadMs(constantMs), mb);
    this.stage = stage;
    if (ms > 0) this.activity.run(ms, context.overheads.cores);
    else this.advance();
  }

  private advance(): void {
    const { context, call, stage } = this;
    if (stage === UPLINK) this.handle(DECODE, context.overheads.requestMs, this.rows * this.route.requestMb);
    else if (stage === DECODE) this.frontEnd.submit(this, call, this.route, this.rows);
    else if (stage === ENCODE) {
      this.stage = DOWNLINK;
      context.machine.downlink.carry(this.activity.timer, this.replyMb());
    } else {
      this.frontEnd.keep(this);
      call.replied(this.ok, this.execution, this.serverMs);
    }
  }

  private replyMb(): number {
    return this.ok ? this.rows * this.route.replyMb : 0;
  }
}

/** Takes clients' calls. */
export class FrontEnd {
  private spare: Exchange | undefined = undefined;
  /** Whether the way in and out takes no time, so that a call needs no exchange. */
  private readonly isInstant: boolean;

  constructor(
    private readonly context: ServerContext,
    private readonly endpoints: readonly Endpoint[],
  ) {
    const { requestMs, replyMs, megabyteMs } = context.overheads;
    this.isInstant = requestMs + replyMs + megabyteMs === 0 && context.machine.uplink.gbps === undefined;
  }

  /** It never answers before it has returned. */
  send(call: RemoteCall, route: Route, rows: number): void {
    if (this.isInstant) {
      const { uplink, downlink } = this.context.machine;
      uplink.carriedMb += rows * route.requestMb;
      downlink.carriedMb += rows * route.replyMb;
      this.submit(call, call, route, rows);
      return;
    }
    const exchange = this.spare ?? new Exchange(this, this.context, call, route);
    this.spare = exchange.nextSpare;
    exchange.start(call, route, rows);
  }

  /** Hands a call to its model, which answers `caller`. */
  submit(caller: Caller, { options, id }: RemoteCall, { callee }: Route, rows: number): void {
    const target = endpointOf(this.endpoints, callee);
    target.enqueue(this.context.spares.request(target, caller, options, target.sizeOf(rows), id));
  }

  keep(exchange: Exchange): void {
    exchange.nextSpare = this.spare;
    this.spare = exchange;
  }
}
