import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { transformSync } from "esbuild";
import { expect, test } from "vitest";
import { withFreshReference } from "../scripts/command_reference.ts";
import { pages } from "../scripts/project_files.ts";
import { withFreshOutputs } from "../scripts/transcripts.ts";
import { codeExamples } from "./support/examples.ts";
import { ROOT } from "./support/mod.ts";

const PAGES = pages();

test.each([...PAGES].filter(([, page]) => /^```console|pnpm refresh`, from/m.test(page)))(
  "%s shows what the command gives",
  async (path, page) => {
    expect(page, `Run "pnpm refresh ${path}"`).toBe(await withFreshReference(withFreshOutputs(page)));
  },
);

test.each(codeExamples())("the example at %s holds", (_, code) => {
  // Inside the checkout, the name "tritonsim" leads to the built package.
  const input = transformSync(code, { loader: "ts" }).code;
  const { status, stderr } = spawnSync(process.execPath, ["--input-type=module"], {
    cwd: ROOT,
    input,
    encoding: "utf8",
  });
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
});

function anchors(page) {
  return [...page.matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

test("every link within the manual leads somewhere", () => {
  const broken = [...PAGES].flatMap(([path, page]) =>
    [...page.matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? join(dirname(path), file) : path;
      const found = anchor ? anchors(PAGES.get(target) ?? "").includes(anchor) : existsSync(join(ROOT, target));
      return found ? [] : `${path}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});

test("the README lists every page", () => {
  const unlisted = [...PAGES.keys()].filter(
    (path) => path.startsWith("docs/") && !PAGES.get("README.md").includes(`(${path})`),
  );
  expect(unlisted).toEqual([]);
});
