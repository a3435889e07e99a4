/** The ways in which a search gets from configurations that it has tried to new ones. */
import type { Random } from "@tritonsim/core";
import { NO_BATCHER, type Option } from "./options.ts";
import { type Choice, type Dimension, neighboursOf } from "./space.ts";
import type { Trial } from "./trials.ts";

/** Instances count as busy from this share of the busiest model's utilisation. */
const BUSY = 0.8;

/** The option whose place is nearest, by ratio. An axis without a value does not count. */
function nearest({ options }: Dimension, at: readonly (number | undefined)[]): Option {
  const scaled = (value: number) => (value === NO_BATCHER ? -10 : Math.log1p(value));
  const distance = (option: Option) =>
    option.at.reduce((sum, value, axis) => sum + Math.abs(scaled(value) - scaled(at[axis] ?? value)), 0);
  return options.reduce((a, b) => (distance(b) < distance(a) ? b : a));
}

/** First guesses: the present configuration, and each style of batching with fewer and more instances throughout. Where models can be placed, also each of those with the models dealt among the cards. */
export function seeds(space: readonly Dimension[]): Choice[] {
  const styles = [undefined, [1, NO_BATCHER, 1], [1024, 0, 0], [1024, 2000, 0]];
  const batched = [1, 2, 4, 0.25].flatMap((factor) =>
    styles.map((style) =>
      space.map((dimension) => {
        const { kind, present } = dimension;
        if (kind === "instances") return nearest(dimension, [factor * (present.at[0] ?? 1)]);
        return style && kind === "batching" ? nearest(dimension, style) : present;
      }),
    ),
  );
  const cards = space.filter(({ kind }) => kind === "placement");
  const apart = (choice: Choice) =>
    space.map((dimension, index) => {
      const gpus = Math.max(...dimension.options.map(({ at: [gpu = 1] }) => gpu));
      return cards.includes(dimension)
        ? nearest(dimension, [1 + (cards.indexOf(dimension) % gpus)])
        : (choice[index] ?? dimension.present);
    });
  return cards.length > 0 ? [...batched, ...batched.map(apart)] : batched;
}

/** Draws changes to configurations. */
export class Moves {
  constructor(
    private readonly space: readonly Dimension[],
    private readonly random: Random,
  ) {}

  /** Any of the items, or with `bias` above 1 more often an early one. */
  pick<T>(items: readonly T[], bias = 1): T | undefined {
    return items[Math.floor(items.length * this.random.uniform() ** bias)];
  }

  /** A configuration near the parent's. It may take over what is good in `other`. */
  from(parent: Trial, other: Trial): Choice {
    const draw = this.random.uniform();
    const { choice } = parent;
    if (draw < 0.45) return this.step(choice, parent);
    if (draw < 0.6) return this.step(this.step(choice, parent), parent);
    if (draw < 0.7) return this.jump(choice, 1.5 / this.space.length);
    if (draw < 0.73) return this.jump(choice, 1);
    if (draw < 0.81) return this.relieve(parent);
    if (draw < 0.87) return this.spread(this.step(choice, parent), choice);
    return choice.map((option, index) => (this.random.uniform() < 0.5 ? option : (other.choice[index] ?? option)));
  }

  /** How busy a model's instances are, or without a simulation, how near their ceiling is to the lowest. */
  private pressure({ point, limits }: Trial, name: string): number {
    if (point) return Object.entries(point.models).find(([model]) => model === name)?.[1].utilization ?? 0;
    const own = limits.find(({ kind, model }) => kind === "instances" && model === name);
    return own ? (limits[0]?.ceiling ?? 0) / own.ceiling : 0;
  }

  /** One value on one axis changes, more often of a busy model. */
  private step(choice: Choice, parent: Trial): Choice {
    const weights = this.space.map(
      ({ model, kind }) => (0.3 + this.pressure(parent, model)) * (kind === "batching" ? 1.5 : 1),
    );
    let left = this.random.uniform() * weights.reduce((sum, weight) => sum + weight, 0);
    const index = weights.findIndex((weight) => {
      left -= weight;
      return left < 0;
    });
    const [dimension, option] = [this.space[index], choice[index]];
    if (!dimension || !option) return choice;
    const distance = ({ at }: Option) => Math.abs((at[0] ?? 0) - (option.at[0] ?? 0));
    const neighbours = neighboursOf(dimension, option);
    const next =
      dimension.kind === "instances"
        ? this.pick(
            neighbours.toSorted((a, b) => distance(a) - distance(b)),
            2,
          )
        : this.pick(neighbours);
    return choice.with(index, next ?? option);
  }

  /** Each dimension takes any of its options, with this chance. */
  private jump(choice: Choice, chance: number): Choice {
    return choice.map(
      (option, index) => (this.random.uniform() < chance && this.pick(this.space[index]?.options ?? [])) || option,
    );
  }

  /** Every busy model gets more instances, since relieving one of two equal bottlenecks gains nothing. */
  private relieve(parent: Trial): Choice {
    const pressures = this.space.map(({ model, kind }) => (kind === "instances" ? this.pressure(parent, model) : 0));
    const least = BUSY * this.random.uniform() ** 0.25 * Math.max(...pressures);
    const factor = 1 + this.random.uniform();
    return parent.choice.map((option, index) => {
      const dimension = this.space[index];
      if (!dimension || (pressures[index] ?? 0) <= least) return option;
      return nearest(dimension, [Math.ceil(factor * (option.at[0] ?? 1))]);
    });
  }

  /** The one change between two configurations is made to about half of the other models too. */
  private spread(changed: Choice, choice: Choice): Choice {
    const source = changed.findIndex((option, index) => option !== choice[index]);
    const [from, to] = [choice[source]?.at ?? [], changed[source]?.at ?? []];
    return changed.map((option, index) => {
      const dimension = this.space[index];
      if (!dimension || dimension.kind !== this.space[source]?.kind || this.random.uniform() < 0.4) return option;
      return nearest(
        dimension,
        option.at.map((value, axis) => (to[axis] === from[axis] ? value : to[axis])),
      );
    });
  }
}
