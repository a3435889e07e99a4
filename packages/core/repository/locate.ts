import { type FieldPath, fillPlaceholders, offsetOf, parseSyntax, positionsIn } from "../config/mod.ts";
import type { Model } from "./model.ts";

/** A place in a file, in full. */
export interface Location {
  file: string;
  line: number;
  column: number;
}

/** A function that finds fields, or offsets, in a model's config. The text is parsed once for all of them. */
export function locator({ file, text, source }: Model): (at: FieldPath | number) => Location {
  const filled = fillPlaceholders(text, source.placeholders);
  const tree = parseSyntax(filled);
  const position = positionsIn(filled);
  return (at) => ({ file, ...position(typeof at === "number" ? at : "fields" in tree ? offsetOf(tree, at) : 0) });
}

/**
 * Where a field such as `["instance_group", 0, "count"]` stands in a model's config. For one that is not written, it is
 * the nearest block around it that is, or line 1.
 */
export function placeOf(model: Model, path: FieldPath): Location {
  return locator(model)(path);
}
