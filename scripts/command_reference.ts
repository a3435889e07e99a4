/** Writes the reference in docs/commands.md from the commands' own definitions. */
import type { Command, Option } from "commander";
import { createProgram } from "../packages/cli/program.ts";

/** What follows this line in the page is generated. */
const MARK = "<!-- The rest of this page is written by `pnpm refresh`, from the commands themselves. -->\n";

/** Text for a table's cell. */
function cell(text: string): string {
  return text.replace(/[|<*]/g, "\\$&");
}

function describe(command: Command, option: Option): string {
  const { description, argChoices, defaultValue } = option;
  const choices = argChoices ? `. One of ${argChoices.map((choice) => `\`${choice}\``).join(", ")}` : "";
  const shown = option.defaultValueDescription ?? (typeof defaultValue === "object" ? undefined : defaultValue);
  const fallback = shown === undefined || option.negate ? "" : ` (default: ${shown})`;
  const required = option.mandatory ? `. Required by \`${command.name()}\`` : "";
  return `| \`${option.flags.replaceAll("|", "\\|")}\` | ${cell(description)}${fallback}${choices}${required} |`;
}

/** A command's flags as table rows, under the headings that its help gives them. */
function groupsOf(command: Command): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  for (const option of command.options.filter(({ hidden, long }) => !hidden && long !== "--json")) {
    const heading = option.helpGroupHeading?.replace(/:$/, "") ?? "Flag";
    groups.set(heading, [...(groups.get(heading) ?? []), describe(command, option)]);
  }
  return groups;
}

function section(command: Command, simulate: Command): string {
  const shared = command === simulate ? new Map<string, string[]>() : groupsOf(simulate);
  const borrowed: string[] = [];
  const tables = [...groupsOf(command)].flatMap(([heading, rows]) => {
    const common = shared.get(heading) ?? [];
    const hasAll = common.length > 1 && common.every((row) => rows.includes(row));
    if (hasAll) borrowed.push(`"${heading}"`);
    const own = hasAll ? rows.filter((row) => !common.includes(row)) : rows;
    return own.length > 0 ? [`| ${heading} | |`, "|---|---|", ...own].join("\n") : [];
  });
  const operands = command.registeredArguments.map((operand) => `\`${operand.name()}\`: ${cell(operand.description)}.`);
  return [
    `## ${command.name()}`,
    `\`\`\`text\ntritonsim ${command.name()} ${command.usage()}\n\`\`\``,
    [cell(command.description()), ...operands].join("\n"),
    ...(borrowed.length > 0 ? [`It takes the flags of [simulate](#simulate) under ${borrowed.join(", ")}.`] : []),
    ...tables,
  ].join("\n\n");
}

/** A page with its generated part brought up to date. One that has none is left as it is. */
export async function withFreshReference(page: string): Promise<string> {
  if (!page.includes(MARK)) return page;
  const { commands } = await createProgram(() => true);
  const simulate = commands.find((command) => command.name() === "simulate");
  const sections = commands.map((command) => section(command, simulate ?? command));
  return `${page.slice(0, page.indexOf(MARK))}${MARK}\n${sections.join("\n\n")}\n`;
}
