/** Rewrites the command outputs and the command reference in the pages that are named, or in all. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { withFreshReference } from "./command_reference.ts";
import { pages, ROOT } from "./project_files.ts";
import { withFreshOutputs } from "./transcripts.ts";

const named = process.argv.slice(2);
for (const [path, page] of pages()) {
  if (named.length > 0 && !named.includes(path)) continue;
  const fresh = await withFreshReference(withFreshOutputs(page));
  if (fresh === page) continue;
  writeFileSync(join(ROOT, path), fresh);
  console.log(`Refreshed ${path}`);
}
