import type { Request } from "./request.ts";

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
