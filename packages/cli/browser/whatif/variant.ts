import {
  applySettings,
  type Costs,
  lookUp,
  type Model,
  overrideCosts,
  parseRepository,
  type Scenario,
} from "@tritonsim/core";
import { usedModels } from "@tritonsim/simulator";
import type { PageSetup } from "../../report/mod.ts";
import type { Outcome, Refusal } from "./answer.ts";
import { curveLevels, type LoadKind, loadKind, ownLevels } from "./load.ts";
import type { Predictor } from "./predictor.ts";

/** A set-up with the reader's changes. */
export class Variant {
  readonly kind: LoadKind | undefined;
  /** The levels that its curve is drawn through. */
  readonly levels: number[];
  /** The models that its requests reach, callees first, before the reader's changes. */
  readonly models: Model[];
  readonly costs: Costs;
  /** By `MODEL.field`. */
  readonly changes = new Map<string, number>();
  /** The level that the page opens at: the last that the scenario names. */
  readonly firstLevel: number | undefined;
  level: number | undefined;
  gpus: number | undefined;

  constructor(
    readonly setup: PageSetup,
    private readonly index: number,
  ) {
    const { sources, settings, profile, scenario, measured } = setup;
    const kind = loadKind(scenario);
    this.kind = kind;
    this.firstLevel = ownLevels(scenario).at(-1);
    this.levels = kind ? curveLevels(kind, [...ownLevels(scenario), ...measured.flatMap((at) => at[kind] ?? [])]) : [];
    this.models = usedModels(applySettings(parseRepository(sources), settings), profile, scenario);
    this.costs = overrideCosts(overrideCosts(profile, scenario.overrides), { host: scenario.host });
    this.reset();
  }

  reset(): void {
    this.changes.clear();
    this.level = this.firstLevel;
    this.gpus = undefined;
  }

  /** The model that gets the requests, unless a mix or a script names others. */
  get entry(): string {
    return this.setup.scenario.model ?? this.models.at(-1)?.name ?? "";
  }

  /** Its name in a sentence, as in `detector (Plan 1)`. */
  get name(): string {
    const { label } = this.setup;
    return label === this.entry ? label : `${this.entry} (${label})`;
  }

  /** Whether the deployment, and not just the load, differs from the set-up's. */
  get isChanged(): boolean {
    return this.changes.size > 0 || this.gpus !== undefined;
  }

  /** As `--set` takes them. A change replaces the set-up's own setting of that field. */
  get settings(): string[] {
    const kept = this.setup.settings.filter((setting) => !this.changes.has(setting.slice(0, setting.lastIndexOf("="))));
    return [...kept, ...[...this.changes].map(([field, value]) => `${field}=${value}`)];
  }

  /** The models that a model calls through BLS. */
  callees(name: string): string[] {
    const calls = lookUp(this.setup.scenario.calls, name) ?? lookUp(this.costs.models, name)?.calls ?? [];
    return calls.map((call) => call.model);
  }

  scenarioAt(level: number | undefined): Scenario {
    const { scenario } = this.setup;
    const host = this.gpus === undefined ? scenario.host : { ...scenario.host, gpus: this.gpus };
    return { ...scenario, host, ...(this.kind && { [this.kind]: level }) };
  }

  predict(predictor: Predictor, level: number | undefined, withTimeline = false): Promise<Outcome | Refusal> {
    const { settings, setup } = this;
    const key = JSON.stringify([this.index, settings, this.gpus, level, withTimeline]);
    const { sources, profile } = setup;
    return predictor.ask(key, { sources, settings, profile, scenario: this.scenarioAt(level), withTimeline });
  }
}
