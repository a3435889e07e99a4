/** Numbers as the elements of an input, in any of Triton's numeric types. */
import { elementBytes, elementCount, InputError, type ModelInput } from "@tritonsim/core";
import type { WireTensor } from "../protocol/mod.ts";

type Writer = (view: DataView, at: number, value: number) => void;

const SINGLE = new DataView(new ArrayBuffer(4));

function singleBits(value: number): number {
  SINGLE.setFloat32(0, value);
  return SINGLE.getUint32(0);
}

/** The bits of a half-precision number, rounded towards zero. What is too small to be normal becomes 0. */
function halfBits(value: number): number {
  const bits = singleBits(value);
  const exponent = ((bits >>> 23) & 0xff) - 112;
  const size = exponent <= 0 ? 0 : exponent >= 31 ? 0x7c00 : (exponent << 10) | ((bits >>> 13) & 0x3ff);
  return ((bits >>> 16) & 0x8000) | size;
}

function writerFor(type: ModelInput["data_type"]): Writer {
  if (type === "TYPE_FP64") return (view, at, value) => view.setFloat64(at, value, true);
  if (type === "TYPE_FP32") return (view, at, value) => view.setFloat32(at, value, true);
  if (type === "TYPE_FP16") return (view, at, value) => view.setUint16(at, halfBits(value), true);
  if (type === "TYPE_BF16") return (view, at, value) => view.setUint16(at, singleBits(value) >>> 16, true);
  const size = elementBytes(type);
  if (size === 8) return (view, at, value) => view.setBigInt64(at, BigInt(value), true);
  if (size === 4) return (view, at, value) => view.setInt32(at, value, true);
  return size === 2
    ? (view, at, value) => view.setInt16(at, value, true)
    : (view, at, value) => view.setInt8(at, value);
}

/** Whether an input holds floating-point numbers. */
export const isFloat = ({ data_type }: ModelInput) => /FP|BF/.test(data_type);

/** A tensor of an input's type, with each element given by its index. */
export function numbers(input: ModelInput, shape: number[], valueAt: (index: number) => number): WireTensor {
  const [size, write] = [elementBytes(input.data_type), writerFor(input.data_type)];
  const view = new DataView(new ArrayBuffer(size * (elementCount(shape) ?? 0)));
  for (let at = 0; at < view.byteLength; at += size) write(view, at, valueAt(at / size));
  return { datatype: input.data_type.slice("TYPE_".length), shape, bytes: new Uint8Array(view.buffer) };
}

/** A tensor of an input's type, with one value in every element. */
export function filled(input: ModelInput, shape: number[], value: number): WireTensor {
  const { datatype, bytes } = numbers(input, [1], () => value);
  const { buffer } = Buffer.alloc(bytes.length * (elementCount(shape) ?? 0), bytes);
  return { datatype, shape, bytes: new Uint8Array(buffer) };
}

/** Reads a value that the user gave for every element of an input. */
export function constantFor(input: ModelInput, text: string): number {
  const type = input.data_type;
  const value = /^(true|false)$/.test(text) ? Number(text === "true") : Number(text.trim() || Number.NaN);
  const levels = type === "TYPE_BOOL" ? 2 : 256 ** elementBytes(type);
  const lowest = type.startsWith("TYPE_INT") ? -levels / 2 : 0;
  const fits = Number.isSafeInteger(value) && value >= lowest && value < lowest + levels;
  if (isFloat(input) ? Number.isFinite(value) : fits) return value;
  throw new InputError(`Cannot fill the input "${input.name}" with "${text}"`, `Give a value that fits ${type}`);
}
