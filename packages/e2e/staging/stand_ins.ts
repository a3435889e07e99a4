/** Two tiny networks with the tensors of RT-DETR and a ReID model. They are not trained and recognise nothing real. */
import { DETECTOR_INPUT, GRID, noise, REID_INPUT } from "@tritonsim/core/vision";
import type { Graph, Node } from "./onnx.ts";

const QUERIES = GRID.columns * GRID.rows;
const CLASSES = 80;
const DESCRIPTOR_SIZE = 128;

function matrix(rows: number, columns: number, value: (row: number, column: number) => number) {
  const data = Float32Array.from({ length: rows * columns }, (_, at) => value(Math.floor(at / columns), at % columns));
  return { shape: [rows, columns], data };
}

/** The mean of each channel over blocks that do not overlap. */
function blockMeans(input: string, height: number, width: number): Node {
  const attributes = { kernel_shape: [height, width], strides: [height, width] };
  return { operator: "AveragePool", inputs: [input], output: "means", attributes };
}

/**
 * Each query looks at the mean colour of one cell. Classes 0, 1 and 2 score how far red, green and blue stand above the
 * other two; the rest never fire. The box is somewhat larger than the cell, and moves with the colour.
 */
export function detectorStandIn(): Graph {
  const cellWidth = GRID.cellWidth / DETECTOR_INPUT.width;
  const cellHeight = GRID.cellHeight / DETECTOR_INPUT.height;
  const anchor = (query: number) => [
    ((query % GRID.columns) + 0.5) * cellWidth,
    (Math.floor(query / GRID.columns) + 0.5) * cellHeight,
    1.2 * cellWidth,
    1.6 * cellHeight,
  ];
  return {
    name: "rt-detr stand-in",
    description: "A stand-in with RT-DETR's tensors. It finds coloured patches, not objects.",
    inputs: { inputs: [3, DETECTOR_INPUT.height, DETECTOR_INPUT.width] },
    outputs: { pred_boxes: [QUERIES, 4], pred_logits: [QUERIES, CLASSES] },
    constants: {
      by_channel: { shape: [3], data: BigInt64Array.of(0n, 3n, BigInt(QUERIES)) },
      class_weights: matrix(3, CLASSES, (channel, label) => (label > 2 ? 0 : label === channel ? 12 : -6)),
      class_biases: matrix(1, CLASSES, (_, label) => (label > 2 ? -10 : -3.5)),
      box_weights: matrix(3, 4, (channel, field) => 0.02 * (noise(channel, field) - 0.5)),
      anchors: matrix(QUERIES, 4, (query, field) => anchor(query)[field] ?? 0),
    },
    nodes: [
      blockMeans("inputs", GRID.cellHeight, GRID.cellWidth),
      { operator: "Reshape", inputs: ["means", "by_channel"], output: "planes" },
      { operator: "Transpose", inputs: ["planes"], output: "colours", attributes: { perm: [0, 2, 1] } },
      { operator: "MatMul", inputs: ["colours", "class_weights"], output: "evidence" },
      { operator: "Add", inputs: ["evidence", "class_biases"], output: "pred_logits" },
      { operator: "MatMul", inputs: ["colours", "box_weights"], output: "shifts" },
      { operator: "Add", inputs: ["shifts", "anchors"], output: "pred_boxes" },
    ],
  };
}

/** A fixed random projection of the crop's mean colours, taken over blocks of 32x32. */
export function reidStandIn(): Graph {
  const block = 32;
  const features = (3 * REID_INPUT.height * REID_INPUT.width) / block ** 2;
  return {
    name: "reid stand-in",
    description: "A stand-in with a ReID model's tensors. It describes a crop's colours, not who is in it.",
    inputs: { crops: [3, REID_INPUT.height, REID_INPUT.width] },
    outputs: { descriptors: [DESCRIPTOR_SIZE] },
    constants: { projection: matrix(features, DESCRIPTOR_SIZE, (feature, value) => noise(feature, value) - 0.5) },
    nodes: [
      blockMeans("crops", block, block),
      { operator: "Flatten", inputs: ["means"], output: "features" },
      { operator: "MatMul", inputs: ["features", "projection"], output: "descriptors" },
    ],
  };
}
