import type { DataType } from "./schema.ts";

/** The size of one element. A string has no fixed size: this counts its 4-byte length and none of its content. */
export function elementBytes(type: DataType): number {
  if (type === "TYPE_INVALID") return 0;
  return type === "TYPE_BOOL" ? 1 : type === "TYPE_STRING" ? 4 : Number(/\d+/.exec(type)?.[0]) / 8;
}

/** The number of elements in a shape, or undefined if a dimension is variable. */
export function elementCount(dims: readonly number[]): number | undefined {
  return dims.includes(-1) ? undefined : dims.reduce((count, dim) => count * dim, 1);
}

/** The bytes in one item of a tensor, or undefined if its config does not fix them: strings and variable dimensions. */
export function tensorBytes({ data_type, dims }: { data_type: DataType; dims: readonly number[] }): number | undefined {
  const count = elementCount(dims);
  return count === undefined || data_type === "TYPE_STRING" ? undefined : count * elementBytes(data_type);
}
