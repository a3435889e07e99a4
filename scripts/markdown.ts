/** The pieces of Markdown that the generated reference is made of. */

/** Text that Markdown would not take for a tag or for emphasis. */
export function escaped(text: string): string {
  return text.replace(/[<*]/g, "\\$&");
}

export function quotedList(names: readonly string[]): string {
  return names.map((name) => `\`${name}\``).join(", ");
}

/** A name in code, and what it means. */
export function listItem(name: string, meaning: string): string {
  return `- \`${name}\`: ${escaped(meaning)}`;
}
