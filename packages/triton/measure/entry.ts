/** Where a scenario's requests go. */
import { assertScenario, InputError, type RequestKind, type Scenario } from "@tritonsim/core";
import type { TwoCallOptions } from "./two_call.ts";

/** A scenario that names its entry model, or its client. */
export type EntryScenario = Scenario & { model: string };

/** The kinds of request in a scenario's load. */
export function kindsOf({ arrivals, mix }: Scenario): RequestKind[] {
  return arrivals ?? mix ?? [{}];
}

/** Checks that a scenario is within its limits and names its entry. No model is guessed, since it would get load. */
export function withEntry(scenario: Scenario, twoCall?: TwoCallOptions): EntryScenario {
  assertScenario(scenario);
  const model = scenario.model ?? (twoCall ? "single" : kindsOf(scenario).find((kind) => kind.model)?.model);
  if (model === undefined) throw new InputError("Cannot measure without a model", "Name it with `model`");
  return { ...scenario, model };
}

/** The models that the client sends to. */
export function entriesOf(scenario: EntryScenario, twoCall?: TwoCallOptions): string[] {
  return twoCall ? [twoCall.detector, twoCall.reid] : kindsOf(scenario).map(({ model }) => model ?? scenario.model);
}
