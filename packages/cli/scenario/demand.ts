/** The flags that make the load a curve over time. */
import { assertDemand, grownDemand, InputError, type ScenarioFile } from "@tritonsim/core";
import { readDemand } from "@tritonsim/core/files";
import type { Command } from "commander";
import { numberFlag } from "../flags.ts";
import { warn } from "../terminal/mod.ts";

/** What {@link addDemandOptions} gives. */
export interface DemandFlags {
  demand?: string;
  growth?: number;
}

/** Adds the flags of demand over time. */
export function addDemandOptions(command: Command): Command {
  return command
    .optionsGroup("A fleet, and its demand over time:")
    .option("--demand <file>", "a CSV file with the columns time and rate, or time and cameras")
    .option("--growth <factor>", "multiplies the demand, as in 1.3 for 30% more", numberFlag(0.001, 10_000));
}

/** The curve that the flags or a scenario file name, grown. `hasLoad` says that the flags give a load of another kind. */
export function demandFrom(flags: DemandFlags, file: ScenarioFile | undefined, hasLoad: boolean) {
  if (hasLoad && flags.demand !== undefined)
    throw new InputError("Cannot use two kinds of load at once: --demand and another", "Keep one of them");
  const path = flags.demand ?? (hasLoad ? undefined : file?.demand);
  if (path === undefined) {
    if (flags.growth === undefined) return undefined;
    throw new InputError("Cannot use --growth without --demand", "Give the curve that grows, or raise the load itself");
  }
  const curve = grownDemand(readDemand(path, warn), flags.growth ?? file?.growth ?? 1);
  assertDemand(curve, path);
  return curve;
}
