import { type ClientPipeline, curveFunction, phaseDetail } from "@tritonsim/core";
import { lineCurve } from "./curves.ts";
import { tidy } from "./tidy.ts";
import type { Handle, Unknowns, Values } from "./unknowns.ts";

/** The unknowns of clients' own work. It was timed by the clock, so it includes any wait for a core. */
export class ClientWorkUnknowns {
  readonly free: Handle[];
  private readonly scale: Handle;
  private readonly spread: Handle;

  constructor(
    private readonly measured: Record<string, ClientPipeline>,
    unknowns: Unknowns,
  ) {
    this.scale = unknowns.scale(1, 0.3, 0.08);
    this.spread = unknowns.scale(0.2, 0.5, 0.3);
    this.free = [this.scale, this.spread];
  }

  pipelines(values: Values): Record<string, ClientPipeline> {
    const [scale, spread] = [this.scale.read(values), tidy(this.spread.read(values))];
    const scaled = (step: ClientPipeline["steps"][number]) => {
      if (!("work" in step)) return step;
      const at = curveFunction(phaseDetail(step.work).ms);
      return { work: { ms: lineCurve({ base: scale * at(0), perItem: scale * (at(1) - at(0)) }), spread } };
    };
    return Object.fromEntries(
      Object.entries(this.measured).map(([name, one]) => [name, { ...one, steps: one.steps.map(scaled) }]),
    );
  }
}
