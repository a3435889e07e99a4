/** A table of named columns, whose numbers may be written as in any country. */
import { InputError } from "../errors.ts";
import { quoted } from "../format.ts";
import { nearestName } from "../suggest.ts";
import { type DecimalMark, localNumber, provenMark } from "./local_numbers.ts";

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
export function keyOf(name: string): string {
  return name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[([][^()[\]]*[)\]]$|[^\p{L}\p{N}]/gu, "");
}

/** The rows under a header, with their cells read on demand. */
export class Table<Rows extends Iterable<Row> = Row[]> {
  readonly path: string;
  readonly columns: Column[];
  readonly rows: Rows;
  readonly headerLine: number;
  readonly #separator: string;
  readonly #marks = new Map<Column, DecimalMark | undefined>();
  /** The columns that were asked for and found, and the names of those that were not found. */
  readonly #used = new Set<Column>();
  readonly #absent = new Set<string>();

  constructor(path: string, header: Row, rows: Rows, separator: string) {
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
    for (const row of found && twin ? this.rows : []) {
      if (!found || this.text(row, found) === this.text(row, twin)) continue;
      const place = { file: this.path, line: this.headerLine };
      throw new InputError(`Two columns are named ${quoted(found.name)}`, "Remove or rename one of them", place);
    }
    if (found) this.#used.add(found);
    else for (const name of names) this.#absent.add(name);
    return found;
  }

  /** A warning for each column that nothing has asked for, and that seems meant as one which was not found. */
  nearMisses(): string[] {
    const absent = new Map([...this.#absent].map((name) => [keyOf(name), name]));
    return this.columns.flatMap((column) => {
      const key = keyOf(column.name);
      if (this.#used.has(column) || key.length < 4) return [];
      // Names that differ in a number, such as percentiles, differ in meaning.
      const kin = [...absent.keys()].filter((other) => other.replace(/\D/g, "") === key.replace(/\D/g, ""));
      const meant =
        kin.find((other) => other.startsWith(key) || other.endsWith(key) || key === `${other}name`) ??
        nearestName(key, kin, 2);
      if (meant === undefined) return [];
      return `${this.path}:${this.headerLine}: the column ${quoted(column.name)} is not read. Did you mean "${absent.get(meant)}"?`;
    });
  }

  /** A cell as written; empty where the column is absent. */
  text(row: Row, column: Column | undefined): string {
    return (column && row.cells[column.index]) ?? "";
  }

  /**
   * A cell as a number that is not negative; undefined where it is empty or the column is absent.
   * `whole` says that the column was written as whole numbers, so that `12,165` is 12165 unless the file shows otherwise.
   */
  number(row: Row, column: Column | undefined, { whole = false } = {}): number | undefined {
    if (!column) return undefined;
    const written = this.text(row, column);
    // Nearly every cell is like this, and the rest takes many times as long.
    if (/^\d{1,20}(\.(\d\d?|\d{4,18}))?$/.test(written)) return Number(written);
    const text = written.normalize("NFKC");
    if (/^(|-|n\/?a|#n\/a|nan|null)$/i.test(text)) return undefined;
    const [withPoint, withComma] = [localNumber(text, "."), localNumber(text, ",")];
    if (withPoint === undefined && withComma === undefined) {
      const fix = "Write a number of 0 or more. If a spreadsheet made a date of it, use the file as first saved";
      throw this.error(row, `Cannot read ${quoted(text)} under ${quoted(column.name)} as a number`, fix);
    }
    if (withPoint === undefined || withComma === undefined || withPoint === withComma) return withPoint ?? withComma;
    const mark = this.#decimalMark(column, whole, text);
    if (mark) return mark === "." ? withPoint : withComma;
    const reason = `Cannot tell whether ${quoted(text)} under ${quoted(column.name)} means ${withPoint} or ${withComma}`;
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
    throw this.error(row, `This row has no value under ${quoted(column.name)}`, "Fill it in, or remove the row");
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

  *#cells(column?: Column): Generator<string> {
    for (const row of this.rows) yield* column ? [this.text(row, column)] : row.cells;
  }

  /** Settles a cell such as `1,234` by the rest of its column, then by the rest of the table, then by custom. */
  #decimalMark(column: Column, whole: boolean, text: string): DecimalMark | undefined {
    if (this.#marks.has(column)) return this.#marks.get(column);
    const written = text.includes(".") ? "." : ",";
    const byCustom = () => {
      if (this.#separator === "," && written === ".") return ".";
      if (whole) return written === "." ? "," : ".";
      if (this.#separator === ",") return undefined;
      if (written === (this.#separator === ";" ? "," : ".")) return written;
      for (const cell of this.#cells()) if (/^\d{4}/.test(cell)) return written;
      return undefined;
    };
    const mark = provenMark(this.#cells(column)) ?? provenMark(this.#cells()) ?? byCustom();
    this.#marks.set(column, mark);
    return mark;
  }
}
