/** The pieces that the schemas of profiles and scenarios are made of. */
import * as z from "zod/mini";
import { knownFields } from "./validate.ts";

/** Gives a schema the text that editors show, through the published JSON Schema. */
export function described<T extends z.ZodMiniType>(description: string, schema: T): T {
  z.globalRegistry.add(schema, { description });
  return schema;
}

/** An optional field with a description. */
export function field<T extends z.ZodMiniType>(description: string, schema: T) {
  return described(description, z.optional(schema));
}

/** A number from `min` to `max`, both included. */
export function between(min: number, max: number) {
  return z.number().check(z.gte(min), z.lte(max));
}

/** A whole number from `min` to `max`, both included. */
export function whole(min: number, max: number) {
  return z.int().check(z.gte(min), z.lte(max));
}

/** A group of fields that refuses any other, since a mistyped field would silently change a prediction. */
export function fields<T extends z.core.$ZodLooseShape>(shape: T) {
  return z.strictObject(shape, knownFields(Object.keys(shape)));
}
