import type { CallSpec, ClientStep, EntrySpec } from "../deployment/mod.ts";
import type { Resource, Semaphore } from "../engine/mod.ts";
import { Activity, Timer } from "../engine/mod.ts";
import { CallCursor, type Caller, endpointOf, Options, type Request } from "../server/mod.ts";
import type { Client, Sender } from "./client.ts";

/** What a job is waiting for. A call goes through the last four in order, with the server between them. */
const OWN_WORK = 0;
const UPLINK = 1;
const FRONT_END_IN = 2;
const FRONT_END_OUT = 3;
const DOWNLINK = 4;

/** One request of the client's, from its send to its reply: a single call, or a pipeline's steps. It is reused. */
export class Job implements Caller {
  readonly options = new Options();
  id = 0;
  sentAt = Number.NaN;
  ok = true;
  execution = -1;
  transportMs = 0;
  serverMs = 0;
  nextSpare: Job | undefined = undefined;
  private readonly activity: Activity;
  private readonly cursor = new CallCursor();
  private readonly granted = new Timer(() => this.activity.run(this.workMs, this.client.ownCores));
  private threads: Semaphore | undefined = undefined;
  private step: ClientStep | undefined = undefined;
  private stepIndex = 0;
  private stage = OWN_WORK;
  private rows = 0;
  private workMs = Number.NaN;
  private legStartAt = Number.NaN;

  constructor(
    private readonly client: Client,
    public entry: EntrySpec,
    public sender: Sender,
  ) {
    this.activity = new Activity(client.world.engine, client.world.cores, () => this.advance());
  }

  start(): void {
    const { entry } = this;
    this.ok = true;
    this.execution = -1;
    this.transportMs = 0;
    this.serverMs = 0;
    this.threads = entry.threads === undefined ? undefined : this.client.threads.get(entry.threads);
    if (this.threads !== undefined) this.beginStep(0);
    else {
      this.step = entry.steps[0];
      this.rows = entry.size;
      this.transmit();
    }
  }

  answered(request: Request): void {
    const { now } = this.client.world.engine;
    this.ok = request.ok;
    if (request.execution >= 0) this.execution = request.execution;
    this.serverMs += now - this.legStartAt;
    this.legStartAt = now;
    if (this.client.hasTransport) this.frontEnd(FRONT_END_OUT, this.client.world.overheads.replyMs, this.replyMb());
    else {
      this.client.tally.receivedMb += this.replyMb();
      this.endCall();
    }
  }

  private beginStep(index: number): void {
    const { entry, client } = this;
    const step = entry.steps.at(index);
    this.step = step;
    this.stepIndex = index;
    if (step === undefined) client.finish(this);
    else if (step.call !== undefined) {
      this.cursor.start(step.call, client.random);
      this.nextCall(step.call);
    } else this.work(step.work?.drawMs(entry.size, client.random) ?? 0);
  }

  private nextCall(call: CallSpec): void {
    this.rows = this.cursor.next(call, this.entry.size, this.client.random);
    const ownMs = call.callMs + call.rowMs * this.rows;
    if (this.rows === 0) this.beginStep(this.stepIndex + 1);
    else if (ownMs > 0) this.work(ownMs);
    else this.transmit();
  }

  private work(ms: number): void {
    this.stage = OWN_WORK;
    this.workMs = ms;
    this.threads?.acquire(this.granted);
  }

  private transmit(): void {
    const { client } = this;
    const mb = this.requestMb();
    this.legStartAt = client.world.engine.now;
    client.tally.sentMb += mb;
    if (client.hasTransport) this.cross(UPLINK, client.uplink, mb);
    else this.submit();
  }

  private cross(stage: number, link: Resource | undefined, mb: number): void {
    this.stage = stage;
    if (link !== undefined && mb > 0) link.use(this.activity.timer, mb * this.client.linkMsPerMb);
    else this.advance();
  }

  private frontEnd(stage: number, constantMs: number, mb: number): void {
    const { world } = this.client;
    // Waking threads takes a varying time; copying bytes does not.
    const ms = world.overheadMs(constantMs) + mb * world.overheads.megabyteMs;
    this.stage = stage;
    if (ms > 0) this.activity.run(ms, world.overheads.cores);
    else this.advance();
  }

  private advance(): void {
    const { client } = this;
    switch (this.stage) {
      case OWN_WORK:
        this.threads?.release();
        if (this.step?.call === undefined) this.beginStep(this.stepIndex + 1);
        else this.transmit();
        break;
      case UPLINK:
        this.frontEnd(FRONT_END_IN, client.world.overheads.requestMs, this.requestMb());
        break;
      case FRONT_END_IN:
        this.endLeg();
        this.submit();
        break;
      case FRONT_END_OUT:
        client.tally.receivedMb += this.replyMb();
        this.cross(DOWNLINK, client.downlink, this.replyMb());
        break;
      default:
        this.endLeg();
        this.endCall();
    }
  }

  private endCall(): void {
    const call = this.step?.call;
    if (this.threads !== undefined && this.ok && call !== undefined) this.nextCall(call);
    else this.client.finish(this);
  }

  private submit(): void {
    const { world, endpoints } = this.client;
    const callee = this.step?.call?.callee;
    if (callee === undefined) return;
    const target = endpointOf(endpoints, callee);
    target.enqueue(world.spares.request(target, this, this.options, target.sizeOf(this.rows), this.id));
  }

  private endLeg(): void {
    const { now } = this.client.world.engine;
    this.transportMs += now - this.legStartAt;
    this.legStartAt = now;
  }

  private requestMb(): number {
    return this.step === undefined ? 0 : this.rows * this.step.requestMb;
  }

  private replyMb(): number {
    return this.step === undefined || !this.ok ? 0 : this.rows * this.step.replyMb;
  }
}
