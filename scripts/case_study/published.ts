/** The figures that corentin87 reported in triton-inference-server/server issue 8740, and the use made of each. */

/** Where the work around the two networks is done. Each is a client pipeline of the profile. */
export type Layout = "single" | "client" | "python" | "dali";

/** How a figure was measured. The issue does not give the concurrency of the tuned columns, so 8 a client is assumed. */
export interface Column {
  label: string;
  concurrency: number;
  clients: number;
  batching: boolean;
  tuned: boolean;
}

/** One published figure. */
export interface Figure {
  layout: Layout;
  column: Column;
  fps: number;
  /** The middle of the GPU utilisation that was reported, from 0 to 1. */
  gpu: number | undefined;
  use: "fitted" | "predicted" | "suspect";
}

/** The layouts' names in the issue's terms. */
export const LAYOUT_LABELS: Record<Layout, string> = {
  single: "Single",
  client: "Ensemble, client",
  python: "Ensemble, Python",
  dali: "Ensemble, DALI",
};

const UNTUNED = { clients: 1, batching: false, tuned: false };

/** The column that the question is about. */
export const SIX_CLIENTS: Column = {
  label: "Tuned, 6 clients",
  concurrency: 48,
  clients: 6,
  batching: true,
  tuned: true,
};

/** The columns, in the order of each row's figures. */
export const COLUMNS: Column[] = [
  { ...UNTUNED, label: "c=1", concurrency: 1 },
  { ...UNTUNED, label: "c=4", concurrency: 4 },
  { ...UNTUNED, label: "c=8", concurrency: 8 },
  { ...UNTUNED, label: "c=8, batching", concurrency: 8, batching: true },
  { ...SIX_CLIENTS, label: "Tuned, 1 client", concurrency: 8, clients: 1 },
  SIX_CLIENTS,
];

const ROWS: { layout: Layout; fps: number[]; gpu: number }[] = [
  { layout: "single", fps: [8.0, 74.3, 73.0, 73.6, 73.6, 96.0], gpu: 0.525 },
  { layout: "client", fps: [11.6, 77.4, 75.3, 78.9], gpu: 0.545 },
  { layout: "python", fps: [13.0, 38.0, 61.4, 56.2, 71.9, 71.2], gpu: 0.45 },
  { layout: "dali", fps: [12.7, 39.7, 67.7, 66.2, 70.8, 70.0], gpu: 0.53 },
];

/**
 * The columns without batching are fitted, and the others predicted. A figure at c=1 is suspect if four requests in
 * flight gave more than four times as much, which fixed costs cannot do.
 */
export const FIGURES: Figure[] = ROWS.flatMap(({ layout, fps: row, gpu }) =>
  COLUMNS.flatMap((column, index): Figure[] => {
    const fps = row[index];
    if (fps === undefined) return [];
    const isSuspect = column.concurrency === 1 && (row[1] ?? 0) > 4 * fps;
    const use = isSuspect ? "suspect" : column.batching ? "predicted" : "fitted";
    return [{ layout, column, fps, gpu: column.label === "c=8" ? gpu : undefined, use }];
  }),
);
