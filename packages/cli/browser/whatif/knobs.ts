/** The settings of a model that a slider can change. */
import type { Model } from "@tritonsim/core";

/** One slider. */
export interface Knob {
  label: string;
  min: number;
  max: number;
  step: number;
  /** Undefined where the config has no such setting until the slider moves. */
  value: number | undefined;
  unit?: string;
}

/** A slider that stands for `--set MODEL.field=value`. */
export interface ModelKnob extends Knob {
  field: string;
}

function delayKnob({ config }: Model): ModelKnob[] {
  const { sequence_batching: sequences, dynamic_batching: dynamic } = config;
  if (config.max_batch_size === 0) return [];
  const strategy = sequences?.oldest ? "oldest" : "direct";
  const value = sequences
    ? (sequences[strategy]?.max_queue_delay_microseconds ?? 0)
    : dynamic?.max_queue_delay_microseconds;
  const field = `${sequences ? `sequence_batching.${strategy}` : "dynamic_batching"}.max_queue_delay_microseconds`;
  return [
    { label: "Queue delay", field, min: 0, max: Math.max(20_000, 2 * (value ?? 0)), step: 100, value, unit: "µs" },
  ];
}

/** A model's instance count, max batch size and queue delay, where it has them. */
export function modelKnobs(model: Model): ModelKnob[] {
  const { instance_group: groups, max_batch_size: maxBatch } = model.config;
  const upTo = (least: number, value: number) => ({ min: 1, max: Math.max(least, 2 * value), step: 1, value });
  const batch = maxBatch > 0 ? [{ label: "Max batch", field: "max_batch_size", ...upTo(16, maxBatch) }] : [];
  if (model.backend === "ensemble") return batch;
  const counts = groups.map((group, index) => ({
    label: groups.length > 1 ? `Instances, group ${index}` : "Instances",
    field: `instance_group${groups.length > 1 ? `[${index}]` : ""}.count`,
    ...upTo(8, group.count),
  }));
  return [...counts, ...batch, ...delayKnob(model)];
}
