/** Reads a table of named columns, as a program wrote it or as a spreadsheet saved it again. */
import { CsvError, parse } from "csv-parse/browser/esm/sync";
import { InputError } from "../errors.ts";
import { type DecimalMark, localNumber, provenMark } from "./local_numbers.ts";
import { cleanText, quote, type TextFile } from "./saved_text.ts";

const SEPARATORS = [",", ";", "\t", "|"];
/** How far down a header is looked for. */
const MAX_TITLE_LINES = 100;
const MAX_HEADER_LENGTH = 20_000;
/** No header has as many cells, so a row that has is too long whatever follows. */
const MAX_CELLS = MAX_HEADER_LENGTH + 2;
/** The most lines in a table's file, blank ones included. */
export const MAX_TABLE_LINES = 2_000_000;

export interface Column {
  index: number;
  /** As written. */
  name: string;
  /** What the header gives in brackets after the name, in lower case. */
  unit: string | undefined;
}

export interface Row {
  line: number;
  cells: string[];
  /** Counts the times that the header came again above this row, as it does when files are joined. */
  section: number;
}

/** Case, spacing, punctuation and a unit in brackets do not tell columns apart. */
function keyOf(name: string): string {
  return name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[([][^()[\]]*[)\]]$|[^\p{L}\p{N}]/gu, "");
}

/** The rows under a header, with their cells read on demand. */
export class Table {
  readonly path: string;
  readonly columns: Column[];
  readonly rows: Row[];
  readonly headerLine: number;
  readonly #separator: string;
  readonly #marks = new Map<Column, DecimalMark | undefined>();

  constructor(path: string, header: Row, rows: Row[], separator: string) {
    this.path = path;
    this.columns = header.cells.map((name, index) => ({
      index,
      name,
      unit: /[([]([^()[\]]*)[)\]]$/.exec(name.normalize("NFKC"))?.[1]?.trim().toLowerCase(),
    }));
    this.rows = rows;
    this.headerLine = header.line;
    this.#separator = separator;
  }

  /** The column with one of these names. An exact spelling wins over a loose one. */
  column(...names: string[]): Column | undefined {
    const exact = this.columns.filter(({ name }) => names.includes(name));
    const keys = names.map(keyOf);
    const [found, twin] = exact.length > 0 ? exact : this.columns.filter(({ name }) => keys.includes(keyOf(name)));
    if (found && twin && this.rows.some((row) => this.text(row, found) !== this.text(row, twin))) {
      const place = { file: this.path, line: this.headerLine };
      throw new InputError(`Two columns are named ${quote(found.name)}`, "Remove or rename one of them", place);
    }
    return found;
  }

  /** A cell as written; empty where the column is absent. */
  text(row: Row, column: Column | undefined): string {
    return (column && row.cells[column.index]) ?? "";
  }

  /**
   * A cell as a number that is not negative; undefined where it is empty or the column is absent.
   * `whole` says that the column was written as whole numbers, so that `12.165` and `12,165` can only be 12165.
   */
  number(row: Row, column: Column | undefined, { whole = false } = {}): number | undefined {
    const text = this.text(row, column).normalize("NFKC");
    if (!column || /^(|-|n\/?a|#n\/a|nan|null)$/i.test(text)) return undefined;
    const [withPoint, withComma] = [localNumber(text, "."), localNumber(text, ",")];
    if (withPoint === undefined && withComma === undefined) {
      const fix = "Write a number of 0 or more. If a spreadsheet made a date of it, use the file as first saved";
      throw this.error(row, `Cannot read ${quote(text)} under ${quote(column.name)} as a number`, fix);
    }
    if (withPoint === undefined || withComma === undefined || withPoint === withComma) return withPoint ?? withComma;
    const mark = this.#decimalMark(column, whole, text);
    if (mark) return mark === "." ? withPoint : withComma;
    const reason = `Cannot tell whether ${quote(text)} under ${quote(column.name)} means ${withPoint} or ${withComma}`;
    throw this.error(
      row,
      reason,
      "Save the file with decimal points, commas between cells and no thousands separators",
    );
  }

  /** A cell that must hold a number. */
  requiredNumber(row: Row, column: Column, options?: { whole?: boolean }): number {
    const value = this.number(row, column, options);
    if (value !== undefined) return value;
    throw this.error(row, `This row has no value under ${quote(column.name)}`, "Fill it in, or remove the row");
  }

  /** The same columns over other rows. */
  withRows(rows: Row[]): Table {
    const header = { line: this.headerLine, cells: this.columns.map(({ name }) => name), section: 0 };
    return new Table(this.path, header, rows, this.#separator);
  }

  /** An error at a row's line. */
  error(row: Row, reason: string, fix: string): InputError {
    return new InputError(reason, fix, { file: this.path, line: row.line });
  }

  /** Settles a cell such as `1,234` by the rest of its column, then by the rest of the table, then by custom. */
  #decimalMark(column: Column, whole: boolean, text: string): DecimalMark | undefined {
    if (this.#marks.has(column)) return this.#marks.get(column);
    const written = text.includes(".") ? "." : ",";
    const cells = () => this.rows.flatMap((row) => row.cells);
    const byCustom = () => {
      if (this.#separator === ",") return written === "." ? "." : undefined;
      if (written === (this.#separator === ";" ? "," : ".")) return written;
      return cells().some((cell) => /^\d{4}/.test(cell)) ? written : undefined;
    };
    const asGrouping = written === "." ? "," : ".";
    const own = provenMark(this.rows.map((row) => this.text(row, column)));
    const mark = own ?? (whole ? asGrouping : (provenMark(cells()) ?? byCustom()));
    this.#marks.set(column, mark);
    return mark;
  }
}

function parseRows(text: string, separator: string, firstLine: number): Row[] {
  const rowOf = (cells: string[], lines: number) => ({
    line: firstLine + lines - 1,
    cells: cells.map((cell) => cell.trim()),
    section: 0,
  });
  // Recorded arrivals run to millions of rows and have no quotes, and splitting them is many times as fast.
  if (!text.includes('"'))
    return text
      .split("\n")
      .flatMap((line, index) => (line.trim() ? rowOf(line.split(separator, MAX_CELLS), index + 1) : []));
  const rows: Row[] = [];
  parse(text, {
    delimiter: separator,
    record_delimiter: "\n",
    relax_column_count: true,
    relax_quotes: true,
    ltrim: separator !== "\t",
    on_record: (cells: string[], { lines }) => {
      rows.push(rowOf(cells, lines));
      return null;
    },
  });
  return rows;
}

/** Blank rows, rules, comments and a spreadsheet's closing totals hold no record. */
function isDecoration({ cells }: Row): boolean {
  const filled = cells.filter((cell) => !/^[-:=]*$/.test(cell));
  const [first] = filled;
  if (first === undefined || /^#( |$)|^(grand )?(totals?|sum|average|mean):?$/i.test(first)) return true;
  return filled.length === 1 && cells.length > 1 && /^\p{L}.* /u.test(first);
}

function recordsUnder(header: Row, rows: Row[], path: string): Row[] {
  const width = header.cells.findLastIndex((cell) => cell !== "") + 1;
  const records: Row[] = [];
  let section = 0;
  for (const row of rows) {
    const place = { file: path, line: row.line };
    if (header.cells.every((cell, index) => cell === (row.cells[index] ?? ""))) section++;
    else if (isDecoration(row) || (width > 1 && row.cells.length === 1 && !/\d$/.test(row.cells[0] ?? ""))) continue;
    else if (row.cells.slice(header.cells.length).some((cell) => cell !== "")) {
      const fix = "If its numbers have decimal commas, save it with decimal points or with semicolons between cells";
      throw new InputError(`This row has ${row.cells.length} cells, but the header has ${width}`, fix, place);
    } else records.push({ ...row, section });
  }
  return records;
}

function findHeader(lines: string[], required: string[][]): { index: number; separator: string } | undefined {
  const wanted = required.map((names) => names.map(keyOf));
  for (const [index, line] of lines.entries()) {
    if (line.length > MAX_HEADER_LENGTH) continue;
    // A header of one column has no separator to go by, and its cells may hold decimal commas.
    const separators = SEPARATORS.filter((separator) => line.includes(separator));
    for (const separator of separators.length > 0 ? separators : ["\t"]) {
      const keys = line.split(separator).map((cell) => keyOf(cell.replaceAll('"', "").trim()));
      if (wanted.every((names) => names.some((name) => keys.includes(name)))) return { index, separator };
    }
  }
  return undefined;
}

/**
 * Finds the table whose header has a name from each list in `required`, or returns undefined. Title lines, moved and
 * extra columns, any of `, ; tab |` between cells, and colour codes make no difference.
 */
export function readTable(file: TextFile, required: string[][]): Table | undefined {
  const text = cleanText(file.text);
  const lines = text.split("\n", MAX_TITLE_LINES + 1);
  const found = findHeader(lines, required);
  if (!found) return undefined;
  if (text.split("\n", MAX_TABLE_LINES + 2).length > MAX_TABLE_LINES + 1) {
    const place = { file: file.path, line: MAX_TABLE_LINES + 1 };
    throw new InputError(`It passes the limit of ${MAX_TABLE_LINES} lines`, "Pass a smaller part of it", place);
  }
  const offset = lines.slice(0, found.index).reduce((sum, line) => sum + line.length + 1, 0);
  try {
    const [header, ...rows] = parseRows(text.slice(offset), found.separator, found.index + 1);
    return header && new Table(file.path, header, recordsUnder(header, rows, file.path), found.separator);
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const place = { file: file.path, line: found.index + Number(error.lines ?? 1) };
    throw new InputError("A quoted cell is not closed properly", "Close the quote, or save the file again", place);
  }
}
