import { type CheckOptions, checkRepository, findModel, MAX_GPUS, type Rule, toConfigJson } from "@tritonsim/core";
import { readProfile, readRepository } from "@tritonsim/core/files";
import { type Command, Option } from "commander";
import { integerFlag, numberFlag, pairsFlag } from "../flags.ts";
import { releaseFlag, resourceFlag } from "../scenario/mod.ts";
import { EXIT, print, printJson } from "../terminal/mod.ts";
import { rulesFlag } from "./flags.ts";
import { asAnnotations, asSarif, asText } from "./formats.ts";

interface Flags extends Omit<CheckOptions, "profile" | "rateLimit"> {
  json?: boolean;
  format: "text" | "github" | "sarif";
  strict?: boolean;
  var?: Map<string, string>;
  modelConfigName?: string;
  disableAutoCompleteConfig?: boolean;
  tritonVersion?: string;
  failOn?: Rule[];
  rateLimit?: "off" | "execution_count";
  rateLimitResource?: string[];
  cacheConfig?: string;
  profile?: string;
  model?: string;
}

function check(paths: string[], flags: Flags): void {
  const repository = readRepository(paths, {
    modelConfigName: flags.modelConfigName,
    placeholders: flags.var,
    autoComplete: !flags.disableAutoCompleteConfig,
    tritonVersion: flags.tritonVersion,
  });
  for (const name of flags.engineMaxBatch?.keys() ?? []) findModel(repository, name);
  const result = checkRepository(repository, {
    ...flags,
    profile: flags.profile === undefined ? undefined : readProfile(flags.profile),
    entry: flags.model,
    rateLimit: flags.rateLimit && flags.rateLimit === "execution_count",
    rateLimitResources: flags.rateLimitResource,
    responseCache: flags.cacheConfig !== undefined,
  });
  const models = [...repository.models.values()];
  if (flags.json) {
    // What was read of a config that does not parse is a guess, and is not passed off as the file.
    const configs = models.map(({ name, written, faults, understood }) => ({
      name,
      config: understood && faults.length === 0 ? toConfigJson(written) : null,
    }));
    printJson({ ...result, models: configs });
  } else if (flags.format === "sarif") printJson(asSarif(result));
  else print((flags.format === "github" ? asAnnotations : asText)(result, models.length));
  const warned = result.problems.some(
    ({ severity, rule }) => (flags.strict && severity === "warning") || flags.failOn?.includes(rule),
  );
  process.exitCode = result.ok && !warned ? EXIT.done : EXIT.no;
}

export function define(command: Command): void {
  const positive = numberFlag(0.001);
  command
    .description(
      "Reports every reason why Triton would refuse a model repository, and what would load but probably hurt.",
    )
    .argument("<repository...>", "the model repositories of one server")
    .optionsGroup("The server:")
    .option("--triton-version <release>", "its release, as in 26.02", releaseFlag)
    .option("--model-config-name <name>", "use configs/NAME.pbtxt where a model has one")
    .option("--disable-auto-complete-config", "backends add nothing to the configs")
    .addOption(new Option("--rate-limit <mode>", "the server's rate limiter").choices(["off", "execution_count"]))
    .option("--rate-limit-resource <name:count[:gpu]>", "the size of a resource pool; repeatable", resourceFlag)
    .option("--cache-config <setting>", "the server has a response cache")
    .option("--var <name=value>", "the value of a template's placeholder; repeatable", pairsFlag(String))
    .optionsGroup("The host:")
    .option("--gpus <n>", "GPUs (default: those that the configs name)", integerFlag(0, MAX_GPUS))
    .option("--host-cores <n>", "CPU cores", positive)
    .option("--gpu-memory-mb <n>", "the memory of one GPU", positive)
    .option("--shared-memory-mb <n>", "the size of /dev/shm", positive)
    .option("--link-gbps <n>", "the bandwidth between clients and server", positive)
    .option(
      "--engine-max-batch <model=n>",
      "the largest batch that an engine was built for; repeatable",
      pairsFlag(integerFlag(1)),
    )
    .option("--profile <file>", "costs, calls and memory footprints")
    .optionsGroup("The load:")
    .option("-m, --model <name>", "the model that clients call (default: each that no other uses)")
    .option("--slo-ms <n>", "the latency that a request may take", positive)
    .option("--request-rate <n>", "items per second", positive)
    .option("--cameras <n>", "video streams", integerFlag(1))
    .option("--fps <n>", "frames per second of each stream", positive)
    .optionsGroup("Output:")
    .addOption(
      new Option("--format <format>", "how to print the problems")
        .choices(["text", "github", "sarif"])
        .default("text")
        .conflicts("json"),
    )
    .option("--ignore <rules>", "leave out the warnings and notes of these rules, with commas between", rulesFlag)
    .option("--strict", "exit with 1 on a warning too")
    .option("--fail-on <rules>", "exit with 1 on whatever these rules find, with commas between", rulesFlag)
    .action(check);
}
