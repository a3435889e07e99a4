import { InputError } from "@tritonsim/core";
import type { Command } from "commander";

export function define(command: Command): void {
  command.allowExcessArguments().action(() => {
    throw new InputError("This version has no verify command", "Run tritonsim --help for the others");
  });
}
