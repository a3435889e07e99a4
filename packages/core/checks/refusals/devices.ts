/** Instance groups and their resources: `ValidateInstanceGroup` and the rate limiter's `ResourceManager`. */

import { quoted } from "../../format.ts";
import { MAX_GPUS } from "../../profile/mod.ts";
import type { Model, Repository } from "../../repository/mod.ts";
import { isAtLeast, missingGpu, multiDevice, type PlacedGroup, placeGroups } from "../../repository/mod.ts";
import { parseResourcePool } from "../../scenario/mod.ts";
import { type Finding, finder } from "../finding.ts";
import { type CheckOptions, gpuCountFor } from "../options.ts";

const invalid = finder("error", "tensor-or-device-invalid");
const doubtful = finder("warning", "tensor-or-device-invalid");

function* checkGroup({ backend, config }: Model, placed: PlacedGroup, gpuCount: number): Generator<Finding> {
  const { group, index, kind } = placed;
  const at = ["instance_group", index];
  const missing = missingGpu(placed, gpuCount);
  if (group.gpus.length > 0 && (group.kind === "KIND_CPU" || group.kind === "KIND_MODEL")) {
    yield invalid([...at, "gpus"], `A ${group.kind} group cannot list gpus`, "Remove gpus, or use KIND_GPU");
  } else if (missing) {
    yield invalid([...at, group.gpus.length > 0 ? "gpus" : "kind"], missing.message, missing.fix);
  } else if (backend === "tensorrt" && kind !== "KIND_GPU" && !(kind === "KIND_MODEL" && multiDevice(config))) {
    yield invalid(
      [...at, "kind"],
      `TensorRT runs only on a GPU, and this group is ${kind}`,
      "Use KIND_GPU, on a host that has one",
    );
  }
  const illegal = group.profile.find((profile) => !(Number.parseInt(profile, 10) >= 0));
  if (group.profile.length > 0 && config.platform !== "tensorrt_plan" && backend !== "") {
    yield invalid([...at, "profile"], "Only TensorRT models may set profile", "Remove it");
  } else if (illegal !== undefined) {
    yield invalid(
      [...at, "profile"],
      `Cannot use the optimization profile ${quoted(illegal)}`,
      'Give its index in quotes, as in "0"',
    );
  }
}

function* checkResources(
  { group, index, gpus }: PlacedGroup,
  repository: Repository,
  options: CheckOptions,
): Generator<Finding> {
  if (group.passive) return;
  // The rate limiter reads none of this until the server turns it on.
  const report = options.rateLimit ? invalid : doubtful;
  const condition = options.rateLimit ? "" : ", which fails under --rate-limit=execution_count";
  for (const [position, { name, global, count }] of (group.rate_limiter?.resources ?? []).entries()) {
    const at = ["instance_group", index, "rate_limiter", "resources", position];
    const rival =
      global &&
      [...repository.models.values()].find(({ config }) =>
        config.instance_group.some(
          ({ rate_limiter: limiter, passive }) =>
            !passive && limiter?.resources.some((other) => other.name === name && !other.global),
        ),
      );
    if (rival)
      yield report(
        at,
        `The resource ${quoted(name)} is global here and per device in ${quoted(rival.name)}${condition}`,
        "Set global the same way in both",
      );
    const pools =
      (options.rateLimit && options.rateLimitResources?.flatMap((text) => parseResourcePool(text) ?? [])) || [];
    const poolSize = (device: number) =>
      Math.max(
        0,
        ...pools.flatMap((pool) =>
          pool.name === name && (global || (pool.device ?? device) === device) ? pool.count : [],
        ),
      );
    const least = Math.min(...(gpus.length > 0 ? gpus : [0]).map(poolSize));
    if (pools.length > 0 && least < count) {
      yield invalid(
        at,
        `An instance needs ${count} of the resource ${quoted(name)}, and the server has ${least}`,
        `Pass --rate-limit-resource=${name}:${count} or more`,
      );
    }
  }
}

/** tensorrt_backend's `ParseMultiDeviceParameters`. Earlier releases pass over these parameters. */
function* checkMultiDevice({ config, source }: Model, options: CheckOptions): Generator<Finding> {
  const { gpus } = multiDevice(config) ?? {};
  const isRead = isAtLeast(source, "26.06");
  if (!gpus || isRead === false) return;
  const other = config.instance_group.findIndex(({ kind }) => kind !== "KIND_MODEL");
  const report = isRead || other < 0 ? invalid : doubtful;
  if (other >= 0) {
    yield report(
      ["instance_group", other, "kind"],
      "From Triton 26.06 on, enable_multi_device needs KIND_MODEL",
      "Use that kind",
    );
  }
  if (gpus.length < 2 || !gpus.every((gpu) => gpu >= 0 && gpu < (options.gpus ?? MAX_GPUS))) {
    const message = "multi_device_gpus must list two or more of the host's GPUs";
    yield report(["parameters", "multi_device_gpus"], message, 'Write them as in "0,1"');
  }
}

/** Checks a model's instance groups. */
export function* checkDevices(model: Model, repository: Repository, options: CheckOptions): Generator<Finding> {
  if (model.backend === "ensemble") return;
  if (model.config.instance_group.every(({ passive }) => passive)) {
    yield doubtful(
      ["instance_group"],
      "Every instance group is passive, so no request is ever answered",
      "Remove passive from one",
    );
  }
  const engineLimit = options.engineMaxBatch?.get(model.name) ?? Number.POSITIVE_INFINITY;
  if (model.config.max_batch_size > engineLimit) {
    const message = `max_batch_size is ${model.config.max_batch_size}, and the engine takes ${engineLimit}`;
    yield invalid(["max_batch_size"], message, `Lower it to ${engineLimit}, or build the engine for larger batches`);
  }
  yield* checkMultiDevice(model, options);
  const gpuCount = gpuCountFor([model], options);
  for (const placed of placeGroups(model, gpuCount)) {
    yield* checkGroup(model, placed, gpuCount);
    yield* checkResources(placed, repository, options);
  }
}
