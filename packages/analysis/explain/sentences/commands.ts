/** The commands that an explanation suggests, for a POSIX shell. */
import { perfAnalyzerCommand, type RunSettings, shellWord } from "@tritonsim/core";
import { configOf, type Situation, walk } from "../situation/mod.ts";

type Flags = Record<string, string | boolean>;

/** Stands in for a size that the config leaves open. perf_analyzer does not start without one. */
const SOME_SIZE = 224;

/** Stands in for a load that the files do not give. */
export const SOME_CONCURRENCY = 16;

/** The run's perf_analyzer command. One that was pasted into a report may end in the report's Markdown. */
function savedCommand({ command }: RunSettings): string | undefined {
  return command?.startsWith("perf") ? command.replace(/^([^`]*)`[^`]*$|\*\*$/, "$1") : undefined;
}

/** The inputs whose sizes no file gives. */
function openShapes({ run, entry }: Situation): [string, number[]][] {
  const inputs = savedCommand(run.settings) ? [] : (configOf(run, entry)?.config.input ?? []);
  return inputs
    .filter(({ name, dims }) => dims.includes(-1) && !run.settings.shapes?.has(name))
    .map(({ name, dims }) => [name, dims.map((size) => (size === -1 ? SOME_SIZE : size))]);
}

/** What the user has to fill in before a perf_analyzer command measures their load, as the end of a sentence. */
export function blanksOf(situation: Situation): string {
  if (situation.entry === undefined && !savedCommand(situation.run.settings)) return " (put in the model's name)";
  if (/(?<!['\\])\$[\w{]/.test(savedCommand(situation.run.settings) ?? "")) return " (put in your variables' values)";
  return openShapes(situation).length > 0 ? " (put your own sizes in --shape)" : "";
}

/** The run's own command with some flags changed, or where none was saved, one that makes the same load. */
export function repeatCommand(situation: Situation, flags: Flags): string {
  const { run, entry, point, batchSize } = situation;
  const command = savedCommand(run.settings);
  if (command) return perfAnalyzerCommand({ command }, flags);
  const shapes = new Map([...(run.settings.shapes ?? []), ...openShapes(situation)]);
  const { concurrency, requestRate } = point;
  const load: Flags =
    "--concurrency-range" in flags || "--request-rate-range" in flags
      ? {}
      : requestRate === undefined
        ? { "--concurrency-range": String(concurrency ?? SOME_CONCURRENCY) }
        : { "--request-rate-range": String(requestRate), "--async": true };
  const decoupled = configOf(run, entry)?.config.model_transaction_policy?.decoupled;
  const stream: Flags = decoupled ? { "-i": "grpc", "--streaming": true, "--async": true } : {};
  return perfAnalyzerCommand({ ...run.settings, model: entry, batchSize, shapes }, { ...load, ...stream, ...flags });
}

/** A sweep from one request in flight to well past the load that was seen, with every model's figures. */
export function sweepCommand(situation: Situation, flags: Flags = {}): string {
  const { run, entry, point } = situation;
  const step = Math.max(5, point.concurrency ?? 0);
  const called = entry === undefined ? [] : walk(run.repository, entry).filter(({ calledBy }) => calledBy);
  // perf_analyzer gives up on a callee that the server does not have.
  const callees =
    run.settings.callees ?? called.map(({ name }) => name).filter((name) => run.repository?.models.has(name));
  return repeatCommand(situation, {
    "--request-distribution": false,
    "--max-threads": false,
    "--concurrency-range": `1:${3 * step + 1}:${step}`,
    ...(callees.length > 0 ? { "--bls-composing-models": callees.join(",") } : {}),
    ...flags,
  });
}

/** perf_analyzer collects metrics only from a server that it reaches over the network. */
export function metricsFlag({ run }: Situation): Flags {
  return { "--collect-metrics": !/--service-kind[= ]+(?!triton\b)/i.test(run.settings.command ?? "") };
}

/** Where the run's command found the server. */
export function addressOf({ run }: Situation): { host: string; port: string | undefined } {
  const pattern = /\s-u\s*['"]?(?:https?:\/\/)?(\[[\da-f:]+\]|[\w.-]+)(?::(\d+))?/i;
  const [, host = "localhost", port] = pattern.exec(savedCommand(run.settings) ?? "") ?? [];
  return { host, port };
}

/** Reads the statistics or the metrics. A port that the run's command does not show is taken to be Triton's default. */
export function curlCommand(situation: Situation, what: "statistics" | "metrics"): string {
  const { host, port = "8000" } = addressOf(situation);
  const httpPort = situation.run.settings.protocol === "grpc" ? "8000" : port;
  return `curl -s ${shellWord(what === "metrics" ? `${host}:8002/metrics` : `${host}:${httpPort}/v2/models/stats`)}`;
}

/** The start of the names of the files that a command saves, which none of the runs at hand has. */
export function outputPrefix({ runs }: Situation): string {
  let round = 1;
  while (runs.some(({ name }) => name.includes(`next${round}_`))) round++;
  return `next${round}_`;
}

/** The folders that the configs were read from, as words of a command. */
export function repositoryWords({ run }: Situation): string[] {
  const folders = [...(run.repository?.models.values() ?? [])].flatMap(({ source }) =>
    source.entries ? (/^(.+)[\\/][^\\/]+[\\/]config\.pbtxt$/.exec(source.file ?? "")?.[1] ?? []) : [],
  );
  return [...new Set(folders)].map((folder) => shellWord(folder.replace(/^-/, "./-")));
}

/** Triton's own flags for a trace. It writes the file when it stops, and by default traces one request in 1,000. */
export function traceFlags(situation: Situation): string {
  const settings = ["level=TIMESTAMPS", "rate=20", `triton,file=${outputPrefix(situation)}trace.json`];
  return settings.map((setting) => `--trace-config ${setting}`).join(" ");
}
