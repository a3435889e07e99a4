/** Rewrites the command outputs and the generated reference in the pages that are named, or in all. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { suggestName } from "@tritonsim/core";
import { pages, ROOT } from "./project_files.ts";
import { withFreshReference } from "./reference.ts";
import { withFreshOutputs } from "./transcripts.ts";

const named = process.argv.slice(2);
const all = pages();
const unknown = named.find((path) => !all.has(path));
if (unknown !== undefined) {
  console.error(`Cannot find the page "${unknown}". ${suggestName(unknown, all.keys())}`);
  process.exit(2);
}

for (const [path, page] of all) {
  if (named.length > 0 && !named.includes(path)) continue;
  const fresh = await withFreshReference(withFreshOutputs(page));
  if (fresh === page) continue;
  writeFileSync(join(ROOT, path), fresh);
  console.log(`Refreshed ${path}`);
}
