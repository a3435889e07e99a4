/** Finds a table in a file, as a program wrote it or as a spreadsheet saved it again. */
import { CsvError, parse } from "csv-parse/browser/esm/sync";
import { InputError } from "../errors.ts";
import { cleanText, type TextFile } from "./saved_text.ts";
import { keyOf, type Row, Table } from "./table.ts";

const SEPARATORS = [",", ";", "\t", "|"];
/** How far down a header is looked for. */
const MAX_TITLE_LINES = 100;
/** A longer line is not taken for a header. */
const MAX_HEADER_LENGTH = 20_000;
/** No header has as many cells, so a row that has is too long whatever follows. */
const MAX_CELLS = MAX_HEADER_LENGTH + 2;
/** The most lines in a table's file, blank ones included. */
export const MAX_TABLE_LINES = 2_000_000;

/** About how many characters are parsed at a time. Recorded arrivals run to millions of rows, which are never all held. */
const PIECE_LENGTH = 2 ** 15;

/** The offset of a line's end, a piece further on and outside any quotes. */
function endOfPiece(text: string, start: number): number {
  let isQuoted = false;
  for (let at = start; at < text.length; at++) {
    if (text[at] === '"') isQuoted = !isQuoted;
    else if (text[at] === "\n" && !isQuoted && at - start >= PIECE_LENGTH) return at;
  }
  return text.length;
}

function parsePiece(text: string, separator: string, place: { file: string; line: number }): Row[] {
  const rowOf = (cells: string[], lines: number) => ({
    line: place.line + lines - 1,
    cells: cells.map((cell) => cell.trim()),
    section: 0,
  });
  if (!text.includes('"'))
    return text
      .split("\n")
      .flatMap((line, index) => (line.trim() ? rowOf(line.split(separator, MAX_CELLS), index + 1) : []));
  const rows: Row[] = [];
  try {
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
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const line = place.line + Number(error.lines ?? 1) - 1;
    throw new InputError("A quoted cell is not closed properly", "Close the quote, or save the file again", {
      ...place,
      line,
    });
  }
  return rows;
}

/** The lines in a text, the empty one after a last line feed included. */
export function countLines(text: string): number {
  let count = 1;
  for (let at = text.indexOf("\n"); at !== -1; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

function* parseRows({ path, text }: TextFile, separator: string, firstLine: number): Generator<Row> {
  for (let [start, line] = [0, firstLine]; start < text.length; ) {
    const piece = text.slice(start, endOfPiece(text, start));
    yield* parsePiece(piece, separator, { file: path, line });
    [start, line] = [start + piece.length + 1, line + countLines(piece)];
  }
}

/** Blank rows, rules, comments and a spreadsheet's closing totals hold no record. */
function isDecoration({ cells }: Row, modelColumn: number): boolean {
  // A spreadsheet gives its totals a capital letter, and a model may well be named "sum".
  if (/^[a-z]+$/.test(cells[modelColumn] ?? "")) return false;
  const filled = cells.filter((cell) => !/^[-:=]*$/.test(cell));
  const [first] = filled;
  if (first === undefined || /^#( |$)|^(grand )?(totals?|sum|average|mean):?$/i.test(first)) return true;
  return filled.length === 1 && cells.length > 1 && /^\p{L}.* /u.test(first);
}

function* recordsUnder(header: Row, rows: Iterable<Row>, path: string): Generator<Row> {
  const width = header.cells.findLastIndex((cell) => cell !== "") + 1;
  const modelColumn = header.cells.findIndex((cell) => /^model(name)?$/.test(keyOf(cell)));
  let section = 0;
  for (const row of rows) {
    if (row.line === header.line) continue;
    if (header.cells.every((cell, index) => cell === (row.cells[index] ?? ""))) section++;
    else if (isDecoration(row, modelColumn) || (width > 1 && row.cells.length === 1 && !/\d$/.test(row.cells[0] ?? "")))
      continue;
    else if (row.cells.slice(header.cells.length).some((cell) => cell !== "")) {
      const fix = "If its numbers have decimal commas, save it with decimal points or with semicolons between cells";
      throw new InputError(`This row has ${row.cells.length} cells, but the header has ${width}`, fix, {
        file: path,
        line: row.line,
      });
    } else yield { ...row, section };
  }
}

/** Whether some cells have a name from each list in `required`. */
export function isHeader(cells: string[], required: string[][]): boolean {
  const keys = cells.map((cell) => keyOf(cell.replaceAll('"', "").trim()));
  return required.every((names) => names.some((name) => keys.includes(keyOf(name))));
}

function findHeader(lines: string[], required: string[][]): { index: number; separator: string } | undefined {
  for (const [index, line] of lines.entries()) {
    if (line === "" || line.length > MAX_HEADER_LENGTH) continue;
    // A header of one column has no separator to go by, and its cells may hold decimal commas.
    const separators = SEPARATORS.filter((separator) => line.includes(separator));
    for (const separator of separators.length > 0 ? separators : ["\t"]) {
      if (isHeader(line.split(separator), required)) return { index, separator };
    }
  }
  return undefined;
}

/** As {@link readTable}, but the rows are parsed each time they are gone through, and not kept. */
export function scanTable({ path, text: saved }: TextFile, required: string[][]): Table<Iterable<Row>> | undefined {
  const text = cleanText(saved);
  const blankLines = Math.min(text.search(/[^\n]|$/), MAX_TABLE_LINES);
  const lines = text.split("\n", blankLines + MAX_TITLE_LINES + 1);
  const found = findHeader(lines, required);
  if (!found) return undefined;
  if (countLines(text) - Number(text.endsWith("\n")) > MAX_TABLE_LINES) {
    const place = { file: path, line: MAX_TABLE_LINES + 1 };
    throw new InputError(`It passes the limit of ${MAX_TABLE_LINES} lines`, "Pass a smaller part of it", place);
  }
  const offset = lines.slice(0, found.index).reduce((sum, line) => sum + line.length + 1, 0);
  const rows = () => parseRows({ path, text: text.slice(offset) }, found.separator, found.index + 1);
  const [header] = rows();
  return (
    header && new Table(path, header, { [Symbol.iterator]: () => recordsUnder(header, rows(), path) }, found.separator)
  );
}

/**
 * Finds the table whose header has a name from each list in `required`, or returns undefined. Title lines, moved and
 * extra columns, any of `, ; tab |` between cells, and colour codes make no difference.
 */
export function readTable(file: TextFile, required: string[][]): Table | undefined {
  const table = scanTable(file, required);
  return table?.withRows([...table.rows]);
}
