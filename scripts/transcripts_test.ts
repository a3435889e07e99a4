import { expect, test } from "vitest";
import { abridge, withFreshOutputs } from "./transcripts.ts";

test("abridge() keeps gaps while the words stay, and shows everything once they change", () => {
  const actual = ["head", "a  1.5", "b 20", "tail"];
  expect(abridge(actual, ["...", "a  1.5", "..."])).toEqual(["...", "a  1.5", "..."]);
  expect(abridge(actual, ["head", "...", "b   7", "tail"])).toEqual(["head", "...", "b 20", "tail"]);
  expect(abridge(actual, ["head", "...", "c 20", "tail"])).toEqual(actual);
  expect(abridge(actual, ["head"])).toEqual(actual);
});

test("withFreshOutputs() runs a page's console blocks in one folder, and no other block", () => {
  const page = (first, second) =>
    `\`\`\`console\n$ echo a > f\n$ cat \\\n  f\n${first}\n$ echo e >&2\n${second}\`\`\`\n\`\`\`sh\n$ echo b\n\`\`\`\n`;
  expect(withFreshOutputs(page("old\n\nlines\n", ""))).toBe(page("a\n", "e\n"));
});
