/** The grammar of tritonserver's `--rate-limit-resource`. */
export const RESOURCE_POOL = /^([^:]+):(\d{1,9})(?::(\d{1,3}))?$/;

/** The size of one of the rate limiter's pools. Without a device, it holds for each. */
export interface ResourcePool {
  name: string;
  count: number;
  device?: number | undefined;
}

/** Reads `name:count` or `name:count:gpu`. */
export function parseResourcePool(text: string): ResourcePool | undefined {
  const [, name, count, device] = RESOURCE_POOL.exec(text) ?? [];
  if (name === undefined) return undefined;
  return { name, count: Number(count), device: device === undefined ? undefined : Number(device) };
}
