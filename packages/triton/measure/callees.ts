/** Tells BLS callees from models that other clients use. The server's counters show only that both got requests. */
import { type Model, type Repository, stepNames } from "@tritonsim/core";
import type { TritonClient } from "../client/mod.ts";
import { servedRepository } from "./served.ts";

/** What the user has told of BLS calls. */
export interface KnownCalls {
  /** The server's repository, whose Python files show its BLS calls. The configs always come from the server. */
  repository?: Repository | undefined;
  /** The models that are called through BLS, where the Python files do not show them. */
  callees?: readonly string[] | undefined;
}

/** Whether a model may make BLS calls that its Python files, if there are any, do not show. */
export function mayCallUnknown({ name, backend }: Model, local: Repository | undefined): boolean {
  const model = local?.models.get(name);
  const isKnown = !!model?.source.python?.length && model.python.calls.every(({ targets }) => targets.length > 0);
  return backend === "python" && !isKnown;
}

/**
 * Deals with the models that worked during a level and are not yet part of its run. They join it if one of its models
 * may have called them.
 *
 * @returns those that other clients used
 */
export async function placeStrangers(
  client: TritonClient,
  run: { repository: Repository; warnings: string[] },
  worked: Iterable<string>,
  known: KnownCalls,
): Promise<string[]> {
  const { models } = run.repository;
  const strangers = [...worked].filter((name) => !models.has(name));
  const mayBeCalled = !known.callees && [...models.values()].some((model) => mayCallUnknown(model, known.repository));
  if (strangers.length === 0 || !mayBeCalled) return strangers;
  run.repository = await servedRepository(client, [...models.keys(), ...strangers], known.repository);
  run.warnings.push(`The requests to ${strangers.join(", ")} are taken for BLS calls`);
  return [];
}

/** The models that neither the client nor an ensemble sends to, if there are any. */
export function calleesOf({ models }: Repository, entries: string[]): string[] | undefined {
  const steps = [...models.values()].flatMap(stepNames);
  const reached = new Set([...entries, ...steps]);
  const callees = [...models.keys()].filter((name) => !reached.has(name));
  return callees.length > 0 ? callees : undefined;
}
