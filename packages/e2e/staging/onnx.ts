/** Just enough of the ONNX file format to write a small float32 graph. The numbers are the fields of `onnx.proto`. */
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";

/** An operator. Its attributes are all lists of whole numbers. */
export interface Node {
  operator: string;
  inputs: string[];
  output: string;
  attributes?: Record<string, number[]>;
}

/** A network. The shapes of its inputs and outputs leave out the batch axis, which takes any length. */
export interface Graph {
  name: string;
  description: string;
  inputs: Record<string, number[]>;
  outputs: Record<string, number[]>;
  constants: Record<string, { shape: number[]; data: Float32Array | BigInt64Array }>;
  nodes: Node[];
}

const IR_VERSION = 8;
const OPSET = 17;
const FLOAT = 1;
const INT64 = 7;
const ATTRIBUTE_INTS = 7;

type Value = number | string | Uint8Array;

/** Encodes {field number: value or values}. */
function message(fields: Record<number, Value | Value[]>): Uint8Array {
  const writer = new BinaryWriter();
  for (const [field, values] of Object.entries(fields)) {
    for (const value of Array.isArray(values) ? values : [values]) {
      if (typeof value === "number") writer.tag(Number(field), WireType.Varint).int64(value);
      else if (typeof value === "string") writer.tag(Number(field), WireType.LengthDelimited).string(value);
      else writer.tag(Number(field), WireType.LengthDelimited).bytes(value);
    }
  }
  return writer.finish();
}

function encodeNode({ operator, inputs, output, attributes = {} }: Node): Uint8Array {
  const encoded = Object.entries(attributes).map(([name, values]) =>
    message({ 1: name, 8: values, 20: ATTRIBUTE_INTS }),
  );
  return message({ 1: inputs, 2: output, 4: operator, 5: encoded });
}

function encodePorts(ports: Record<string, number[]>): Uint8Array[] {
  return Object.entries(ports).map(([name, lengths]) => {
    const shape = message({ 1: [message({ 2: "batch" }), ...lengths.map((length) => message({ 1: length }))] });
    return message({ 1: name, 2: message({ 1: message({ 1: FLOAT, 2: shape }) }) });
  });
}

/** The bytes of a `model.onnx`. */
export function encodeOnnx({ name, description, inputs, outputs, constants, nodes }: Graph): Uint8Array {
  const initialisers = Object.entries(constants).map(([name, { shape, data }]) =>
    message({ 1: shape, 2: data instanceof Float32Array ? FLOAT : INT64, 8: name, 9: new Uint8Array(data.buffer) }),
  );
  const graph = message({
    1: nodes.map(encodeNode),
    2: name,
    5: initialisers,
    11: encodePorts(inputs),
    12: encodePorts(outputs),
  });
  return message({ 1: IR_VERSION, 2: "tritonsim", 6: description, 7: graph, 8: message({ 2: OPSET }) });
}
