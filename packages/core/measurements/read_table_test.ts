import { expect, test } from "vitest";
import { MAX_TABLE_LINES, readTable } from "./read_table.ts";

function column(text, options) {
  const table = readTable({ path: "t.csv", text }, [["time"]]);
  return table.rows.map((row) => table.number(row, table.column("time"), options));
}

test.each([
  ["commas", "id,time\n1,1.5\n2,1200\n"],
  ["semicolons and decimal commas", "id;time\n1;1,5\n2;1200\n"],
  ["thousands set off by points", "id;time\n1;1,5\n2;1.200\n"],
  ["thousands set off by commas", 'id,time\n1,1.5\n2,"1,200"\n'],
  ["thousands set off by spaces", "id;time\n1;1,5\n2;1\u202f200\n"],
  ["tabs", "id\ttime\n\t1.5\n2\t1.2e3\n"],
  [
    "a title, a separator hint and Windows line ends",
    "sep=;\r\nMy run, by time of day\r\n\r\ntime;id\r\n1.5;1\r\n1200;2\r\n",
  ],
  ["blank rows, a total and a note", "id,time\n1,1.5\n,\n\n2,1200\nTotal,1201.5\nMeasured on Monday,\n"],
  ["a header in other case, with a unit", "ID, Time (ms) \n1, 1.5\n2, 1200\n"],
  ["colour codes", "\x1b[1mid,time\x1b[0m\n1,\x1b[32m1.5\x1b[0m\n2,1200\n"],
  ["Markdown", "| id | time |\n|---|---:|\n| 1 | 1.5 |\n| 2 | 1200 |\n"],
  ["one column with decimal commas", "time\n1,5\n1200\n"],
])("readTable reads a table with %s", (_, text) => {
  expect(column(text)).toEqual([1.5, 1200]);
});

test("a separator in a column of whole numbers sets off thousands", () => {
  expect(column("id;time\n1;12.165\n", { whole: true })).toEqual([12165]);
  expect(column('id,time\n1,"12,165"\n', { whole: true })).toEqual([12165]);
});

test("whole numbers that were written with three decimals stay what they were", () => {
  expect(column("id,time\n1,2.000\n", { whole: true })).toEqual([2]);
  expect(column("x;time\n1200,500;2,000\n", { whole: true })).toEqual([2]);
  expect(column('x,time\n"0,5",2.000\n', { whole: true })).toEqual([2000]);
});

test("a model named sum is not taken for a total", () => {
  expect(column("model,time\nsum,1\nnet,2\nmean,3\nTotal,6\n")).toEqual([1, 2, 3]);
});

test("other columns settle the decimal mark", () => {
  expect(column("x;time\n0,5;1.200\n")).toEqual([1200]);
  expect(column("x;time\n0.5;1.200\n")).toEqual([1.2]);
});

test.each([
  ['id,time\n1,"1,200"\n', /t.csv:2: Cannot tell whether "1,200".*1200 or 1.2/],
  ["id;time\n1;1.200\n", /t.csv:2: Cannot tell whether/],
  ["Title\nid,time\n1,1,5\n", /t.csv:3: This row has 3 cells, but the header has 2/],
  ["id;time\n1;2\n2;12. Mai\n", /t.csv:3: Cannot read "12. Mai"/],
  ["id,time\n1,-2\n", /t.csv:2: Cannot read "-2"/],
  ["time\n1\nsoon\n", /t.csv:3: Cannot read "soon"/],
  ['id,time\n1,"2\n', /t.csv:2: A quoted cell/],
  ["time,time\n1,2\n", /t.csv:1: Two columns/],
])("readTable refuses %j", (text, message) => {
  expect(() => column(text)).toThrow(message);
});

test("a header is looked for under at most 100 lines", () => {
  const under = (lines) => readTable({ path: "t", text: `${"title\n".repeat(lines)}time\n1\n` }, [["time"]]);
  expect(under(100).rows).toMatchObject([{ line: 102 }]);
  expect(under(101)).toBeUndefined();
});

test(`a file is read up to ${MAX_TABLE_LINES} lines, and refused past them`, () => {
  const ofLines = (count) => `time\n1${"\n".repeat(count - 1)}`;
  expect(column(ofLines(MAX_TABLE_LINES))).toEqual([1]);
  expect(() => column(ofLines(MAX_TABLE_LINES + 1))).toThrow("limit of 2000000 lines");
  expect(() => column(`${ofLines(MAX_TABLE_LINES)}2`)).toThrow("limit of 2000000 lines");
});
