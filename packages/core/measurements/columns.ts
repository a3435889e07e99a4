/** The columns that perf_analyzer's and Model Analyzer's tables share. */

import { definedFields } from "../collections.ts";
import { InputError } from "../errors.ts";
import { quoted } from "../format.ts";
import type { Column, Row, Table } from "../tables/mod.ts";
import { type Load, PERCENTILES } from "./reading.ts";
import type { Latency } from "./run.ts";

const CONCURRENCY = ["Concurrency", "Request Concurrency"];
export const LOAD_COLUMNS = [...CONCURRENCY, "Request Rate"];

const UNITS_PER_MS = { ms: 1, msec: 1, us: 1000, usec: 1000, μs: 1000, s: 0.001, sec: 0.001 };

/** Reads a time column in milliseconds. A unit in the header overrides the tool's own. */
export function timeColumn(table: Table, ownUnit: "us" | "ms", ...names: string[]): (row: Row) => number | undefined {
  const column = table.column(...names);
  const unit = column?.unit ?? ownUnit;
  const perMs = Object.entries(UNITS_PER_MS).find(([name]) => name === unit)?.[1];
  if (perMs === undefined) {
    const place = { file: table.path, line: table.headerLine };
    throw new InputError(`Unknown unit of time in the column ${quoted(column?.name ?? "")}`, "Use us, ms or s", place);
  }
  return (row) => {
    const value = table.number(row, column, { whole: perMs === 1000 });
    return value === undefined ? undefined : value / perMs;
  };
}

/** Reads the mean and the percentiles. They must rise, which catches a shifted or cut row. */
export function latencyColumns(table: Table, ownUnit: "us" | "ms"): (row: Row) => Partial<Latency> {
  const mean = timeColumn(table, ownUnit, "Avg latency");
  const percentiles = PERCENTILES.map((key) => ({ key, read: timeColumn(table, ownUnit, `${key} latency`) }));
  return (row) => {
    const latency: Partial<Latency> = { mean: mean(row) };
    let highest = 0;
    for (const { key, read } of percentiles) {
      const value = read(row);
      if (value !== undefined && value < highest) {
        const fix = "Check that the row is whole and that its cells are under the right headers";
        throw table.error(row, `The ${key} latency is below a lower percentile`, fix);
      }
      latency[key] = value;
      highest = value ?? highest;
    }
    return definedFields(latency);
  };
}

/** Reads the load. A table of both kinds leaves the other kind's cell empty or 0. */
export function loadColumns(table: Table): (row: Row) => Load {
  const [concurrencyColumn, rateColumn] = [table.column(...CONCURRENCY), table.column("Request Rate")];
  return (row) => {
    const concurrency = table.number(row, concurrencyColumn, { whole: true });
    const requestRate = table.number(row, rateColumn);
    if (concurrency && Number.isInteger(concurrency)) return { concurrency };
    if (requestRate) return { requestRate };
    const fix = "Give a whole concurrency or a request rate above 0, or remove the row";
    throw table.error(row, "This row has no usable load", fix);
  };
}

/** The most rows in a table of load levels. */
export const MAX_ROWS = 5000;

/** Refuses too many rows, and one that ends early, as the last row of a file that was cut short does. */
export function checkRows(table: Table): void {
  const excess = table.rows[MAX_ROWS];
  if (excess) throw table.error(excess, `The table passes the limit of ${MAX_ROWS} rows`, "Keep the rows that matter");
  const width = table.columns.findLastIndex(({ name }) => name !== "") + 1;
  const short = table.rows.find((row) => row.cells.length < width);
  if (!short) return;
  const reason = `This row has ${short.cells.length} cells, but the header has ${width}`;
  throw table.error(short, reason, "Copy the whole file again, or remove the row");
}

/** A column that the header was found by. */
export function requiredColumn(table: Table, ...names: string[]): Column {
  const column = table.column(...names);
  if (column) return column;
  const place = { file: table.path, line: table.headerLine };
  throw new InputError(`The header has no column ${quoted(names[0] ?? "")}`, "Restore the column", place);
}
