import { checkRepository, toConfigJson } from "@tritonsim/core";
import { readRepository } from "@tritonsim/core/files";
import type { Command } from "commander";
import { asText } from "../check/formats.ts";
import { EXIT, print, printJson } from "../terminal/output.ts";

export function define(command: Command): void {
  command.argument("<repository...>").action((paths: string[], flags: { json?: boolean }) => {
    const repository = readRepository(paths);
    const result = checkRepository(repository);
    const models = [...repository.models.values()].map(({ name, written }) => ({
      name,
      config: toConfigJson(written),
    }));
    if (flags.json) printJson({ ...result, models });
    else print(asText(result, models.length));
    process.exitCode = result.ok ? EXIT.done : EXIT.no;
  });
}
