/** Pins what users' code and scripts depend on. CONTRIBUTING.md says how the list may change. */
import { posix } from "node:path";
import { expect, test } from "vitest";
import manifest from "../package.json" with { type: "json" };
import { createProgram } from "../packages/cli/program.ts";
import { EXIT } from "../packages/cli/terminal/output.ts";
import { sourceFiles } from "../scripts/project_files.ts";
import { BIN } from "./support/mod.ts";
import { tour } from "./support/tour.ts";

const SOURCES = sourceFiles();

/** The names that a file exports, those of types included, which importing it would not show. */
function exportsOf(file) {
  const text = SOURCES.get(file);
  const declared = [...text.matchAll(/^export (?:async )?(?:function|const|class|interface|type) (\w+)/gm)].map(
    ([, name]) => name,
  );
  const listed = [...text.matchAll(/^export (?:type )?\{([^}]*)\}/gm)].flatMap(([, names]) =>
    names.match(/\w+(?=\s*(,|$))/g),
  );
  const whole = [...text.matchAll(/^export (?:type )?\* from "(.*)"/gm)].flatMap(([, from]) =>
    exportsOf(
      from.startsWith(".") ? posix.join(posix.dirname(file), from) : `${from.replace("@tritonsim", "packages")}/mod.ts`,
    ),
  );
  return [...declared, ...listed, ...whole];
}

/** Objects whose keys are the user's names, and those that follow a schema of their own. */
const BY_NAME = /(^|\.)(models|resources)$/;
const OPAQUE = /(^|\.)(config|profile)$/;

function fieldsOf(value, path = "") {
  if (Array.isArray(value)) return [path, ...value.flatMap((item) => fieldsOf(item, `${path}[]`))];
  if (typeof value !== "object" || value === null || OPAQUE.test(path)) return [path];
  return Object.entries(value).flatMap(([key, item]) => fieldsOf(item, `${path}.${BY_NAME.test(path) ? "*" : key}`));
}

test("the exports, flags, exit statuses and JSON fields are those that were published", async () => {
  const lines = Object.entries(EXIT).map(([name, status]) => `exit ${status} ${name}`);
  for (const [entry, { default: bundle }] of Object.entries(manifest.exports)) {
    const names = bundle ? exportsOf(`lib/${posix.basename(bundle, ".js")}.ts`) : [];
    lines.push(...names.map((name) => `import ${posix.join("tritonsim", entry)} ${name}`));
  }
  for (const command of (await createProgram(() => true)).commands) {
    const flags = command.options.map(({ flags, argChoices = [] }) =>
      [flags.replace(/ [<[].*/, ""), ...argChoices].join(" "),
    );
    lines.push(...flags.map((flag) => `flag ${command.name()} ${flag}`));
  }
  for (const [name, result] of await tour(BIN)) {
    lines.push(
      ...fieldsOf(result)
        .filter((field) => !field.endsWith("[]"))
        .map((field) => `json ${name.split(" ")[0]} ${field}`),
    );
  }
  await expect(`${[...new Set(lines)].sort().join("\n")}\n`).toMatchFileSnapshot("public_surface.snap");
});
