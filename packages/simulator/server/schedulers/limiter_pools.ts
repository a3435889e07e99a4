import { InputError, type Instance, type Model, parseResourcePool, placeOf, shellWord } from "@tritonsim/core";
import type { InstanceSpec, LimiterPool } from "../spec.ts";

/** The rate limiter's resource pools, sized as Triton sizes them (core's `rate_limiter.cc`, `ResourceManager`). */
export class LimiterPools {
  readonly pools: LimiterPool[] = [];
  private readonly byKey = new Map<string, LimiterPool>();
  /** From `--rate-limit-resource`, by `name:device`; the device is empty where the size holds for all. */
  private readonly given = new Map<string, number>();

  constructor(resources: readonly string[]) {
    for (const { name, count, device = "" } of resources.flatMap((text) => parseResourcePool(text) ?? [])) {
      this.given.set(`${name}:${device}`, count);
    }
  }

  /** What an instance must hold while it executes. Without given sizes, a pool is as large as the largest claim on it. */
  claim(model: Model, { group, gpu = 0 }: Instance): InstanceSpec["needs"] {
    const needs = new Map<LimiterPool, number>();
    for (const { name, count, global } of group.rate_limiter?.resources ?? []) {
      const key = `${name}:${global ? "" : gpu}`;
      const given = this.given.get(key) ?? this.given.get(`${name}:`);
      if (this.given.size > 0 && (given ?? 0) < count) {
        throw new InputError(
          `Triton would not load "${model.name}": it needs ${count} of the resource "${name}", and the server has ${given ?? "none"}`,
          `Give --rate-limit-resource ${shellWord(`${name}:${count}`)}, or more`,
          placeOf(model, ["instance_group"]),
        );
      }
      const pool = this.byKey.get(key) ?? { index: this.pools.length, name, capacity: 0 };
      if (!this.byKey.has(key)) this.pools.push(pool);
      this.byKey.set(key, pool);
      pool.capacity = given ?? Math.max(pool.capacity, count);
      needs.set(pool, count);
    }
    return [...needs].map(([pool, count]) => ({ pool, count }));
  }
}
