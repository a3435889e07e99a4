/** Puts together trtexec's timings of one engine. */
import { formatNumber } from "../format.ts";
import type { EngineTiming } from "./reading.ts";
import type { Run } from "./run.ts";

type Engine = NonNullable<Run["engine"]>;

function sizesOf({ batches }: Engine): number[] {
  return batches.map(({ batchSize }) => batchSize);
}

/**
 * Timings at different batch sizes make one curve. Static engines are a file for each size, so those of one folder are
 * taken for one network. A timing of several streams gives way to one of a single stream.
 */
export function mergeEngines(timings: EngineTiming[], oneFolder: boolean): Run[] {
  const merged: (Run & { engine: Engine })[] = [];
  for (const { run, shared } of timings.toSorted((a, b) => Number(a.shared) - Number(b.shared))) {
    const { engine, name } = run;
    if (!engine) continue;
    const kin = merged.filter(
      ({ engine: other }) => oneFolder || (engine.network !== undefined && other.network === engine.network),
    );
    const [batch] = engine.batches;
    const known = kin.find((other) => !sizesOf(other.engine).includes(batch?.batchSize ?? 0));
    const alone = kin.find((other) => other !== known && other.engine.network === engine.network);
    if (shared && alone && batch) {
      const throughput = formatNumber((1000 * batch.batchSize) / batch.inferMs);
      alone.warnings.push(
        `${name}: its ${throughput}/s on several streams are left out, for another timing of that batch`,
      );
    } else if (known) {
      known.engine.batches = [...known.engine.batches, ...engine.batches].sort((a, b) => a.batchSize - b.batchSize);
      known.warnings.push(...run.warnings);
      if (known.engine.network === engine.network) continue;
      known.warnings.push(
        `${name}: it is taken for the network of ${known.name} at another batch size, since they share a folder`,
      );
    } else merged.push({ ...run, engine });
  }
  return merged;
}
