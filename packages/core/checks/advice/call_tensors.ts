/** The tensors that BLS calls name. Triton loads a caller whatever they are, and then fails each of its calls. */
import { quoted } from "../../format.ts";
import type { Model } from "../../repository/mod.ts";
import { suggestName } from "../../suggest.ts";
import { completesTensors } from "../completion.ts";
import { type Finding, finder } from "../finding.ts";
import type { Deployment } from "./deployment.ts";

/** The names on one side of a model, unless its backend may add to them. */
function namesOf(model: Model | undefined, side: "input" | "output"): string[] | undefined {
  if (!model?.understood) return undefined;
  const names = model.config[side].map(({ name }) => name);
  const completes = completesTensors(model);
  return names.length === 0 || completes === "maybe" || (completes === "yes" && model.backend === "dali")
    ? undefined
    : names;
}

/** Rule `bls-tensor`. A name that the text does not tie to one call is reported only if no callee has it. */
export function* callTensors(model: Model, { repository }: Deployment): Generator<Finding> {
  const { calls, tensors } = model.python;
  const everyCallee = calls.every(({ targets }) => targets.length > 0) ? model.callees : [];
  for (const { name, side, targets, file, line } of tensors) {
    const callees = targets ?? everyCallee;
    const lists = callees.map((callee) => namesOf(repository.models.get(callee), side));
    const known = lists.flatMap((names) => names ?? []);
    // A variable that holds a call's input may hold the model's own output at another time.
    const isOwn = !targets && side === "input" && model.config.output.some((output) => output.name === name);
    if (lists.length === 0 || lists.includes(undefined) || known.includes(name) || isOwn) continue;
    const which = callees.map(quoted).join(" or ");
    const message = `The code names ${quoted(name)} as an ${side} of ${which}, which has no such ${side}: the call fails`;
    yield finder("warning", "bls-tensor")({ file, line, column: 1 }, message, suggestName(name, new Set(known)));
  }
}
