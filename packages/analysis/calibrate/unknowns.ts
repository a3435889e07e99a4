/** The table of parameters, applied to one calibration: its unknowns, and the costs that values of them make. */
import { type Costs, type Host, type Origin, overrideCosts } from "@tritonsim/core";
import { type CalibrationData, instancesIn } from "./data.ts";
import type { Evidence } from "./evidence.ts";
import type { Parameter, Prior, Probe, QuestionTemplate, Valued } from "./parameter.ts";
import { MODEL_PARAMETERS, SHARED_PARAMETERS } from "./parameters.ts";
import type { Estimate } from "./timings.ts";

/** One answer to all that a calibration must decide. */
export interface Hypothesis {
  /** Of each unknown, on the scale that the fit works on. */
  values: readonly number[];
  host: Host;
  /** The models whose times stand as the server measured them. */
  timedAlone: ReadonlySet<Estimate>;
}

/** One parameter of one subject, with the places of its numbers among the unknowns. */
export interface BoundParameter {
  name: string;
  model: Estimate | undefined;
  indices: number[];
  fields: string[];
  choices: number[];
  probe: Probe;
  isOptional: boolean;
  isPinned: (hypothesis: Hypothesis) => boolean;
  write: (hypothesis: Hypothesis) => Costs;
  origin: (hypothesis: Hypothesis, isFree: boolean) => Origin | undefined;
  questions: (hypothesis: Hypothesis) => QuestionTemplate[];
}

/** The unknowns of one calibration. */
export class Unknowns {
  readonly priors: Prior[] = [];
  readonly parameters: BoundParameter[] = [];
  private readonly shared = new Map<string, number[]>();

  constructor(readonly data: CalibrationData) {
    for (const model of data.models) this.bind(MODEL_PARAMETERS, model);
    this.bind(SHARED_PARAMETERS, undefined);
  }

  /** The priors, on the host as it was measured. */
  get start(): Hypothesis {
    return { values: this.priors.map(({ prior }) => prior), host: this.data.host, timedAlone: new Set() };
  }

  /** A parameter of a model, or of none. */
  find(name: string, model: Estimate | undefined): BoundParameter | undefined {
    return this.parameters.find((one) => one.name === name && one.model === model);
  }

  /** A subject as a hypothesis has it. A parameter that it lacks is 0. */
  valued<M extends Estimate | undefined>(hypothesis: Hypothesis, model: M): Valued<M> {
    const values = (name: string) =>
      (this.find(name, model)?.indices ?? []).map((index) => {
        const value = hypothesis.values[index] ?? 0;
        return this.priors[index]?.isLog ? Math.exp(value) : value;
      });
    return {
      data: this.data,
      model,
      values,
      value: (name) => values(name)[0] ?? 0,
      ranShortOfCores: () =>
        this.data.points.some(({ evidence }) => this.coreDemand(hypothesis, evidence, Math.ceil) > 1),
      isTimedAlone: model !== undefined && hypothesis.timedAlone.has(model),
    };
  }

  /** The share of the host's cores that a run's instances would take if all were busy at once. */
  coreDemand(hypothesis: Hypothesis, evidence: Evidence, rounded = (cores: number) => cores): number {
    const coresOf = (name: string) => {
      const model = this.data.models.find((one) => one.name === name);
      return model ? rounded(this.valued(hypothesis, model).value("cores")) : 0;
    };
    return (
      instancesIn(this.data, evidence, ({ model }) => coresOf(model.name)) /
      (hypothesis.host.cores ?? Number.POSITIVE_INFINITY)
    );
  }

  /** The costs that a hypothesis makes, with what was measured and needs no fit. */
  costs(hypothesis: Hypothesis): Costs {
    const { models, traffic } = this.data;
    const copies = models.map(
      ({ name, input, output }) =>
        [name, { ...(input !== 0 && { input }), infer: 0, ...(output !== 0 && { output }) }] as const,
    );
    const isLeftOut = ({ isOptional, indices }: BoundParameter) =>
      isOptional && indices.every((index) => Math.abs(hypothesis.values[index] ?? 0) < 5e-5);
    const written = this.parameters.filter((one) => !isLeftOut(one)).map(({ write }) => write(hypothesis));
    const { protocol = "grpc" } = this.data.guesses.transports[0];
    return [...written, { models: traffic }].reduce<Costs>(overrideCosts, {
      host: hypothesis.host,
      overheads: { protocol, cores: 1 },
      models: Object.fromEntries(copies),
    });
  }

  private bind<M extends Estimate | undefined>(table: Record<string, Parameter<M>>, model: M): void {
    const subject = { data: this.data, model };
    for (const [name, parameter] of Object.entries(table)) {
      const priors = [parameter.prior(subject) ?? []].flat();
      if (priors.length === 0) continue;
      const key = `${name} ${parameter.sharedBy?.(subject) ?? model?.name}`;
      const indices = this.shared.get(key) ?? priors.map((prior) => this.priors.push(prior) - 1);
      this.shared.set(key, indices);
      this.parameters.push({
        name,
        model,
        indices,
        fields: parameter.fields,
        choices: parameter.choices?.(subject) ?? [],
        probe: parameter.probe ?? "none",
        isOptional: parameter.isOptional ?? false,
        isPinned: (hypothesis) => parameter.isPinned(this.valued(hypothesis, model)),
        write: (hypothesis) => parameter.write?.(this.valued(hypothesis, model)) ?? {},
        origin: (hypothesis, isFree) => parameter.origin?.(this.valued(hypothesis, model), isFree),
        questions: (hypothesis) => parameter.questions?.(this.valued(hypothesis, model)) ?? [],
      });
    }
  }
}
