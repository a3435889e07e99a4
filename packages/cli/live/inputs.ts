/** From flags and the files that they name to what `measure` and `verify` take. */
import { InputError, parseShape } from "@tritonsim/core";
import { readBytes } from "@tritonsim/core/files";
import { type ClientOptions, type MeasureOptions, readPictures } from "@tritonsim/triton";
import type { ScenarioFlags } from "../scenario/mod.ts";
import { type Inputs, type PartialInputs, readPartialInputs, withRepository } from "../scenario/mod.ts";
import type { LiveFlags } from "./options.ts";

/** A prediction's inputs, of which a running server can supply the repository. */
export type LiveInputs = PartialInputs & Partial<Pick<Inputs, "repository">>;

export function readLiveInputs(paths: string[], flags: ScenarioFlags): LiveInputs {
  if (flags.sharedMemory === "cuda")
    throw new InputError("Cannot use CUDA shared memory", "Use system, or perf_analyzer");
  const inputs = readPartialInputs(paths, flags);
  return inputs.repositoryPaths.length > 0 ? withRepository(inputs, flags) : inputs;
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
