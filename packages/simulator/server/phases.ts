/** How a model's three phases divide between the host and a GPU. */
import { curveFunction, type Host, type Model, type ModelCost, sumOf, tensorBytes } from "@tritonsim/core";
import { type Phases, PhaseWork } from "./costs.ts";

/** The cores that an execution keeps busy, unless its cost says. */
export const DEFAULT_CORES = 1;

/**
 * A copy is the host's work, staging the tensors in pinned memory, plus a transfer at the link's bandwidth. From pageable
 * memory the driver stages and transfers piece by piece, which holds the copy engine throughout.
 */
function transfer(bytes: number, isPinned: boolean, { copyGBps }: Host): (ms: number, n: number) => number {
  if (!isPinned) return (ms) => ms;
  const itemMs = copyGBps === undefined ? 0 : bytes / (1e6 * copyGBps);
  return (ms, n) => Math.min(ms, itemMs * n);
}

/** The phases of an instance. A copy runs on one thread, however many the model computes on. */
export function phasesOf({ backend, config }: Model, cost: ModelCost, host: Host, onGpu: boolean): Phases {
  const { cores = DEFAULT_CORES } = cost;
  const { input, infer, output } = onGpu ? cost : (cost.onCpu ?? cost);
  const share = curveFunction(cost.deviceShare ?? (backend === "python" ? 0 : 1));
  // The Python backend's copies go to shared memory. Its model's own transfers are part of infer.
  const copies = onGpu && backend !== "python";
  const { input_pinned_memory: pinsInput, output_pinned_memory: pinsOutput } = config.optimization ?? {};
  const inputBytes = cost.inputBytes ?? sumOf(config.input, (tensor) => tensorBytes(tensor) ?? 0);
  const outputBytes = cost.outputBytes ?? sumOf(config.output, (tensor) => tensorBytes(tensor) ?? 0);
  const copyCores = Math.min(1, cores);
  return {
    input: new PhaseWork(input, copyCores, copies ? transfer(inputBytes, pinsInput?.enable ?? true, host) : undefined),
    infer: new PhaseWork(infer, cores, onGpu ? (ms, n) => ms * Math.min(1, share(n)) : undefined),
    output: new PhaseWork(
      output,
      copyCores,
      copies ? transfer(outputBytes, pinsOutput?.enable ?? true, host) : undefined,
    ),
  };
}
