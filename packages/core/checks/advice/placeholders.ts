import { fillPlaceholders, parseSyntax, placeholdersIn, type TextMessage, type TextScalar } from "../../config/mod.ts";
import type { Model } from "../../repository/mod.ts";
import { type Finding, finder } from "../finding.ts";

function* stringsIn({ fields }: TextMessage): Generator<TextScalar> {
  for (const value of fields.flatMap(({ values }) => values)) {
    if (value.kind === "message") yield* stringsIn(value);
    else if (value.kind === "string") yield value;
  }
}

/** Rule `unfilled-placeholder`, for variables inside strings: those parse, and go wrong later. */
export function* placeholdersInStrings({ text, source }: Model): Generator<Finding> {
  const tree = text.includes("${") ? parseSyntax(fillPlaceholders(text, source.placeholders)) : undefined;
  const strings =
    tree && "fields" in tree ? [...stringsIn(tree)].filter((value) => placeholdersIn(value.text).length > 0) : [];
  const names = [...new Set(strings.flatMap((value) => placeholdersIn(value.text)))];
  if (!strings[0]) return;
  const message = `Strings hold unfilled placeholders, which the model gets as they stand: ${names.join(", ")}`;
  yield finder("warning", "unfilled-placeholder")(
    strings[0].start,
    message,
    `Fill in the template, or pass \`placeholders\` ${names[0]}=VALUE for each`,
  );
}
