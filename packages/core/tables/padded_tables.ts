/** Tables as programs print them, with spaces between the columns. */
import { isHeader } from "./read_table.ts";
import type { TextFile } from "./saved_text.ts";
import { type Row, Table } from "./table.ts";

/** A line with a gap of several spaces between words, and none of the marks that part cells in other tables. */
const PADDED_LINE = /^[^\n,;|\t]{1,200}\w {2,}[^\n,;|\t]{1,2000}$/gm;

function cellsOf(line: string): string[] {
  const cells = line.trim().split(/ {2,}/);
  return cells.map((cell) => cell.replace(/^"(.*)"$/, "$1"));
}

/** Finds every table whose header fits one of `headers`, as `readTable` takes them. It ends with its rows of figures. */
export function readPaddedTables({ path, text }: TextFile, headers: string[][][]): Table[] {
  const tables: Table[] = [];
  let [line, counted] = [1, 0];
  for (const { 0: first, index } of text.matchAll(PADDED_LINE)) {
    if (index < counted || !headers.some((required) => isHeader(cellsOf(first), required))) continue;
    line += text.slice(counted, index).split("\n").length - 1;
    const header = { line, cells: cellsOf(first), section: 0 };
    const rows: Row[] = [];
    const nextRow = /\n(?:[-= ]{3,}|(.* {2}\d.*))$/my;
    counted = nextRow.lastIndex = index + first.length;
    for (let match = nextRow.exec(text); match; match = nextRow.exec(text)) {
      [line, counted] = [line + 1, nextRow.lastIndex];
      if (match[1] !== undefined) rows.push({ line, cells: cellsOf(match[1]), section: 0 });
    }
    tables.push(new Table(path, header, rows, ","));
  }
  return tables;
}
