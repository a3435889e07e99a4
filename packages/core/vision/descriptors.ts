function dot(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += (a[at] ?? 0) * (b[at] ?? 0);
  return sum;
}

/** Divides a vector by its length, or by `epsilon` if that is more, as PyTorch's `normalize` does. Zero stays zero. */
export function l2Normalise(vector: Float32Array, epsilon = 1e-12): Float32Array {
  const divisor = Math.max(Math.sqrt(dot(vector, vector)), epsilon);
  return vector.map((value) => value / divisor);
}

/** The cosine of the angle between two vectors. Two zero vectors count as alike (1), and one alone as unrelated (0). */
export function cosineSimilarity(a: ArrayLike<number>, b: ArrayLike<number>): number {
  if (a.length !== b.length) throw new RangeError(`Cannot compare vectors of ${a.length} and ${b.length} values`);
  const [squareA, squareB] = [dot(a, a), dot(b, b)];
  if (squareA === 0 || squareB === 0) return squareA === squareB ? 1 : 0;
  return dot(a, b) / Math.sqrt(squareA * squareB);
}
