/** The command that gives what the page shows. */
import { type Call, type Scenario, shellWord } from "@tritonsim/core";

/** The fields of a scenario that a flag takes as they are. */
const FLAGS = new Map([
  ["model", "-m"],
  ["batchSize", "-b"],
  ["concurrency", "--concurrency-range"],
  ["requestRate", "--request-rate-range"],
  ["distribution", "--request-distribution"],
  ["burstSize", "--burst-size"],
  ["cameras", "--cameras"],
  ["fps", "--fps"],
  ["cameraTiming", "--camera-timing"],
  ["lateFrames", "--late-frames"],
  ["framesInFlight", "--frames-in-flight"],
  ["sequenceLength", "--sequence-length"],
  ["sequenceLengthVariation", "--sequence-length-variation"],
  ["sequences", "--num-of-sequences"],
  ["cacheHitRate", "--cache-hit-rate"],
  ["seed", "--seed"],
  ["requests", "--requests"],
]);

const HOST_FLAGS = new Map([
  ["gpus", "--gpus"],
  ["cores", "--host-cores"],
  ["gpuMemoryMb", "--gpu-memory-mb"],
  ["linkGbps", "--link-gbps"],
]);

/** Splits fields into the flags that say them, and the rest, if there is any. */
function split(fields: object, flags: Map<string, string>): { said: string[][]; rest: object | undefined } {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  const rest = given.filter(([key]) => !flags.has(key));
  const said = given.flatMap(([key, value]) => {
    const flag = flags.get(key);
    return flag === undefined ? [] : [[flag, String(value)]];
  });
  return { said, rest: rest.length > 0 ? Object.fromEntries(rest) : undefined };
}

function fitsFlag([caller, calls]: [string, Call[]]): boolean {
  const isPlain = ({ model, rows, callMs, rowMs }: Call) =>
    typeof rows !== "object" && !callMs && !rowMs && !model.includes(",") && model !== "none";
  return !caller.includes("=") && calls.every(isPlain);
}

/** One caller's calls, as `--call` takes them. */
export function callValues([caller, calls]: [string, Call[]]): string[] {
  const values = calls.map(({ model, rate, rows, overlapped }) =>
    [
      model,
      rate !== undefined && `rate=${rate}`,
      rows !== undefined && `rows=${rows}`,
      overlapped !== undefined && (overlapped ? "overlapped" : "blocking"),
    ]
      .filter(Boolean)
      .join(),
  );
  return (values.length > 0 ? values : ["none"]).map((value) => `${caller}=${value}`);
}

/** The `simulate` command for a POSIX shell. What no flag can say goes in as a scenario on standard input. */
export function simulateCommand(fileWords: string[], settings: string[], scenario: Scenario): string {
  const {
    costs,
    callChanges,
    peakRows,
    host,
    shape,
    sharedMemory,
    rateLimit,
    rateLimitResources,
    arrivals,
    slo,
    ...plain
  } = scenario;
  const repeated = (flag: string, values: string[] = []) => values.map((value) => [flag, value]);
  const callers = Object.entries(callChanges ?? {}).filter(([, calls]) => calls.length > 0);
  const callsFit = callers.every(fitsFlag);
  const hostFlags = split(host ?? {}, HOST_FLAGS);
  const script = fileWords.includes("--arrivals") ? undefined : arrivals;
  const { said, rest } = split(
    { ...plain, host: hostFlags.rest, callChanges: callsFit ? undefined : callChanges, arrivals: script },
    FLAGS,
  );
  const options = [
    ...said,
    ...hostFlags.said,
    ...repeated("--shape", shape && [[shape].flat().join("x")]),
    ...repeated("--shared-memory", sharedMemory ? ["system"] : []),
    ...repeated("--rate-limit", rateLimit ? ["execution_count"] : []),
    ...repeated("--rate-limit-resource", rateLimitResources),
    ...repeated(
      "--cost",
      Object.entries(costs ?? {}).map(([model, ms]) => `${model}=${ms}`),
    ),
    ...repeated(
      "--peak-rows",
      Object.entries(peakRows ?? {}).map(([model, rows]) => `${model}=${rows}`),
    ),
    ...repeated("--call", callsFit ? callers.flatMap(callValues) : []),
  ];
  const lines = [["tritonsim", "simulate", ...fileWords], options.flat(), ...repeated("--set", settings)];
  const command = lines.flatMap((words) => words.map(shellWord).join(" ") || []).join(" \\\n  ");
  return rest ? `${command} \\\n  --scenario - <<'END'\n${JSON.stringify({ version: 1, ...rest })}\nEND` : command;
}
