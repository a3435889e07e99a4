/** The names of other models' tensors in the text of a Python model. */
import { positionsIn } from "../config/mod.ts";
import {
  argumentsAt,
  codeOf,
  type Expression,
  itemsAround,
  keyword,
  matches,
  origins,
  type Script,
  stringsIn,
} from "./python_text.ts";

/** A place where Python code names an input or an output of a model that it calls. */
export interface TensorUse {
  file: string;
  line: number;
  name: string;
  side: "input" | "output";
  /** The models that the call may go to, where the text ties the name to one call. */
  targets?: string[] | undefined;
}

/** The most expressions that are looked at in one model. */
const MAX_EXPRESSIONS = 1000;

interface Lead {
  expression: Expression;
  side: TensorUse["side"];
  /** Whether its strings are names. Until an input's `Tensor(` is reached they may be anything. */
  isName: boolean;
  targets: string[] | undefined;
}

/** The arguments of a request, which may be gathered in a dict first, and the names asked of a response. */
function* firstLeads(scripts: Script[], targetsOf: (name: Expression) => string[]): Generator<Lead> {
  for (const { script, start, end } of matches(scripts, /\brequested_output_names\s*=|" {22}"\s*:/g)) {
    if (!script.text.slice(start, end).includes("requested_output_names")) continue;
    const given = itemsAround(script, start);
    const [model, inputs, outputs] = ["model_name", "inputs", "requested_output_names"].map((name) =>
      keyword(given, name),
    );
    const targets = model && targetsOf(model);
    if (outputs) yield { expression: outputs, side: "output", isName: true, targets };
    if (inputs) yield { expression: inputs, side: "input", isName: false, targets };
  }
  for (const { script, end } of matches(scripts, /\bget_output_tensor_by_name\s*\(/g)) {
    const [, expression] = argumentsAt(script, end);
    if (expression) yield { expression, side: "output", isName: true, targets: undefined };
  }
}

/** Where a lead goes on: into a list, into a tensor's first argument, or to what a variable may hold. */
function followed(lead: Lead, scripts: Script[]): Lead[] {
  const { expression, isName, targets } = lead;
  const code = codeOf(expression);
  const inside = (head: string) => argumentsAt(expression.script, expression.start + head.length);
  const [list] = /^\s*\[(?=[\s\S]*\]\s*$)/.exec(code) ?? [];
  if (list) return inside(list).map((item) => ({ ...lead, expression: item }));
  const [tensor] = (!isName && /^\s*[\w.]*\b(?:Tensor|from_dlpack)\(/.exec(code)) || [];
  if (tensor)
    return inside(tensor)
      .slice(0, 1)
      .map((item) => ({ ...lead, expression: item, isName: true }));
  const [, owner, name] = /^\s*([\w.]+\.)?([A-Za-z_]\w*)\s*$/.exec(code) ?? [];
  const found = name === undefined ? [] : origins(name, owner !== undefined, expression, scripts);
  // Which of several values goes to which call is not known.
  return found.map((origin) => ({ ...lead, expression: origin, targets: found.length === 1 ? targets : undefined }));
}

/** Finds the literal names in a model's requests. `targetsOf` gives the models that a `model_name` may stand for. */
export function findTensorUses(scripts: Script[], targetsOf: (name: Expression) => string[]): TensorUse[] {
  const queue: Lead[] = [];
  for (const lead of firstLeads(scripts, targetsOf)) if (queue.push(lead) >= MAX_EXPRESSIONS / 2) break;
  const uses = new Map<string, TensorUse>();
  const seen = new Set<string>();
  const positions = new Map(scripts.map((script) => [script, positionsIn(script.text)]));
  for (const lead of queue) {
    const { expression, side, isName, targets } = lead;
    const { script, start } = expression;
    const key = JSON.stringify([script.file, start, side, targets]);
    if (seen.has(key) || seen.add(key).size > MAX_EXPRESSIONS) continue;
    const [, space] = /^(\s*)" *"\s*$/.exec(codeOf(expression)) ?? [];
    const [name] = stringsIn(expression);
    if (space === undefined || name === undefined) queue.push(...followed(lead, scripts));
    else if (isName) {
      const line = positions.get(script)?.(start + space.length).line ?? 1;
      uses.set(key, { file: script.file, line, name, side, targets });
    }
  }
  return [...uses.values()];
}
