const CONTEXT_LINES = 3;
/** Past this many pairs of changed lines, the changed stretch is shown whole, which is still a correct diff. */
const MAX_PAIRS = 4_000_000;

type Line = [mark: " " | "-" | "+", text: string];

/** Marks the lines of two texts by their longest common subsequence. */
function markLines(old: string[], fresh: string[]): Line[] {
  let [head, tail] = [0, 0];
  const shorter = Math.min(old.length, fresh.length);
  while (head < shorter && old[head] === fresh[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === fresh.at(-1 - tail)) tail++;
  const [a, b] = [old.slice(head, old.length - tail), fresh.slice(head, fresh.length - tail)];
  const width = b.length + 1;
  const lengths = new Uint32Array((a.length + 1) * width > MAX_PAIRS ? 0 : (a.length + 1) * width);
  const common = (i: number, j: number) => lengths[i * width + j] ?? 0;
  for (let i = lengths.length > 0 ? a.length - 1 : -1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      lengths[i * width + j] = a[i] === b[j] ? common(i + 1, j + 1) + 1 : Math.max(common(i + 1, j), common(i, j + 1));
    }
  }
  const middle: Line[] = [];
  for (let [i, j] = [0, 0]; i < a.length || j < b.length; ) {
    if (a[i] === b[j]) {
      middle.push([" ", a[i++] ?? ""]);
      j++;
    } else if (j === b.length || (i < a.length && common(i + 1, j) >= common(i, j + 1)))
      middle.push(["-", a[i++] ?? ""]);
    else middle.push(["+", b[j++] ?? ""]);
  }
  const kept = (lines: string[]) => lines.map((line): Line => [" ", line]);
  return [...kept(old.slice(0, head)), ...middle, ...kept(old.slice(old.length - tail))];
}

/** The change from one text of a file to another, in the form that `patch -p0` applies. Empty if they are the same. */
export function unifiedDiff(file: string, before: string, after: string): string {
  if (before === after) return "";
  const split = (text: string) => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const lines = markLines(split(before), split(after));
  const hunks: { start: number; end: number }[] = [];
  lines.forEach(([mark], index) => {
    if (mark === " ") return;
    const last = hunks.at(-1);
    if (last && index - CONTEXT_LINES <= last.end) last.end = index + CONTEXT_LINES + 1;
    else hunks.push({ start: Math.max(0, index - CONTEXT_LINES), end: index + CONTEXT_LINES + 1 });
  });
  const body = hunks.map(({ start, end }) => {
    const range = (other: string) => {
      const count = (from: number, to: number) => lines.slice(from, to).filter(([mark]) => mark !== other).length;
      return `${count(0, start) + Math.min(1, count(start, end))},${count(start, end)}`;
    };
    const shown = lines
      .slice(start, end)
      .map(([mark, text]) => mark + text + (text.endsWith("\n") ? "" : "\n\\ No newline at end of file\n"));
    return `@@ -${range("+")} +${range("-")} @@\n${shown.join("")}`;
  });
  // A tab ends a name that holds spaces.
  const name = /[\p{Cc}"\\]/u.test(file) ? JSON.stringify(file) : file.includes(" ") ? `${file}\t` : file;
  return `--- ${name}\n+++ ${name}\n${body.join("")}`;
}
