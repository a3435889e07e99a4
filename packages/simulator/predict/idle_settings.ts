import type { Scenario } from "@tritonsim/core";
import type { Deployment, ModelSpec } from "../deployment/mod.ts";
import type { GpuMemory } from "./prediction.ts";

type Setting = [name: string, isGiven: unknown, acts: unknown, needs: string];

function warnings(settings: Setting[]): string[] {
  return settings.flatMap(([name, isGiven, acts, needs]) =>
    isGiven && !acts ? `${name} has no effect here: it needs ${needs}` : [],
  );
}

/** A warning for each setting of a load that belongs to another kind of load. */
export function idleLoadSettings(scenario: Scenario): string[] {
  const { requestRate, cameras } = scenario;
  return warnings([
    ["`distribution`", scenario.distribution, requestRate, "`requestRate`"],
    ["`burstSize`", scenario.burstSize, scenario.distribution === "bursty", "`distribution` bursty"],
    ["`cameraTiming`", scenario.cameraTiming, cameras, "`cameras`"],
    ["`lateFrames`", scenario.lateFrames, cameras, "`cameras`"],
    ["`framesInFlight`", scenario.framesInFlight, scenario.lateFrames === "drop", "`lateFrames` drop"],
  ]);
}

/** A warning for each setting of a scenario that changes nothing, since its user expects that it does. */
export function idleSettings(
  { models, entries, host, overheads }: Deployment,
  scenario: Scenario,
  memory: GpuMemory[],
) {
  const { requestRate, arrivals } = scenario;
  const any = (has: (spec: ModelSpec) => unknown) => models.some(has);
  const hasSequences = any(({ sequences }) => sequences) && !arrivals;
  const sequences = "a sequence batcher and a load other than `arrivals`";
  const hasTransport = host.linkGbps !== undefined || overheads.megabyteMs > 0;
  const usesCores = any(({ cores, instances }) => cores > 0 && instances.length > 0) || overheads.cores > 0;
  const settings: Setting[] = [
    ["`sequenceLength`", scenario.sequenceLength, hasSequences, sequences],
    ["`sequenceLengthVariation`", scenario.sequenceLengthVariation, hasSequences, sequences],
    ["`sequences`", scenario.sequences, hasSequences && requestRate, "a sequence batcher and a request rate"],
    ["`requests`", scenario.requests, !arrivals, "a load other than `arrivals`"],
    ['"mix"', scenario.mix, !arrivals, "a load other than `arrivals`"],
    [
      "`cacheHitRate`",
      scenario.cacheHitRate,
      any(({ model }) => model.config.response_cache?.enable),
      "a model with response_cache { enable: true }",
    ],
    [
      "`host.cores`",
      scenario.host?.cores,
      usesCores || host.clientOnHost,
      "costs from a `profile`, since a `costs` uses no core",
    ],
    ["`host.gpuMemoryMb`", scenario.host?.gpuMemoryMb, memory.length > 0, "instanceMemoryMb in the profile"],
    ["`sharedMemory`", scenario.sharedMemory, hasTransport, "`host.linkGbps`, or megabyteMs in the profile"],
    [
      "A request's priority",
      entries.some(({ priority }) => priority > 0),
      any(({ batcher }) => batcher?.levels),
      "priority_levels in a dynamic batcher",
    ],
    [
      "A request's timeout",
      entries.some(({ timeoutMs }) => timeoutMs > 0),
      any(
        ({ batcher }) =>
          batcher &&
          [batcher.defaultPolicy, ...batcher.policies.values()].some((own) => own.allowsOverride && own.timeoutMs > 0),
      ),
      "a queue policy with allow_timeout_override and a default timeout",
    ],
  ];
  return [...idleLoadSettings(scenario), ...warnings(settings)];
}
