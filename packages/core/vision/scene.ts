import { blankImage, type Image } from "./image.ts";
import { noise } from "./noise.ts";
import { DETECTOR_INPUT } from "./preprocess.ts";

/** The stand-in detector has one query for each cell of this grid. A cell's size is in pixels of its 640x640 input. */
export const GRID = { columns: 20, rows: 15, cellWidth: 32, cellHeight: 42 } as const;

const CELLS = GRID.columns * GRID.rows;

/** In a smaller frame, resizing smears an object into the cells beside it. */
const SMALLEST_SIDE = 120;

/** What to draw. */
export interface SceneOptions {
  /** At least 120. Default 1280. */
  readonly width?: number;
  /** At least 120. Default 720. */
  readonly height?: number;
  /** How many objects, from 0 to 300. Default 5. */
  readonly detections?: number;
  /** Chooses the places, colours and textures. Default 1. */
  readonly seed?: number;
}

/** Raises one channel of a cell. The stand-in detector labels red cells 0, green ones 1 and blue ones 2. */
function tint({ width, height, data }: Image, cell: number, channel: number, levels: number): void {
  const x = (column: number) => Math.round((column * GRID.cellWidth * width) / DETECTOR_INPUT.width);
  const y = (row: number) => Math.round((row * GRID.cellHeight * height) / DETECTOR_INPUT.height);
  const [column, row] = [cell % GRID.columns, Math.floor(cell / GRID.columns)];
  for (let line = y(row); line < y(row + 1); line++) {
    const end = (line * width + x(column + 1)) * 3;
    for (let at = (line * width + x(column)) * 3 + channel; at < end; at += 3) data[at] = (data[at] ?? 0) + levels;
  }
}

/**
 * A BGR frame of coloured patches on a grey texture. At a threshold of 0.5 the stand-in detector finds exactly
 * `detections` objects in it. A real detector finds nothing.
 */
export function syntheticScene({ width = 1280, height = 720, detections = 5, seed = 1 }: SceneOptions = {}): Image {
  if (!Number.isInteger(detections) || detections < 0 || detections > CELLS) {
    throw new RangeError(`Cannot draw ${detections} detections: it must be a whole number from 0 to ${CELLS}`);
  }
  if (Math.min(width, height) < SMALLEST_SIDE) {
    throw new RangeError(`Cannot draw a scene of ${width}x${height}: each side must be at least ${SMALLEST_SIDE}`);
  }
  const scene = blankImage({ width, height }, "bgr");
  const block = Math.ceil(width / 64);
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++, at += 3) {
      const coarse = noise(seed, Math.floor(y / block) * 64 + Math.floor(x / block));
      const grey = 80 * coarse + 15 * noise(seed + 1, at);
      scene.data[at] = scene.data[at + 1] = scene.data[at + 2] = grey;
    }
  }
  const cells = Array.from({ length: CELLS }, (_, cell) => cell).sort(
    (a, b) => noise(seed + 2, a) - noise(seed + 2, b),
  );
  for (const cell of cells.slice(0, detections)) {
    tint(scene, cell, Math.floor(3 * noise(seed + 3, cell)), 120 + Math.floor(40 * noise(seed + 4, cell)));
  }
  return scene;
}
