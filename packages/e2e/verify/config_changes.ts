import { type Model, type Place, placeOf, type Repository, toConfigJson } from "@tritonsim/core";

/** The parts of a config that decide how fast a model is. */
const TIMING_FIELDS = [
  "backend",
  "max_batch_size",
  "dynamic_batching",
  "sequence_batching",
  "ensemble_scheduling",
  "instance_group",
  "optimization",
  "parameters",
  "response_cache",
];

/** A setting that a server runs with another value than was expected. */
export interface ConfigChange {
  model: string;
  /** As in `instance_group[0].count`. */
  field: string;
  /** The values as text, with `none` for a block that is absent. */
  expected: string;
  served: string;
  /** Where the expected value stands, or would. */
  place: Place;
}

type Path = (string | number)[];
type Difference = { path: Path; expected: unknown; served: unknown };

const isBlock = (value: unknown): value is object =>
  value instanceof Object && (!Array.isArray(value) || value.some((item) => item instanceof Object));

function differences(expected: unknown, served: unknown, path: Path): Difference[] {
  if (!isBlock(expected) || !isBlock(served)) {
    return JSON.stringify(expected) === JSON.stringify(served) ? [] : [{ path, expected, served }];
  }
  const [ours, theirs] = [new Map(Object.entries(expected)), new Map(Object.entries(served))];
  return [...new Set([...ours.keys(), ...theirs.keys()])].flatMap((key) =>
    differences(ours.get(key), theirs.get(key), [...path, Array.isArray(expected) ? Number(key) : key]),
  );
}

/** Whether a config leaves this field to the host or the backend, so that any value is as expected. */
function isLeftOpen({ written, backend, python }: Model, { path: [top, index, field], expected }: Difference): boolean {
  if (top === "instance_group") {
    const group = written.instance_group[Number(index)];
    const anyKind = (group?.kind ?? "KIND_AUTO") === "KIND_AUTO";
    if (field === "count") return anyKind && !group?.count && /onnxruntime|tensorflow/.test(backend);
    return field === "name" || (field === "kind" && anyKind) || (field === "gpus" && !group?.gpus.length);
  }
  if (top === "backend") return expected === "";
  const completes = backend === "python" ? python.completesConfig : backend !== "ensemble";
  const batching =
    top === "max_batch_size" ||
    (top === "dynamic_batching" && (expected === undefined || index === "preferred_batch_size"));
  return batching && completes && written.max_batch_size === 0;
}

function show(value: unknown): string {
  return value === undefined ? "none" : isBlock(value) ? "{ ... }" : JSON.stringify(value);
}

/** How the models that a server runs differ from their expected configs, in what bears on speed. */
export function configChanges(expected: Repository, served: Repository): ConfigChange[] {
  return [...served.models.values()].flatMap(({ name, config }) => {
    const model = expected.models.get(name);
    if (!model) return [];
    const [ours, theirs] = [toConfigJson(model.config), toConfigJson(config)];
    const found = TIMING_FIELDS.flatMap((field) => differences(ours[field], theirs[field], [field]));
    // The preferred size follows the max batch size unless it is written, and one change is enough to report.
    const follows = ({ path, served }: Difference) =>
      path.at(-1) === "preferred_batch_size" &&
      String(served) === String(config.max_batch_size) &&
      !model.text.includes("preferred_batch_size");
    return found
      .filter((difference) => !isLeftOpen(model, difference) && !follows(difference))
      .map(({ path, ...values }) => ({
        model: name,
        field: path
          .map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`))
          .join("")
          .slice(1),
        expected: show(values.expected),
        served: show(values.served),
        place: placeOf(model, path),
      }));
  });
}

/** A change in a few words. */
export function describeChange({ model, field, expected, served }: ConfigChange): string {
  return `${model}.${field} is ${served}, not ${expected}`;
}
