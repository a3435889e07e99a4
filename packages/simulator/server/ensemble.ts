/** The ensemble scheduler, after core's `ensemble_scheduler.cc`. */

import type { Random } from "@tritonsim/core";
import type { StepSpec } from "../deployment/mod.ts";
import { type Endpoint, endpointOf } from "./endpoint.ts";
import type { Caller, Request, Scheduler } from "./request.ts";
import type { World } from "./world.ts";

/** One request's way through the steps. It is reused. */
class Passage implements Caller {
  /** For each step that joins branches: how many of them have answered. */
  private readonly arrived: number[];
  private inFlight = 0;
  nextSpare: Passage | undefined = undefined;

  constructor(
    private readonly ensemble: Ensemble,
    private request: Request,
  ) {
    this.arrived = ensemble.hasJoins ? ensemble.steps.map(() => 0) : [];
  }

  start(request: Request): void {
    this.request = request;
    for (const step of this.ensemble.firstSteps) this.fire(step);
  }

  /** After a failure nothing new starts, and the error is sent once the steps in flight have ended. */
  answered(answer: Request): void {
    const { request, ensemble } = this;
    request.ok &&= answer.ok;
    if (answer.execution >= 0) request.execution = answer.execution;
    const after = request.ok ? ensemble.steps[answer.step]?.after : undefined;
    if (after !== undefined) for (const step of after) if (this.isReady(step)) this.fire(step);
    if (--this.inFlight > 0) return;
    if (!request.ok) this.arrived.fill(0);
    ensemble.finish(this, request);
  }

  private isReady({ index, before }: StepSpec): boolean {
    if (before.length === 1) return true;
    this.arrived[index] = ((this.arrived[index] ?? 0) + 1) % before.length;
    return this.arrived[index] === 0;
  }

  private fire(step: StepSpec): void {
    const { world, endpoints, random } = this.ensemble;
    const { request } = this;
    const rows = step.rows === undefined ? request.size : Math.max(1, step.rows.draw(request.size, random));
    const target = endpointOf(endpoints, step.model);
    const sent = world.spares.request(target, this, request.options, target.sizeOf(rows), request.cause);
    sent.step = step.index;
    this.inFlight++;
    if (world.overheads.stepMs > 0) world.engine.after(sent.timer, world.overheadMs(world.overheads.stepMs));
    else target.enqueue(sent);
  }
}

/** An ensemble has no queue and no limit of its own: each step is an ordinary request to its model. */
export class Ensemble implements Scheduler {
  readonly steps: StepSpec[];
  readonly firstSteps: StepSpec[];
  readonly hasJoins: boolean;
  readonly random: Random;
  private spare: Passage | undefined = undefined;

  constructor(
    readonly world: World,
    private readonly endpoint: Endpoint,
    readonly endpoints: readonly Endpoint[],
  ) {
    this.steps = endpoint.spec.steps;
    this.firstSteps = this.steps.filter((step) => step.before.length === 0);
    this.hasJoins = this.steps.some((step) => step.before.length > 1);
    this.random = world.stream(`rows ${endpoint.spec.name}`);
  }

  enqueue(request: Request): void {
    const passage = this.spare ?? new Passage(this, request);
    this.spare = passage.nextSpare;
    passage.start(request);
  }

  /** Triton counts one execution of an ensemble for each request. */
  finish(passage: Passage, request: Request): void {
    const { counters } = this.endpoint;
    passage.nextSpare = this.spare;
    this.spare = passage;
    counters.executions++;
    counters.executedRequests++;
    counters.items += request.size;
    this.endpoint.answer(request);
  }
}
