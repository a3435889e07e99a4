/** The reference of commands and flags, from the commands' own definitions. A shared group stands once. */
import { groupBy, highest } from "@tritonsim/core";
import type { Command, Option } from "commander";
import { createProgram } from "../packages/cli/program.ts";
import { escaped, listItem, quotedList } from "./markdown.ts";

/** A flag with one meaning, and the commands that take it. */
interface Flag {
  text: string;
  heading: string;
  commands: string[];
}

function describe(option: Option): string {
  const { description, argChoices, defaultValue } = option;
  const flags = argChoices ? option.flags.replace(/<.*>/, argChoices.join("|")) : option.flags;
  const shown = option.defaultValueDescription ?? (typeof defaultValue === "object" ? undefined : defaultValue);
  const fallback = shown === undefined || option.negate ? "" : ` (default: ${shown})`;
  return listItem(flags, `${description}${fallback}${option.mandatory ? "; required" : ""}`);
}

function flagsOf(commands: readonly Command[]): Flag[] {
  const flags = new Map<string, Flag>();
  for (const command of commands) {
    for (const option of command.options.filter(({ hidden, long }) => !hidden && long !== "--json")) {
      const [text, heading] = [describe(option), option.helpGroupHeading?.replace(/:$/, "") ?? command.name()];
      const earlier = flags.get(heading + text)?.commands ?? [];
      flags.set(heading + text, { text, heading, commands: [...earlier, command.name()] });
    }
  }
  return [...flags.values()];
}

function commandSection(command: Command, flags: Flag[]): string[] {
  const operands = command.registeredArguments.map(
    (operand) => `\`${operand.name()}\`: ${escaped(operand.description)}.`,
  );
  const own = flags.filter(({ commands }) => commands.join() === command.name());
  return [
    `## ${command.name()}`,
    [escaped(command.description()), ...operands].join("\n"),
    own.map(({ text }) => text).join("\n"),
  ];
}

/** A group of flags, under the commands that take most of them. */
function sharedSection([heading, flags]: [string, Flag[]]): string[] {
  const [usual] = highest([...groupBy(flags, ({ commands }) => quotedList(commands))], ([, set]) => set.length) ?? [];
  const lines = flags.map(({ text, commands }) =>
    quotedList(commands) === usual ? text : `${text}. For ${quotedList(commands)}`,
  );
  return [`### ${heading}`, `For ${usual}:`, lines.join("\n")];
}

/** A section for each command with the flags that are its alone, then those that commands share. */
export async function commandReference(): Promise<string> {
  const { commands } = await createProgram(() => true);
  const flags = flagsOf(commands);
  const shared = flags.filter((flag) => flag.commands.length > 1);
  return [
    ...commands.flatMap((command) => commandSection(command, flags)),
    "## Shared flags",
    ...[...groupBy(shared, ({ heading }) => heading)].flatMap(sharedSection),
  ].join("\n\n");
}
