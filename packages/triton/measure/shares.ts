/** Triton counts by model, not by client. This deals the counts out among clients, so that none is counted twice. */
import { definedFields, type ModelMeasurement, type Repository, sumOf } from "@tritonsim/core";
import { type KnownCalls, mayCallUnknown } from "./callees.ts";
import { type EntryScenario, kindsOf } from "./entry.ts";

/** What one client sent during a level. */
export interface Sent {
  scenario: EntryScenario;
  /** The models that it is known to use. */
  served: Repository;
  requests: number;
  /** How far the server's count may be from that by chance. */
  slack: number;
}

/** The requests that a client itself sent to a model, and their items. */
function sentTo(name: string, { scenario, requests }: Sent): { requests: number; items: number } {
  const kinds = scenario.mix ?? kindsOf(scenario).map((kind) => ({ ...kind, weight: 1 }));
  const own = kinds.filter(({ model = scenario.model }) => model === name);
  const perWeight = requests / sumOf(kinds, ({ weight = 1 }) => weight);
  return {
    requests: perWeight * sumOf(own, ({ weight = 1 }) => weight),
    items: perWeight * sumOf(own, ({ weight = 1, batchSize = scenario.batchSize ?? 1 }) => weight * batchSize),
  };
}

/** The clients that reach a model through other models, and whether that is only a guess. */
function callersOf(
  name: string,
  counted: number,
  clients: Sent[],
  known: KnownCalls,
): { callers: Sent[]; isGuess?: boolean } {
  const others = ({ served }: Sent) => [...served.models.values()].filter((model) => model.name !== name);
  const sure = clients.filter((one) => one.served.models.has(name) && sentTo(name, one).requests === 0);
  if (sure.length > 0) return { callers: sure };
  const direct = clients.filter((one) => sentTo(name, one).requests > 0);
  const explained = sumOf(direct, (one) => sentTo(name, one).requests + one.slack);
  if (counted <= explained || (direct.length > 0 && known.callees?.includes(name) === false)) return { callers: [] };
  const unsure = clients.filter((one) => others(one).some((model) => mayCallUnknown(model, known.repository)));
  const python = clients.filter((one) => others(one).some(({ backend }) => backend === "python"));
  const isNamed = direct.length === 0 || known.callees;
  const callers = unsure.length > 0 || !isNamed ? unsure : python;
  return { callers, isGuess: callers.length > 1 || (callers.length > 0 && !isNamed) };
}

function part(model: ModelMeasurement, ofRequests: number, ofItems: number): ModelMeasurement {
  const times = (count: number | undefined, share: number) => count && count * share;
  return definedFields({
    ...model,
    requests: times(model.requests, ofRequests),
    failures: times(model.failures, ofRequests),
    inferences: times(model.inferences, ofItems),
    executions: times(model.executions, ofItems),
    batches: model.batches?.map((batch) => ({ ...batch, executions: batch.executions * ofItems })),
  });
}

/**
 * Each client's part of each model's counts. A client has what it sent; the rest goes to those whose models call that
 * one, in proportion to their requests. If there are none it stays with the senders, where it shows as other traffic.
 */
export function sharesOf(totals: Map<string, ModelMeasurement>, clients: Sent[], known: KnownCalls) {
  const shares = clients.map(() => new Map<string, ModelMeasurement>());
  const warnings: string[] = [];
  for (const [name, model] of totals) {
    const { callers, isGuess } = callersOf(name, model.requests ?? 0, clients, known);
    if (isGuess) {
      const names = [...new Set(callers.map(({ scenario }) => scenario.model))].join(" and ");
      warnings.push(
        `Requests to ${name} are taken for BLS calls under ${names}; the repository's Python files would tell`,
      );
    }
    const dealt = (unit: "requests" | "items", counted = 0) => {
      const rest = Math.max(0, counted - sumOf(clients, (one) => sentTo(name, one)[unit]));
      const called = (one: Sent) =>
        callers.includes(one) ? (rest * one.requests) / sumOf(callers, (c) => c.requests) : 0;
      const amounts = clients.map((one) => sentTo(name, one)[unit] + called(one));
      return amounts.map((amount) => amount / sumOf(amounts, (each) => each) || 0);
    };
    const items = dealt("items", model.inferences);
    for (const [index, share] of dealt("requests", model.requests).entries()) {
      if (share > 0) shares[index]?.set(name, part(model, share, items[index] ?? 0));
    }
  }
  return { shares, warnings };
}
