/** Text and tables as people, terminals and spreadsheets save them. */
export { readPaddedTables } from "./padded_tables.ts";
export { countLines, readTable, scanTable } from "./read_table.ts";
export type { TextFile } from "./saved_text.ts";
export { cleanText, errorAt, folderAndName, plainNumber } from "./saved_text.ts";
export { type Column, type Row, Table } from "./table.ts";
