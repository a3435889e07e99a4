import { InputError } from "../errors.ts";
import { quoted } from "../format.ts";
import { type Column, countLines, type Row, scanTable, type Table } from "../tables/mod.ts";
import { type Arrival, SCENARIO_LIMITS as LIMITS } from "./scenario.ts";
import { parseShape } from "./shape.ts";

const COLUMNS = "arrival_ms and, optionally, batch_size, priority, shape, timeout_ms, model and sequence_id";

/** Reads a row. A million of them are held at once, so each has only the fields that it gives, and shares their values. */
function arrivalColumns(table: Table<Iterable<Row>>, time: Column): (row: Row) => Arrival {
  const names = ["batch_size", "priority", "shape", "timeout_ms", "model", "sequence_id"];
  const [size, level, shape, timeout, entry, sequence] = names.map((name) => table.column(name));
  for (const column of [time, timeout]) {
    if (!column?.unit || /^(ms|msec|milliseconds?)$/.test(column.unit)) continue;
    const place = { file: table.path, line: table.headerLine };
    throw new InputError(`Cannot tell the unit of ${quoted(column.name)}`, "Give these times in milliseconds", place);
  }
  const within = (row: Row, column: Column | undefined, min: number, max: number, whole = false) => {
    const value = table.number(row, column, { whole });
    if (value === undefined || (value >= min && value <= max && (!whole || Number.isInteger(value)))) return value;
    const fix = `Give a ${whole ? "whole " : ""}number from ${min} to ${max}`;
    throw table.error(row, `Cannot use ${value} for ${column?.name}`, fix);
  };
  const shared = <T>(column: Column | undefined, read: (text: string, row: Row) => T) => {
    const values = new Map<string, T>();
    return (row: Row) => {
      const text = table.text(row, column);
      if (text !== "" && !values.has(text)) values.set(text, read(text, row));
      return values.get(text);
    };
  };
  const [modelOf, sequenceOf] = [shared(entry, String), shared(sequence, String)];
  const shapeOf = shared(shape, (text, row) => {
    const dims = parseShape(text);
    if (!dims) throw table.error(row, `Cannot read the shape ${quoted(text)}`, "Write it as in 640x480x3");
    return dims;
  });
  return (row) => {
    const arrivalMs = within(row, time, 0, LIMITS.arrivalMs) ?? table.requiredNumber(row, time);
    const [batchSize, priority] = [
      within(row, size, 1, LIMITS.batchSize, true),
      within(row, level, 0, Number.MAX_SAFE_INTEGER, true),
    ];
    const timeoutMs = within(row, timeout, 0, LIMITS.timeoutMs);
    const [dims, model, sequenceId] = [shapeOf(row), modelOf(row), sequenceOf(row)];
    // A field that is added later takes five times the memory of one in the literal.
    const arrival: Arrival = batchSize === undefined ? { arrivalMs } : { arrivalMs, batchSize };
    if (priority !== undefined) arrival.priority = priority;
    if (timeoutMs !== undefined) arrival.timeoutMs = timeoutMs;
    if (dims) arrival.shape = dims;
    if (model) arrival.model = model;
    if (sequenceId) arrival.sequenceId = sequenceId;
    return arrival;
  };
}

/** A spreadsheet saves a long number as it shows it, to six digits, and keeps those if it is then written out in full. */
function isRounded(arrivals: Arrival[]): boolean {
  const isCoarse = ({ arrivalMs }: Arrival) => arrivalMs >= 1e11 && arrivalMs === Number(arrivalMs.toPrecision(6));
  return arrivals.length > 1 && arrivals.every(isCoarse);
}

/** Whether a cell such as `1.79821E+12` has lost digits before the point. */
function lacksDigits(cell: string): boolean {
  const [, decimals, exponent] = /^\d[.,](\d{2,})E\+(\d+)$/i.exec(cell) ?? [];
  return decimals !== undefined && Number(exponent) > Math.max(5, decimals.length);
}

/**
 * Reads scripted requests from a CSV file's text, in the file's order. `file` is only named in errors and warnings.
 * `onWarning` hears of columns that seem misspelt, and of times that seem rounded.
 */
export function parseArrivals(text: string, file = "arrivals.csv", onWarning?: (text: string) => void): Arrival[] {
  const table = scanTable({ path: file, text }, [["arrival_ms"]]);
  const time = table?.column("arrival_ms");
  if (!table || !time) {
    const fix = `Start the file with a header: ${COLUMNS}`;
    throw new InputError("Cannot find a column named arrival_ms", fix, { file, line: 1 });
  }
  const arrivalOf = arrivalColumns(table, time);
  // A list that grew would leave twice its size behind as garbage.
  const arrivals = new Array<Arrival>(countLines(text));
  let count = 0;
  let rounded: Row | undefined;
  for (const row of table.rows) {
    if (count === LIMITS.arrivals) {
      throw table.error(row, `Cannot read more than ${LIMITS.arrivals} arrivals`, "Pass a part of the recording");
    }
    arrivals[count++] = arrivalOf(row);
    if (!rounded && lacksDigits(table.text(row, time))) rounded = row;
  }
  arrivals.length = count;
  if (count === 0) {
    throw new InputError("The file holds no request", "Add a row under the header", { file, line: table.headerLine });
  }
  if (isRounded(arrivals)) [rounded] = table.rows;
  for (const warning of table.nearMisses()) onWarning?.(warning);
  if (rounded) {
    const cause = `times such as ${table.text(rounded, time)} seem rounded by a spreadsheet, which makes requests arrive together`;
    onWarning?.(`${file}:${rounded.line}: ${cause}. Use the file as first saved, or count from its first request`);
  }
  return arrivals;
}
