/** A template's variable, as in `${name}`. */
export const PLACEHOLDER = /\$\{([^{}\s"']{1,200})\}/g;

/** Puts values in place of a template's `${name}` variables. Those without a value stay. */
export function fillPlaceholders(
  text: string,
  values: readonly (readonly [name: string, value: string])[] = [],
): string {
  if (values.length === 0) return text;
  const known = new Map(values);
  return text.replace(PLACEHOLDER, (whole, name: string) => known.get(name) ?? whole);
}

/** The names of the `${name}` variables in a text. */
export function placeholdersIn(text: string): string[] {
  return Array.from(text.matchAll(PLACEHOLDER), ([, name = ""]) => name);
}
