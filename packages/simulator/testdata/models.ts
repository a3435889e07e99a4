/** Short ways to write the repositories, loads and timelines of the tests. */
import { parseRepository } from "@tritonsim/core";
import { simulate } from "../run/simulate.ts";

function tensors(kind, names, dims = 4) {
  return names.map((name) => `${kind} { name: "${name}" data_type: TYPE_FP32 dims: ${dims} }`).join(" ");
}

/** A config. `group` goes inside its one instance group. */
export function model(rest = "", { max = 8, count = 1, group = "kind: KIND_CPU", backend = "python", dims = 4 } = {}) {
  const inputs = `${tensors("input", ["IN"], dims)} input { name: "IN2" data_type: TYPE_FP32 dims: 4 optional: true }`;
  return `backend: "${backend}" max_batch_size: ${max} ${inputs} ${tensors("output", ["OUT"])}
    instance_group { count: ${count} ${group} } ${rest}`;
}

/** An ensemble. Each step is `[model, its one or two input tensors, its output tensor]`; the ends are IN and OUT. */
export function ensemble(steps, max = 8) {
  const texts = steps.map(([name, inputs, output]) => {
    const maps = [inputs]
      .flat()
      .map((value, index) => `input_map { key: "${index ? "IN2" : "IN"}" value: "${value}" }`);
    return `step { model_name: "${name}" model_version: -1 ${maps.join(" ")} output_map { key: "OUT" value: "${output}" } }`;
  });
  return `platform: "ensemble" max_batch_size: ${max} ${tensors("input", ["IN"])} ${tensors("output", ["OUT"])}
    ensemble_scheduling { ${texts.join(" ")} }`;
}

/** An ensemble of models in a row. */
export function chain(...names) {
  const last = names.length - 1;
  return ensemble(
    names.map((name, index) => [name, index ? `t${index}` : "IN", index < last ? `t${index + 1}` : "OUT"]),
  );
}

/** The prediction for a repository, or for one config, which is then named `m`. */
export function predict(configs, costs, scenario, options?) {
  return simulate(parseRepository(typeof configs === "string" ? { m: configs } : configs), costs, scenario, options);
}

/** The same, for one load level. */
export function point(configs, costs, scenario, options?) {
  return predict(configs, costs, scenario, options).points[0];
}

/** Costs for the model `m`. */
export function costOf(m, rest = {}) {
  return { models: { m }, ...rest };
}

const rounded = (ms) => Number(ms.toFixed(3));

/**
 * Plays arrivals, each a time or `[time, fields]`, which are named a, b, c in order. `batches` holds each model's
 * executions, as in `0:a 40:bc`, and `ends` each request's answer, as in `40 80 refused@15`.
 */
export function play(configs, costs, arrivals, scenario = {}) {
  const executions = [];
  const script = arrivals.map((arrival) => [arrival].flat()).map(([arrivalMs, fields]) => ({ arrivalMs, ...fields }));
  const observer = { execution: (record) => executions.push(record) };
  const { requests } = point(configs, costs, { ...scenario, arrivals: script }, { observer });
  const batches = {};
  for (const { model, startMs, requests } of executions.sort((a, b) => a.id - b.id)) {
    const names = requests.map((id) => String.fromCharCode(97 + id)).join("");
    batches[model] = [batches[model] ?? [], `${rounded(startMs)}:${names}`].flat().join(" ");
  }
  const ends = requests.map(({ status, endMs }) => (status === "ok" ? "" : "refused@") + rounded(endMs)).join(" ");
  return { batches, ends, executions };
}

/** The error that a call throws, as the command would print it. */
export function refusal(call) {
  try {
    call();
  } catch (error) {
    if (error.name === "InputError") return `${error.message}\n${error.fix}`;
    throw error;
  }
  return "no error";
}

/** Matches a number within a share of `value`. */
export function near(value, share = 0.001) {
  return {
    $$typeof: Symbol.for("jest.asymmetricMatcher"),
    asymmetricMatch: (actual) => Math.abs(actual - value) <= share * Math.abs(value),
    toAsymmetricMatcher: () => `${value} within ${100 * share}%`,
    toString: () => "Near",
  };
}
