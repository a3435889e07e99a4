/** The ways in which models that serve different clients can share GPUs: by the rate limiter's turns, or by card. */
import type { Model, Scenario } from "@tritonsim/core";
import type { Option } from "./options.ts";

/** An instance with priority 2 gets half the turns of one with 1. */
const PRIORITIES = [1, 2, 4, 8];

/** A pool is as large as its largest claim, so the instances on a GPU that claim this run one at a time. */
const CLAIM = '{name:"gpu_turn" count:1}';

const UNCHANGED = { settings: [], changes: [] };

/** A model's priority among those that wait for a resource. One that claims none gets a claim, if it `mayClaim`. */
export function priorityOptions({ name, config }: Model, mayClaim: boolean): Option[] {
  const [group, ...others] = config.instance_group;
  const claims = Boolean(group?.rate_limiter?.resources.length);
  const present = claims ? Math.max(1, group?.rate_limiter?.priority ?? 1) : 0;
  const values = others.length === 0 && (claims || mayClaim) ? PRIORITIES.filter((value) => value !== present) : [];
  const field = `${name}.instance_group.rate_limiter`;
  return [
    { at: [present || 0.5], ...UNCHANGED },
    ...values.map((priority) => ({
      at: [priority],
      settings: [...(claims ? [] : [`${field}.resources=${CLAIM}`]), `${field}.priority=${priority}`],
      changes: [`${name}: ${claims ? "" : "takes turns on its GPU, with "}rate-limiter priority ${priority}`],
    })),
  ];
}

/** The one card that a model's instances may be confined to. */
export function placementOptions({ name, config }: Model, gpus: number): Option[] {
  const present = config.instance_group[0]?.gpus ?? [];
  const cards = Array.from({ length: gpus > 1 ? gpus : 0 }, (_, gpu) => gpu).filter(
    (gpu) => present.join() !== `${gpu}`,
  );
  return [
    { at: [present.length === 1 ? (present[0] ?? 0) + 1 : 0.5], ...UNCHANGED },
    ...cards.map((gpu) => ({
      at: [gpu + 1],
      settings: [`${name}.instance_group.gpus=[${gpu}]`],
      changes: [`${name}: on GPU ${gpu} alone`],
    })),
  ];
}

/** What the server must be started with for these settings to act. */
export function serverFlagsFor(settings: string[]): Scenario {
  return settings.some((setting) => setting.includes(".instance_group.rate_limiter.")) ? { rateLimit: true } : {};
}
