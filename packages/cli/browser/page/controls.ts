/** The sliders of one set-up. */
import { SCENARIO_LIMITS } from "@tritonsim/core";
import { html } from "../dom.ts";
import type { Variant } from "../whatif/mod.ts";
import { type Knob, modelKnobs } from "../whatif/mod.ts";

const LOAD_NAMES = { concurrency: "Concurrency", requestRate: "Requests/s", cameras: "Cameras" };

/** `move` is told each new value, and `undefined` when the slider is back where it began. */
function slider(owner: string, knob: Knob, now: number | undefined, move: (value: number | undefined) => void) {
  const { label, min, max, step, unit } = knob;
  const name = `${owner} ${label}`.trim();
  const input = html("input", { type: "range", min, max, step, value: now ?? knob.value ?? min, "aria-label": name });
  const shown = html("span", { class: "value" });
  const say = (value: number | undefined) => {
    shown.textContent = value === undefined ? "no batcher" : [value, unit].join(" ").trim();
    shown.classList.toggle("changed", value !== knob.value);
    input.ariaValueText = shown.textContent;
  };
  say(now ?? knob.value);
  input.oninput = () => {
    say(input.valueAsNumber);
    move(input.valueAsNumber === knob.value ? undefined : input.valueAsNumber);
  };
  return html("label", { class: "slider" }, html("span", {}, label), input, shown);
}

function loadSliders(variant: Variant, changed: () => void): HTMLElement[] {
  const { kind, levels, firstLevel, costs, models } = variant;
  const sliders: HTMLElement[] = [];
  if (kind) {
    const top = Math.max(...levels);
    const step = kind === "requestRate" ? Math.max(0.001, 10 ** Math.floor(Math.log10(top / 30))) : 1;
    const max = Math.min(2 * top, SCENARIO_LIMITS[kind === "requestRate" ? kind : "concurrency"]);
    const knob = { label: LOAD_NAMES[kind], min: step, max, step, value: firstLevel };
    sliders.push(
      slider("", knob, variant.level, (value) => {
        variant.level = value ?? firstLevel;
        changed();
      }),
    );
  }
  const gpus = costs.host?.gpus ?? 1;
  if (gpus > 0 && models.some(({ config }) => config.instance_group.some((group) => group.kind !== "KIND_CPU"))) {
    sliders.push(
      slider("", { label: "GPUs", min: 1, max: Math.max(8, gpus), step: 1, value: gpus }, variant.gpus, (value) => {
        variant.gpus = value;
        changed();
      }),
    );
  }
  return sliders;
}

/** A group of sliders for the load, and one for each model in `order`. `changed` is called after each move. */
export function controls(variant: Variant, order: string[], changed: () => void): HTMLElement[] {
  const group = (title: string, sliders: HTMLElement[]) =>
    sliders.length > 0 ? [html("fieldset", {}, html("legend", {}, title), ...sliders)] : [];
  const place = (name: string) => (order.includes(name) ? order.indexOf(name) : order.length);
  const models = variant.models.toSorted((a, b) => place(a.name) - place(b.name));
  const groups = models.flatMap((model) => {
    const sliders = modelKnobs(model).map((knob) => {
      const field = `${model.name}.${knob.field}`;
      return slider(model.name, knob, variant.changes.get(field), (value) => {
        if (value === undefined) variant.changes.delete(field);
        else variant.changes.set(field, value);
        changed();
      });
    });
    return group(model.name, sliders);
  });
  return [...group("Load and host", loadSliders(variant, changed)), ...groups];
}
