/** What the sliders can change: the load, the host, and the settings of each model. */
import { type ClientLoad, FLEET_LIMITS, MAX_GPUS, type Model, SCENARIO_LIMITS } from "@tritonsim/core";
import { type LoadKind, loadKind } from "./load.ts";

/** One slider. */
export interface Knob {
  /** A model's setting as `--set` names it, or a field of the scenario. */
  key: string;
  kind: "setting" | "load" | "host";
  /** For a load: whose it is. */
  client?: number;
  label: string;
  /** Undefined where the config has no such setting until the slider moves. */
  value: number | undefined;
  /** What may be typed. */
  min: number;
  max: number;
  isWhole: boolean;
  /** Where the slider ends, at first. */
  span: [low: number, high: number];
}

/** Sliders under a title. */
export interface KnobGroup {
  title: string;
  /** What comes before a slider's label where it must be told from those of other groups. */
  owner: string;
  knobs: Knob[];
}

const MAX_SETTING = 2 ** 31 - 1;

/** The first digits of round numbers, which lie 5 to 10% apart. */
const ROUND = [
  10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 22, 24, 25, 26, 28, 30, 32, 35, 38, 40, 42, 45, 48, 50, 55, 60, 64, 70,
  75, 80, 85, 90, 95,
];

/** The values at which a slider stops, rising: round ones up to `high`, and `kept`, whatever those are. */
export function stopsOf({ min, max, isWhole, span: [low] }: Knob, high: number, kept: number[]): number[] {
  const round: number[] = [];
  for (let power = Math.floor(Math.log10(low)) - 1; 10 ** (power + 1) <= max && (round.at(-1) ?? 0) < high; power++)
    round.push(...ROUND.map((digits) => Number(`${digits}e${power}`)));
  const usable = round.filter((value) => value >= low && value <= max && (!isWhole || Number.isInteger(value)));
  const end = usable.find((value) => value >= high) ?? high;
  const stops = [...(min === 0 ? [0] : []), ...usable.filter((value) => value <= end), ...kept];
  return [...new Set(stops)].sort((a, b) => a - b);
}

function count(value: number, least: number, max: number) {
  const span: Knob["span"] = [1, Math.min(max, Math.max(least, 2 * value))];
  return { value, min: 1, max, isWhole: true, span };
}

function rate(value: number, least: number, max: number) {
  const span: Knob["span"] = [Math.max(0.001, value / 10), Math.min(max, Math.max(least, 2 * value))];
  return { value, min: 0.001, max, isWhole: false, span };
}

/** The key of a field of a client's load. */
export function loadKey(client: number, field: LoadKind | "fps"): string {
  return `${field} ${client}`;
}

/** The level of a load, at the last that it names, and its cameras' frame rate. */
export function loadKnobs(load: ClientLoad, client: number): Knob[] {
  const kind = loadKind(load);
  if (!kind) return [];
  const own = (field: LoadKind | "fps", label: string) => ({
    key: loadKey(client, field),
    kind: "load" as const,
    client,
    label,
  });
  const level = [load[kind] ?? 1].flat().at(-1) ?? 1;
  if (kind === "requestRate") return [{ ...own(kind, "Requests/s"), ...rate(level, 0, SCENARIO_LIMITS.requestRate) }];
  if (kind === "concurrency")
    return [{ ...own(kind, "Concurrency"), ...count(level, 64, SCENARIO_LIMITS.concurrency) }];
  return [
    { ...own(kind, "Cameras"), ...count(level, 8, SCENARIO_LIMITS.concurrency) },
    { ...own("fps", "FPS"), ...rate(load.fps ?? 1, 60, 10_000) },
  ];
}

/** The GPUs of a server, if it uses any, and the servers, if the scenario counts them. */
export function hostKnobs(gpus: number, replicas: number | undefined): Knob[] {
  const knobs = [
    { key: "gpus", label: "GPUs", ...count(gpus, 8, MAX_GPUS) },
    { key: "replicas", label: "Replicas", ...count(replicas ?? 0, 8, FLEET_LIMITS.replicas) },
  ];
  return knobs.filter(({ value }) => value > 0).map((knob) => ({ ...knob, kind: "host" }));
}

function delayKnob({ name, config }: Model): Knob[] {
  const { sequence_batching: sequences, dynamic_batching: dynamic } = config;
  if (config.max_batch_size === 0) return [];
  const strategy = sequences?.oldest ? "oldest" : "direct";
  const value = sequences
    ? (sequences[strategy]?.max_queue_delay_microseconds ?? 0)
    : dynamic?.max_queue_delay_microseconds;
  const key = `${name}.${sequences ? `sequence_batching.${strategy}` : "dynamic_batching"}.max_queue_delay_microseconds`;
  const span: Knob["span"] = [100, Math.min(MAX_SETTING, Math.max(20_000, 2 * (value ?? 0)))];
  return [{ key, kind: "setting", label: "Queue delay, µs", value, min: 0, max: MAX_SETTING, isWhole: true, span }];
}

/** A model's instance count, max batch size and queue delay, where it has them. */
export function modelKnobs(model: Model): Knob[] {
  const { instance_group: groups, max_batch_size: maxBatch } = model.config;
  const setting = (field: string, label: string, value: number, least: number, max: number): Knob => ({
    key: `${model.name}.${field}`,
    kind: "setting",
    label,
    ...count(value, least, Math.max(value, max)),
  });
  const batch = maxBatch > 0 ? [setting("max_batch_size", "Max batch", maxBatch, 16, 65_536)] : [];
  if (model.backend === "ensemble") return batch;
  const counts = groups.map(({ count: value }, index) =>
    groups.length > 1
      ? setting(`instance_group[${index}].count`, `Instances, group ${index}`, value, 8, 1024)
      : setting("instance_group.count", "Instances", value, 8, 1024),
  );
  return [...counts, ...batch, ...delayKnob(model)];
}
