import { test } from "vitest";
import * as vision from "../../packages/core/vision/mod.ts";
import { WORKED_CASES } from "./worked_cases.ts";

for (const [name, check] of Object.entries(WORKED_CASES)) test(name, () => check(vision));
