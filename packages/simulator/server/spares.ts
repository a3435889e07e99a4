import { Payload, type PayloadMaker } from "./payload.ts";
import { type Caller, type Options, Request, type Target } from "./request.ts";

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
