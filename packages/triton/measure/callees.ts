/** Tells BLS callees from models that other clients use. The server's counters show only that both got requests. */
import { describeLoad, type MeasuredPoint, type Model, type Repository, stepNames } from "@tritonsim/core";
import type { TritonClient } from "../client/mod.ts";
import { servedRepository } from "./served.ts";

function mayCallUnknown({ name, backend }: Model, local: Repository | undefined): boolean {
  const model = local?.models.get(name);
  const isKnown = !!model?.source.python?.length && model.python.calls.every(({ targets }) => targets.length > 0);
  return backend === "python" && !isKnown;
}

/**
 * Deals with the models that worked during a level and are not yet part of its run. They join it if one of its models
 * may have called them, and otherwise mark the level as disturbed.
 */
export async function placeStrangers(
  client: TritonClient,
  run: { repository: Repository; warnings: string[] },
  point: MeasuredPoint,
  known: { repository?: Repository | undefined; callees?: readonly string[] | undefined },
): Promise<void> {
  const { models } = run.repository;
  const strangers = [...point.models.keys()].filter((name) => !models.has(name));
  if (strangers.length === 0) return;
  if (!known.callees?.length && [...models.values()].some((model) => mayCallUnknown(model, known.repository))) {
    run.repository = await servedRepository(client, [...models.keys(), ...strangers], known.repository);
    run.warnings.push(`The requests to ${strangers.join(", ")} are taken for BLS calls`);
    return;
  }
  point.otherTraffic = true;
  for (const name of strangers) point.models.delete(name);
  run.warnings.push(`At ${describeLoad(point)}, other clients were using ${strangers.join(", ")}`);
}

/** The models that neither the client nor an ensemble sends to, if there are any. */
export function calleesOf({ models }: Repository, entries: string[]): string[] | undefined {
  const steps = [...models.values()].flatMap(stepNames);
  const reached = new Set([...entries, ...steps]);
  const callees = [...models.keys()].filter((name) => !reached.has(name));
  return callees.length > 0 ? callees : undefined;
}
