import { findTime } from "@tritonsim/core";
import { type Command, InvalidArgumentError } from "commander";
import { integerFlag } from "../flags.ts";

/** What {@link addMonitoringOptions} gives. */
export interface MonitoringFlags {
  prometheus?: string;
  since?: string;
  until?: string;
  selector?: string;
  save?: string;
  traceRate?: number;
}

const UNIT_SECONDS = new Map(Object.entries({ s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 }));

/** The moment that a flag names: a length of time before `now`, as Prometheus writes one, or a date. */
export function momentOf(text: string, now: number): number {
  const parts = /^(\d+(\.\d+)?[smhdw])+$/.test(text) ? [...text.matchAll(/([\d.]+)(\w)/g)] : undefined;
  if (parts)
    return parts.reduce((time, [, count, unit = ""]) => time - Number(count) * (UNIT_SECONDS.get(unit) ?? 0), now);
  const time = findTime(text);
  if (time?.rest === "") return time.seconds;
  throw new InvalidArgumentError("Write a length such as 90m, 24h or 7d, or a date such as 2026-03-01T14:00Z.");
}

function momentFlag(text: string): string {
  momentOf(text, 0);
  return text;
}

/** Adds the flags that fetch monitoring. `kept` says where it is saved by default. */
export function addMonitoringOptions(command: Command, kept = "nowhere"): Command {
  return command
    .optionsGroup("Monitoring:")
    .option("--prometheus <url>", "fetch Triton's metrics from this server, with any bearer token in PROMETHEUS_TOKEN")
    .option(
      "--since <time>",
      "from how long before the end, as in 24h or 7d, or from a date (default: 24h)",
      momentFlag,
    )
    .option("--until <time>", "up to how long ago, or up to a date (default: now)", momentFlag)
    .option("--selector <labels>", 'the servers of one deployment, as in job="triton",namespace="prod"')
    .option("--save <folder>", `a new or empty folder for what was fetched (default: ${kept})`)
    .option(
      "--trace-rate <n>",
      "the server traced every Nth request; traces alone then give the load",
      integerFlag(1, 1e9),
    );
}

/** The words of a command that reads the same monitoring. A password stays out of them. */
export function monitoringWords({ prometheus, since, until, selector, save, traceRate }: MonitoringFlags): string[] {
  const fetched = {
    "--prometheus": prometheus?.replace(/[^/]*@/, ""),
    "--since": since,
    "--until": until,
    "--selector": selector,
  };
  const flags = Object.entries({ ...(save === undefined && fetched), "--trace-rate": traceRate });
  return [save ?? [], ...flags.map(([flag, value]) => (value === undefined ? [] : [flag, String(value)]))].flat();
}
