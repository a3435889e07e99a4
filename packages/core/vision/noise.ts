/** A number in [0, 1) that depends only on a seed and a position. It is MurmurHash3's final mix. */
export function noise(seed: number, position: number): number {
  let bits = Math.imul(seed, 0x9e3779b9) + position + 1;
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
}
