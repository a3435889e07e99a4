import { holdsNumbers } from "../figures.ts";
import { paint, plain } from "./output.ts";

/** Lays rows out under a header. A column whose cells all start like numbers is aligned right. */
export function table(header: string[], rows: string[][]): string {
  const cells = [header, ...rows].map((row) => row.map(plain));
  const columns = header.map((_, index) => ({
    width: cells.reduce((widest, row) => Math.max(widest, row[index]?.length ?? 0), 0),
    right: holdsNumbers(rows, index),
  }));
  const lines = cells.map((row) =>
    columns
      .map(({ width, right }, index) => (right ? (row[index] ?? "").padStart(width) : (row[index] ?? "").padEnd(width)))
      .join("  ")
      .trimEnd(),
  );
  return lines.map((line, index) => (index === 0 ? paint("bold", line) : line)).join("\n");
}
