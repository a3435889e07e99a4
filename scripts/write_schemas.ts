/** Writes `schemas/` again, after a change to the fields of a profile or a scenario. */
import { mkdirSync, writeFileSync } from "node:fs";
import { jsonSchemas } from "./json_schemas.ts";

mkdirSync("schemas", { recursive: true });
for (const [path, text] of jsonSchemas()) writeFileSync(path, text);
