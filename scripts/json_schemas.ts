import * as z from "zod/mini";
import { profileSchema } from "../packages/core/profile/schema.ts";
import { scenarioFileSchema } from "../packages/core/scenario/schema.ts";

/** The JSON Schemas that editors use, as text by path. They are made from the schemas that check the files. */
export function jsonSchemas(): [path: string, text: string][] {
  return Object.entries({ profile: profileSchema(), scenario: scenarioFileSchema() }).map(([name, schema]) => {
    const json = z.toJSONSchema(schema, { target: "draft-7", reused: "ref" });
    return [
      `schemas/${name}.schema.json`,
      `${JSON.stringify({ title: `tritonsim ${name}`, ...json }, undefined, 2)}\n`,
    ];
  });
}
