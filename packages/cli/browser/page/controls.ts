/** The sliders of one set-up. Each has a box beside it, which takes any value. */
import { breakable, html } from "../dom.ts";
import { type Knob, stopsOf, type Variant } from "../whatif/mod.ts";

/** A load's slider ends this far past the level that uses up a limit. */
const PAST_CEILING = 1.5;

class Slider {
  readonly root: HTMLElement;
  private readonly range: HTMLInputElement;
  private readonly box: HTMLInputElement;
  /** The first is undefined for a model without a batcher. */
  private stops: (number | undefined)[] = [];
  private high: number;

  constructor(
    readonly knob: Knob,
    owner: string,
    private readonly changes: Map<string, number>,
    private readonly changed: () => void,
  ) {
    const { label, min, max, isWhole, value, span } = knob;
    const name = `${owner} ${label}`.trim();
    const placeholder = value === undefined ? "no batcher" : undefined;
    this.range = html("input", { type: "range", min: 0, "aria-label": name });
    this.box = html("input", { type: "number", min, max, step: isWhole ? 1 : "any", placeholder, "aria-label": name });
    this.box.required = value !== undefined;
    this.root = html("div", { class: "slider" }, html("span", {}, label), this.range, this.box);
    this.high = span[1];
    this.range.oninput = () => this.move(this.stops[this.range.valueAsNumber]);
    this.box.onchange = () => {
      if (!this.box.reportValidity()) return this.show();
      this.move(this.box.value === "" ? undefined : this.box.valueAsNumber);
      this.reach(this.value ?? 0);
    };
    this.reach(this.value ?? 0);
  }

  get value(): number | undefined {
    return this.changes.get(this.knob.key) ?? this.knob.value;
  }

  /** Makes the slider go at least this far. It stops at the set-up's own value and at the present one, round or not. */
  reach(high: number): void {
    const { knob, value } = this;
    if (high <= this.high && this.stops.includes(value)) return;
    this.high = Math.max(this.high, Math.min(knob.max, high));
    const kept = [knob.value, value].flatMap((one) => one ?? []);
    this.stops = [...(knob.value === undefined ? [undefined] : []), ...stopsOf(knob, this.high, kept)];
    this.high = this.stops.at(-1) ?? this.high;
    this.range.max = String(this.stops.length - 1);
    this.show();
  }

  private move(value: number | undefined): void {
    if (value === undefined || value === this.knob.value) this.changes.delete(this.knob.key);
    else this.changes.set(this.knob.key, value);
    this.show();
    this.changed();
  }

  private show(): void {
    const { value, range, box } = this;
    range.value = String(this.stops.indexOf(value));
    range.ariaValueText = String(value ?? box.placeholder);
    box.value = String(value ?? "");
    box.classList.toggle("changed", value !== this.knob.value);
  }
}

/** A variant's sliders, in groups. `changed` is called after each move. */
export function controls({ groups, changes }: Variant, changed: () => void) {
  const sliders: Slider[] = [];
  const fieldsets = groups.map(({ title, owner, knobs }) => {
    const own = knobs.map((knob) => new Slider(knob, owner, changes, changed));
    sliders.push(...own);
    return html("fieldset", {}, html("legend", {}, ...breakable(title)), ...own.map(({ root }) => root));
  });
  /** Lengthens the sliders of each client's load, so that they reach overload. */
  const reachOverload = (room: (number | undefined)[] = []) => {
    for (const slider of sliders) {
      const factor = room[slider.knob.client ?? -1];
      if (factor) slider.reach(Number((PAST_CEILING * factor * (slider.value ?? 0)).toPrecision(3)));
    }
  };
  return { fieldsets, reachOverload };
}
