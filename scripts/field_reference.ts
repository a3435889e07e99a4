/** The reference of a file's fields, from the schema that checks the file. */
import * as z from "zod/mini";
import { listItem, quotedList } from "./markdown.ts";

type Schema = z.core.JSONSchema.JSONSchema;

/** A schema and its other forms: the members of a union, the items of a list, and the values of a table. */
function formsOf(schema: unknown): Schema[] {
  if (!isSchema(schema)) return [];
  const { anyOf = [], allOf = [], items, additionalProperties } = schema;
  return [schema, ...[...anyOf, ...allOf, items, additionalProperties].flatMap(formsOf)];
}

function isSchema(value: unknown): value is Schema {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The described fields that are not yet `listed`, each followed by its own. Those of one level are claimed first. */
function fieldLines(schema: unknown, listed: Set<string>): string[] {
  const fields = formsOf(schema).flatMap(({ properties = {} }) => Object.entries(properties));
  const fresh = fields.flatMap(([name, field]) => {
    if (!isSchema(field) || field.description === undefined) return [];
    const choices = field.enum ? `: ${quotedList(field.enum.map(String))}` : "";
    const line = listItem(name, `${field.description}${choices}`);
    if (listed.has(line)) return [];
    listed.add(line);
    return { line, field };
  });
  return fresh.flatMap(({ line, field }) => [line, ...fieldLines(field, listed).map((inner) => `  ${inner}`)]);
}

/** A nested list in which each field stands once, and none that the `earlier` schemas have. */
export function fieldReference(schema: z.ZodMiniType, ...earlier: z.ZodMiniType[]): string {
  const listed = new Set<string>();
  for (const other of earlier) fieldLines(z.toJSONSchema(other), listed);
  return fieldLines(z.toJSONSchema(schema), listed).join("\n");
}
