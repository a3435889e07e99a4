/** Values in row-major order, with their shape. */
export interface Tensor<Data extends ArrayLike<number> = Float32Array> {
  readonly shape: readonly number[];
  readonly data: Data;
}

/** Throws unless the tensor has the wanted shape, where -1 stands for any length, and as many values as that takes. */
export function checkShape(name: string, { shape, data }: Tensor<ArrayLike<number>>, wanted: readonly number[]): void {
  if (shape.length !== wanted.length || wanted.some((length, axis) => length !== -1 && length !== shape[axis])) {
    throw new RangeError(`Cannot use ${name} of shape [${shape.join(", ")}]: expected [${wanted.join(", ")}]`);
  }
  if (data.length !== shape.reduce((product, length) => product * length, 1)) {
    throw new RangeError(`Cannot use ${name} of shape [${shape.join(", ")}]: it holds ${data.length} values`);
  }
}

/** One item along the first axis, sharing the tensor's memory. */
export function itemOf({ shape, data }: Tensor, index: number): Tensor {
  const inner = shape.slice(1);
  const length = inner.reduce((product, each) => product * each, 1);
  return { shape: inner, data: data.subarray(index * length, (index + 1) * length) };
}
