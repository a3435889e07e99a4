/** Parsers for the flags whose values have a grammar of their own. */
import {
  type Call,
  lookUp,
  PROTOCOLS,
  type Protocol,
  parseLine,
  parseRelease,
  parseResourcePool,
  parseShape,
  SCENARIO_LIMITS,
  type Scenario,
  type SideBySideClient,
  type Slo,
  suggestName,
} from "@tritonsim/core";
import { InvalidArgumentError } from "commander";
import { integerFlag, numberFlag } from "../flags.ts";

function nameAndValue(text: string, at: number, form: string): [name: string, value: string] {
  if (at < 1 || at === text.length - 1) throw new InvalidArgumentError(`Write it as in ${form}.`);
  return [text.slice(0, at), text.slice(at + 1)];
}

/** `--cost MODEL=12+1.5n`, repeated. */
export function costFlag(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [model, line] = nameAndValue(text, text.lastIndexOf("="), "detector=12+1.5n");
  if (!parseLine(line))
    throw new InvalidArgumentError("Write milliseconds for n items, as in 12+1.5n or 8, up to an hour (3600000).");
  return { ...earlier, [model]: line };
}

/** One caller's `--call` values. After `none`, they are all of its calls. */
export type NamedCalls = Call[] & { isWhole?: boolean };

/** `--call CALLER=CALLEE[,rate=R][,rows=N][,overlapped|blocking]`, repeated. `CALLER=none` is no call. */
export function callFlag(text: string, earlier: Record<string, NamedCalls> = {}): Record<string, NamedCalls> {
  const form = "postprocess=reid,rate=0.8,rows=6,overlapped";
  const [caller, value] = nameAndValue(text, text.indexOf("="), form);
  const [model = "", ...options] = value.split(",");
  const call: Call = { model };
  for (const [key, number] of options.map((option) => option.split("="))) {
    if ((key === "overlapped" || key === "blocking") && number === undefined) call.overlapped = key === "overlapped";
    else if ((key === "rate" || key === "rows") && number !== undefined)
      call[key] = numberFlag(0, key === "rate" ? 1000 : 100_000)(number);
    else throw new InvalidArgumentError(`Write it as in ${form}.`);
  }
  const others = lookUp(earlier, caller);
  const calls: NamedCalls = value === "none" ? [] : [...(others ?? []), call];
  if (others?.length === 0 || others?.isWhole) calls.isWhole = true;
  return { ...earlier, [caller]: calls };
}

/** `--shape 720x1280x3`, or perf_analyzer's `NAME:720,1280,3`. Of several, the one with the most dimensions counts. */
export function shapeFlag(text: string, earlier: Scenario["shape"] = []): Scenario["shape"] {
  const shape = parseShape(text.slice(text.lastIndexOf(":") + 1));
  if (!shape) throw new InvalidArgumentError('Write it as in 720x1280x3 or image:720,1280,3, or say "varying".');
  return earlier === "varying" || (shape !== "varying" && earlier.length > shape.length) ? earlier : shape;
}

/** `--rate-limit-resource NAME:COUNT[:GPU]`, repeated. */
export function resourceFlag(text: string, earlier: string[] = []): string[] {
  if (!parseResourcePool(text)) throw new InvalidArgumentError("Write name:count or name:count:gpu.");
  return [...earlier, text];
}

/** `--triton-version 26.02`, or the tag of its container. */
export function releaseFlag(text: string): string {
  const release = parseRelease(text);
  if (release === undefined) throw new InvalidArgumentError("Give the year and month of its container, as in 26.02.");
  return release;
}

const SLO_FIELDS = new Map<string, keyof Slo>([
  ["mean", "meanMs"],
  ["p50", "p50Ms"],
  ["p90", "p90Ms"],
  ["p95", "p95Ms"],
  ["p99", "p99Ms"],
  ["throughput", "minThroughput"],
  ["dropped", "maxDropped"],
]);

/** `--slo p99=150,dropped=1%,throughput=70`, repeated. Every limit holds, so of two on one figure the stricter counts. */
export function sloFlag(text: string, earlier: Slo = {}): Slo {
  const slo = { ...earlier };
  for (const part of text.split(",")) {
    const [, name = "", number = "", unit] = /^\s*(\w+)\s*[<>]?[=<>]\s*([\d.e]+)\s*(ms|%)?\s*$/.exec(part) ?? [];
    const field = SLO_FIELDS.get(name);
    const isShare = field === "maxDropped";
    if (!field || (unit && unit !== (isShare ? "%" : "ms")) || (isShare && !unit && Number(number) >= 1)) {
      const names = [...SLO_FIELDS.keys()].join(", ");
      throw new InvalidArgumentError(
        `Write limits as in p99=150,dropped=1%, with latency in ms. The names are ${names}.`,
      );
    }
    const limit = numberFlag(0, isShare ? 100 : 1e9)(number) / (unit === "%" ? 100 : 1);
    slo[field] = (field === "minThroughput" ? Math.max : Math.min)(slo[field] ?? limit, limit);
  }
  return slo;
}

function oneOf<T extends string>(...choices: T[]) {
  return (text: string): T => {
    const found = choices.find((choice) => choice === text);
    if (found === undefined) throw new InvalidArgumentError(`Choose from ${choices.join(", ")}.`);
    return found;
  };
}

const count = integerFlag(1, SCENARIO_LIMITS.concurrency);

/** What each key of `--client` sets. */
const CLIENT_KEYS = new Map<string, (value: string) => SideBySideClient>([
  ["concurrency", (value) => ({ concurrency: count(value) })],
  ["rate", (value) => ({ requestRate: numberFlag(0.001, SCENARIO_LIMITS.requestRate)(value) })],
  ["cameras", (value) => ({ cameras: count(value) })],
  ["fps", (value) => ({ fps: numberFlag(0.001, 10_000)(value) })],
  ["distribution", (value) => ({ distribution: oneOf("constant", "poisson", "bursty")(value) })],
  ["timing", (value) => ({ cameraTiming: oneOf("staggered", "synchronized", "drifting")(value) })],
  ["late", (value) => ({ lateFrames: oneOf("queue", "drop")(value) })],
  ["batch", (value) => ({ batchSize: integerFlag(1, SCENARIO_LIMITS.batchSize)(value) })],
  ["priority", (value) => ({ priority: integerFlag(0)(value) })],
  ["shape", (value) => ({ shape: shapeFlag(value) })],
]);

/** `--client MODEL:concurrency=4,batch=2,p99=150`, repeated. */
export function clientFlag(text: string, earlier: SideBySideClient[] = []): SideBySideClient[] {
  const form = "detector:concurrency=4, detector:rate=50,distribution=poisson or detector:cameras=8,fps=10,p99=150";
  const [model, settings] = nameAndValue(text, text.lastIndexOf(":"), form);
  const client: SideBySideClient = { model };
  const given = new Set<string>();
  for (const part of settings.split(",")) {
    const [, key = "", value = ""] = /^\s*(\w*)\s*=?\s*(.*)$/.exec(part) ?? [];
    const parse = CLIENT_KEYS.get(key);
    if (given.has(key)) throw new InvalidArgumentError(`Give ${key} once.`);
    given.add(key);
    if (parse) Object.assign(client, parse(value));
    else if (SLO_FIELDS.has(key)) client.slo = sloFlag(part, client.slo);
    else
      throw new InvalidArgumentError(
        `"${key}" is not a key. ${suggestName(key, [...CLIENT_KEYS.keys(), ...SLO_FIELDS.keys()])}`,
      );
  }
  if (["concurrency", "rate", "cameras"].filter((key) => given.has(key)).length !== 1)
    throw new InvalidArgumentError(`Give it one load, as in ${form}.`);
  return [...earlier, client];
}

/** `-i`, in any case, as perf_analyzer takes it. */
export function protocolFlag(text: string): Protocol {
  return oneOf(...PROTOCOLS)(text.toLowerCase());
}
