import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../tests/support/mod.ts";
import { jsonSchemas } from "./json_schemas.ts";

test.each(jsonSchemas())("%s is what `pnpm schemas` writes", (path, text) => {
  expect(readFileSync(join(ROOT, path), "utf8")).toBe(text);
});
