/** From flags and the files that they name to what `measure` and `verify` take. */
import { InputError, parseShape } from "@tritonsim/core";
import { readBytes, readProfile, readScenario } from "@tritonsim/core/files";
import { type ClientOptions, type MeasureOptions, readPictures } from "@tritonsim/e2e";
import { type Inputs, readInputs, scenarioFrom } from "../scenario/inputs.ts";
import type { ScenarioFlags } from "../scenario/options.ts";
import type { LiveFlags } from "./options.ts";

/** A prediction's inputs, of which a running server can supply the repository. */
export type LiveInputs = Omit<Inputs, "repository" | "unchanged"> & Partial<Pick<Inputs, "repository">>;

export function readLiveInputs(paths: string[], flags: ScenarioFlags): LiveInputs {
  if (flags.sharedMemory === "cuda")
    throw new InputError("Cannot use CUDA shared memory", "Use system, or perf_analyzer");
  if (paths.length > 0) return readInputs(paths, flags);
  const file = flags.scenario === undefined ? undefined : readScenario(flags.scenario);
  if (file?.repository !== undefined) return readInputs(paths, flags);
  const profilePath = flags.profile ?? file?.profile;
  return {
    repositoryPaths: [],
    settings: [...(file?.set ?? []), ...(flags.set ?? [])],
    profile: profilePath === undefined ? { version: 1 } : readProfile(profilePath),
    profilePath,
    scenario: scenarioFrom(flags, file),
    name: file?.name,
  };
}

export function clientOptions(flags: LiveFlags): ClientOptions {
  const files = [flags.sslGrpcRootCertificationsFile, flags.sslGrpcPrivateKeyFile, flags.sslGrpcCertificateChainFile];
  const [rootCertificates, privateKey, certificateChain] = files.map((file) =>
    file ? readBytes(file, 2 ** 24) : undefined,
  );
  return {
    tls: flags.sslGrpcUseSsl || files.some(Boolean) ? { rootCertificates, privateKey, certificateChain } : undefined,
    headers: flags.header,
    timeoutMs: flags.timeout && 1000 * flags.timeout,
  };
}

function namedShapes(texts: string[] = []): Map<string, number[]> | undefined {
  const named = texts.flatMap((text): [string, number[]][] => {
    const at = text.lastIndexOf(":");
    const shape = parseShape(text.slice(at + 1));
    return at > 0 && Array.isArray(shape) ? [[text.slice(0, at), shape]] : [];
  });
  return named.length > 0 ? new Map(named) : undefined;
}

export async function measureOptions(
  flags: LiveFlags,
): Promise<Omit<MeasureOptions, "onLevel"> & Pick<LiveFlags, "percentile">> {
  return {
    pictures: flags.images && (await readPictures(flags.images)),
    fill: flags.inputData,
    values: new Map(flags.inputValue),
    shapes: namedShapes(flags.shapes),
    outputSharedMemoryBytes: flags.outputSharedMemorySize,
    streaming: flags.streaming,
    clients: flags.clients,
    twoCall: flags.twoCall && { ...flags.twoCall, threshold: flags.threshold },
    callees: flags.blsComposingModels,
    windowMs: flags.measurementInterval,
    warmupMs: flags.warmup,
    maxWindows: flags.maxTrials,
    stability: flags.stabilityPercentage,
    percentile: flags.percentile,
  };
}
