import { Timer } from "../engine/timer_heap.ts";

/** Whoever awaits a request: a client, an ensemble or a Python model. */
export interface Caller {
  /** The request is reused as soon as this returns. */
  answered(request: Request): void;
}

/** Whatever takes requests: a model, or the scheduler inside it. It never answers before it has returned. */
export interface Scheduler {
  enqueue(request: Request): void;
}

/** The model that a request was sent to. */
export interface Target extends Scheduler {
  answer(request: Request): void;
}

/** Told when the execution of a request is over: its sequence slot, under the oldest-first strategy. */
export interface Holder {
  released(): void;
}

/** What a request passes on to the ensemble steps that it causes. */
export class Options {
  priority = 0;
  timeoutMs = 0;
  shape = 0;
  /** The sequence's id, or -1 for a request that is a sequence of its own. */
  sequence = -1;
  startsSequence = true;
  endsSequence = true;
}

/** One request to one model. Requests are reused, so the event loop allocates none. */
export class Request {
  size = 1;
  ok = true;
  /** The number of the client's request that caused it. */
  cause = 0;
  /** For an ensemble's request: which step it is. */
  step = 0;
  /** For a BLS call: the request that it serves. */
  parent: Request | undefined = undefined;
  /** The number of the execution that served it, or -1. */
  execution = -1;
  enteredAt = Number.NaN;
  /** When a batcher got it. Behind a sequence batcher that is later than `enteredAt`. */
  batchedAt = Number.NaN;
  deadline = Number.POSITIVE_INFINITY;
  /** The next request in its payload, or in the list of spare requests. */
  next: Request | undefined = undefined;
  holder: Holder | undefined = undefined;
  /** Whether `timer` answers it, or else delivers it to its target. */
  isSettled = false;
  readonly timer = new Timer(() => (this.isSettled ? this.target.answer(this) : this.target.enqueue(this)));

  constructor(
    public target: Target,
    public caller: Caller,
    public options: Options,
  ) {}
}

/** The batcher that built a payload, which Triton signals as the payload moves on. */
export interface PayloadMaker {
  /** The payload can no longer grow. */
  frozen(payload: Payload): void;
  /** An instance has taken one of its payloads. */
  taken(): void;
  /** An instance has finished with one. */
  executed(): void;
}

/** The requests that one execution receives. */
export class Payload {
  first: Request | undefined = undefined;
  last: Request | undefined = undefined;
  requests = 0;
  /** Items, with any filler rows. */
  size = 0;
  /** When its oldest request reached the batcher. */
  oldestAt = Number.NaN;
  /** Set after a shape mismatch: nothing is merged into it, nor it into another. */
  isSealed = false;
  maker: PayloadMaker | undefined = undefined;
  nextSpare: Payload | undefined = undefined;

  add(request: Request): void {
    request.next = undefined;
    if (this.last === undefined) this.first = request;
    else this.last.next = request;
    if (this.requests === 0 || request.batchedAt < this.oldestAt) this.oldestAt = request.batchedAt;
    this.last = request;
    this.requests++;
    this.size += request.size;
  }

  /** Takes over all of another payload's requests. */
  absorb(other: Payload): void {
    if (this.last !== undefined) this.last.next = other.first;
    this.last = other.last;
    this.requests += other.requests;
    this.size += other.size;
  }
}

/** Hands out requests and payloads, and takes them back. */
export class Spares {
  private requests: Request | undefined = undefined;
  private payloads: Payload | undefined = undefined;

  request(target: Target, caller: Caller, options: Options, size: number, cause: number): Request {
    const request = this.requests ?? new Request(target, caller, options);
    this.requests = request.next;
    request.target = target;
    request.caller = caller;
    request.options = options;
    request.size = size;
    request.cause = cause;
    request.ok = true;
    request.execution = -1;
    request.isSettled = false;
    return request;
  }

  keepRequest(request: Request): void {
    request.next = this.requests;
    this.requests = request;
  }

  payload(maker: PayloadMaker | undefined): Payload {
    const payload = this.payloads ?? new Payload();
    this.payloads = payload.nextSpare;
    payload.first = undefined;
    payload.last = undefined;
    payload.requests = 0;
    payload.size = 0;
    payload.isSealed = false;
    payload.maker = maker;
    return payload;
  }

  keepPayload(payload: Payload): void {
    payload.nextSpare = this.payloads;
    this.payloads = payload;
  }
}
