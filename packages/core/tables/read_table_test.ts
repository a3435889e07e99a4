import fc from "fast-check";
import { expect, test } from "vitest";
import { mutated } from "../config/testdata/arbitraries.ts";
import { InputError } from "../errors.ts";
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

test("a header may have 20,000 characters", () => {
  const under = (length) => readTable({ path: "t", text: `${"time,".padEnd(length, "x")}\n1,2\n` }, [["time"]]);
  expect([under(20_000)?.rows.length, under(20_001)]).toEqual([1, undefined]);
});

test("a number may have 40 characters", () => {
  const ofLength = (length) => column(`time\n${"1.5".padEnd(length, "0")}\n`);
  expect(ofLength(40)).toEqual([1.5]);
  expect(() => ofLength(41)).toThrow("as a number");
});

test("a damaged table of any separator and country gives sound numbers, or an error with its line", () => {
  const tables = fc.constantFrom(
    'Title\nid,time\n1,"1,234.5"\nTotal,7\n',
    "id;time\n1;1.234,5\nid;time\n2;1 200\n",
    "| id | time |\n|---|---|\n| 1 | 1'234.5 |\n",
    "id\ttime\r\n1\t1e3\r\n",
  );
  fc.assert(
    fc.property(mutated(tables, [..."\"',;|\t\n\r. -0", "e999", "\x1b[1m"]), fc.boolean(), (text, whole) => {
      try {
        const table = readTable({ path: "t", text }, [["time"]]);
        const numbers = table?.rows.map((row) => table.number(row, table.column("time"), { whole }) ?? 0) ?? [];
        return numbers.every((number) => number >= 0 && number < Infinity);
      } catch (error) {
        return error instanceof InputError && error.place.line >= 1;
      }
    }),
    { numRuns: 3000 },
  );
});
