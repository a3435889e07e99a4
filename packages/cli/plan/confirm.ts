/** The `verify` commands that hold a plan's finalists against a live server. */

import type { Candidate } from "@tritonsim/analysis/plan";
import { shellWord } from "@tritonsim/core";
import { usedModels } from "@tritonsim/simulator";
import type { Command } from "commander";
import type { Inputs } from "../scenario/mod.ts";

/** A flag and its value, as the user typed them. */
export type TypedFlag = [flag: string, ...value: string[]];

/** Keeps each use of the flags that `define` adds to a command. The list fills as the command line is read. */
export function recordFlags(command: Command, define: (command: Command) => unknown): TypedFlag[] {
  const typed: TypedFlag[] = [];
  const earlier = command.options.length;
  define(command);
  for (const option of command.options.slice(earlier)) {
    const flag = `--${option.name()}`;
    command.on(`option:${option.name()}`, (value?: string) => typed.push(value === undefined ? [flag] : [flag, value]));
  }
  return typed;
}

/** A prediction may guess the entry model, but `verify` sends load only to one that is named. */
export function entryFlag({ repository, profile, scenario }: Inputs): TypedFlag[] {
  const isNamed = scenario.model ?? scenario.mix ?? scenario.arrivals;
  const entry = isNamed ? undefined : usedModels(repository, profile, scenario).at(-1);
  return entry ? [["--model", entry.name]] : [];
}

/** The flags of a candidate's load, which take the place of the user's. */
function loadFlags({
  load: { concurrency, requestRate, cameras, cameraTiming, distribution, rateLimit },
}: Candidate): TypedFlag[] {
  const values = {
    "--concurrency-range": concurrency,
    "--request-rate-range": typeof requestRate === "number" ? Number(requestRate.toPrecision(6)) : undefined,
    "--request-distribution": distribution,
    "--rate-limit": rateLimit ? "execution_count" : undefined,
    "--cameras": cameras,
    "--camera-timing": cameraTiming,
  };
  return Object.entries(values).flatMap(([flag, value]) => (value === undefined ? [] : [[flag, String(value)]]));
}

/** The command for one candidate. Once its changes are written, there is nothing to set. */
export function verifyCommand(paths: string[], typed: TypedFlag[], candidate: Candidate, isWritten: boolean): string {
  const load = loadFlags(candidate);
  const replaced = [...load.map(([flag]) => flag), ...(isWritten ? ["--set"] : [])];
  const words = [
    ...["tritonsim", "verify", ...paths.map((path) => (path.startsWith("-") ? `./${path}` : path))],
    ...[...typed.filter(([flag]) => !replaced.includes(flag)), ...load].flat(),
    ...(isWritten ? [] : candidate.settings.flatMap((setting) => ["--set", setting])),
    ...["-u", "localhost:8001", ...(isWritten ? [] : ["--reload"])],
  ];
  return words.map(shellWord).join(" ");
}
