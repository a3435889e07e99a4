import { InputError } from "../errors.ts";
import { quoted } from "../format.ts";
import { readTable } from "../tables/mod.ts";
import { type Arrival, SCENARIO_LIMITS } from "./scenario.ts";
import { parseShape } from "./shape.ts";

const COLUMNS = "arrival_ms and, optionally, batch_size, priority, shape, timeout_ms, model and sequence_id";

/** Reads scripted requests from a CSV file's text, in the file's order. `file` is only named in errors. */
export function parseArrivals(text: string, file = "arrivals.csv"): Arrival[] {
  const table = readTable({ path: file, text }, [["arrival_ms"]]);
  const time = table?.column("arrival_ms");
  if (!table || !time) {
    throw new InputError("Cannot find a column named arrival_ms", `Start the file with a header: ${COLUMNS}`, {
      file,
      line: 1,
    });
  }
  const beyond = table.rows[SCENARIO_LIMITS.arrivals];
  if (beyond)
    throw table.error(
      beyond,
      `Cannot read more than ${SCENARIO_LIMITS.arrivals} arrivals`,
      "Pass a part of the recording",
    );
  if (table.rows.length === 0) {
    throw new InputError("The file holds no request", "Add a row under the header", { file, line: table.headerLine });
  }
  const [size, priority, shape, timeout, model, sequence] = [
    "batch_size",
    "priority",
    "shape",
    "timeout_ms",
    "model",
    "sequence_id",
  ].map((name) => table.column(name));
  for (const column of [time, timeout]) {
    if (!column?.unit || /^(ms|msec|milliseconds?)$/.test(column.unit)) continue;
    const place = { file, line: table.headerLine };
    throw new InputError(`Cannot tell the unit of ${quoted(column.name)}`, "Give these times in milliseconds", place);
  }
  return table.rows.map((row) => {
    const within = (column: typeof size, min: number, max: number, whole = false) => {
      const value = table.number(row, column, { whole });
      if (value === undefined || (value >= min && value <= max && (!whole || Number.isInteger(value)))) return value;
      throw table.error(
        row,
        `Cannot use ${value} for ${column?.name}`,
        `Give a ${whole ? "whole " : ""}number from ${min} to ${max}`,
      );
    };
    const shapeText = table.text(row, shape);
    const dims = shapeText === "" ? undefined : parseShape(shapeText);
    if (shapeText !== "" && !dims)
      throw table.error(row, `Cannot read the shape ${quoted(shapeText)}`, "Write it as in 640x480x3");
    return {
      arrivalMs: within(time, 0, SCENARIO_LIMITS.arrivalMs) ?? table.requiredNumber(row, time),
      batchSize: within(size, 1, SCENARIO_LIMITS.batchSize, true),
      priority: within(priority, 0, Number.MAX_SAFE_INTEGER, true),
      timeoutMs: within(timeout, 0, SCENARIO_LIMITS.timeoutMs),
      shape: dims,
      model: table.text(row, model) || undefined,
      sequenceId: table.text(row, sequence) || undefined,
    };
  });
}
