import { clientsOf, type Run, SCENARIO_LIMITS, shellWord } from "@tritonsim/core";
import { missesOf } from "@tritonsim/e2e";
import { idleLoadSettings } from "@tritonsim/simulator";
import { claimFolder, measure } from "@tritonsim/triton";
import { type Command, Option } from "commander";
import { collect, integerFlag } from "../flags.ts";
import {
  addLiveOptions,
  inSession,
  type LiveFlags,
  measureOptions,
  readLiveInputs,
  runText,
  withServer,
} from "../live/mod.ts";
import { addLoadOptions, resourceFlag, type ScenarioFlags } from "../scenario/mod.ts";
import { print, printError, printJson, warn } from "../terminal/mod.ts";

interface Flags extends ScenarioFlags, LiveFlags {
  output?: string;
}

function printRun(run: Run, { output, json }: Flags): void {
  const { settings, points, warnings } = run;
  for (const warning of warnings) warn(warning);
  if (json) printJson({ folder: output, settings, points, warnings });
  else print(runText(run));
}

async function run(paths: string[], flags: Flags): Promise<void> {
  const inputs = readLiveInputs(paths, flags);
  const options = { ...(await measureOptions(flags)), folder: flags.output, repository: inputs.repository };
  for (const warning of idleLoadSettings(inputs.scenario)) warn(warning);
  // Now, since a server may take minutes to start or to reload.
  if (flags.output !== undefined) claimFolder(flags.output);
  let measured: Run | undefined;
  const onLevel = (soFar: Run) => {
    measured = soFar;
  };
  const failure = await inSession((session) =>
    withServer(inputs, flags, session, (server) =>
      measure(server, inputs.scenario, { ...options, ...session, onLevel }),
    ),
  );
  if (measured) {
    const misses = missesOf(measured, ...clientsOf(inputs.scenario).map(({ slo }) => slo));
    printRun({ ...measured, warnings: [...measured.warnings, ...misses] }, flags);
  }
  if (failure) printError(failure.error);
  else if (flags.output !== undefined && !flags.json) {
    print(`\nSaved. Next: tritonsim calibrate ${shellWord(flags.output)} -o profile.yaml`);
  }
  process.exitCode = failure?.exitCode;
}

export function define(command: Command): void {
  command
    .description("Puts load on a live Triton, and saves a run that calibrate reads.")
    .argument("[repository...]", "the server's models: needed to start one, and to see BLS calls");
  addLoadOptions(command)
    .option("--scenario <file>", "a YAML file that holds the load; flags win over it")
    .option(
      "--requests <n>",
      "requests to measure at least (default: until the figures settle)",
      integerFlag(1, SCENARIO_LIMITS.requests),
    )
    .option("--seed <n>", "of random arrivals (default: 1)", integerFlag(0, 2 ** 32 - 1))
    .optionsGroup("The live server:")
    .option("--set <model.field=value>", "measure under a changed config; repeatable", collect)
    .addOption(new Option("--rate-limit <mode>", "its rate limiter (default: off)").choices(["off", "execution_count"]))
    .option("--rate-limit-resource <name:count[:gpu]>", "the size of a resource pool; repeatable", resourceFlag);
  addLiveOptions(command).option("-o, --output <folder>", "a new or empty folder to save the run in").action(run);
}
