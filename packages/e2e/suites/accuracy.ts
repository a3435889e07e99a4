/** What the `predictions` suite concludes from its levels, and the table that shows where a miss comes from. */
import {
  describeLoad,
  formatNumber,
  formatPercent,
  type HostMeasurement,
  type MeasuredPoint,
  median,
} from "@tritonsim/core";
import type { Verification, VerifiedPoint } from "../mod.ts";

/** One layout: its calibration config as it was measured first and last, and the configs that were predicted between. */
export interface Trial {
  before: MeasuredPoint[];
  after: Verification;
  verifications: Verification[];
}

const errorOf = ({ throughput }: VerifiedPoint) => throughput.predicted / throughput.measured - 1;
const pointsOf = ({ verifications }: Trial) => verifications.flatMap(({ points }) => points);
const driftsOf = ({ before, after }: Trial) =>
  after.points.map(({ throughput }, index) => throughput.measured / (before[index]?.throughput ?? Number.NaN) - 1);
const middle = (values: (number | undefined)[]) => median(values) ?? Number.NaN;

/** The part of an error that is left once the host's noise, or else the drift of a repeated measurement, is allowed for. */
function unexplained(point: VerifiedPoint, drift: number): number {
  const error = errorOf(point);
  const factor = Math.max(1 + drift, (error > 0 ? point.noise?.slower : point.noise?.faster)?.factor ?? 1);
  return Math.max(0, error > 0 ? (1 + error) / factor - 1 : 1 - (1 + error) * factor);
}

/** Whether the median error in throughput is under a limit, or is over it only by what the measured noise allows. */
export function accuracyOf(
  trials: Trial[],
  limit: number,
): { outcome: "holds" | "inconclusive" | "misses"; text: string } {
  const points = trials.flatMap(pointsOf);
  const sizes = points.map((point) => Math.abs(errorOf(point)));
  const left = trials.flatMap((trial) => {
    const drift = middle(driftsOf(trial).map(Math.abs));
    return pointsOf(trial).map((point) => unexplained(point, drift));
  });
  const drifts = trials.flatMap(driftsOf);
  const share = (value: number) => formatPercent(value, 1);
  const text = [
    `Median FPS error over ${points.length} points: ${share(middle(sizes))}; with its sign: ${share(middle(points.map(errorOf)))};`,
    `worst: ${share(Math.max(...sizes))}; beyond the noise: ${share(middle(left))}.`,
    `Noise: the calibration config, measured again, differed by ${share(middle(drifts.map(Math.abs)))};`,
    `with its sign: ${share(middle(drifts))}.`,
    `Other processes and the hypervisor can have cost ${share(middle(points.map(({ host }) => host?.lostShare)))}`,
  ].join(" ");
  return { outcome: middle(sizes) < limit ? "holds" : middle(left) < limit ? "inconclusive" : "misses", text };
}

const number = (value: number | undefined) => formatNumber(value ?? Number.NaN);

function levelCells(
  name: string,
  load: string,
  predicted: number | undefined,
  measured: number,
  host?: HostMeasurement,
) {
  const cpuMs = [host?.serverCores, host?.generatorCores].map((cores) => cores && (1000 * cores) / measured);
  return [
    name,
    load,
    ...[predicted, measured, ...cpuMs, host?.outsideCores, host?.stolenCores, host?.probeMs].map(number),
  ];
}

function rowsOf({ name, points }: Verification): string[][] {
  return points.flatMap(({ load, throughput: { predicted, measured }, host, models = [] }) =>
    models.map((one, index) => [
      ...levelCells(name, load, predicted, measured, host).map((cell) => (index === 0 ? cell : "")),
      one.model,
      ...(["meanBatchSize", "queueMs", "computeMs"] as const).map(
        (key) => `${number(one.predicted[key])} / ${number(one.measured[key])}`,
      ),
    ]),
  );
}

/** A Markdown table of every level in the order of measuring: its host, and its models' times as predicted and as measured. */
export function formatDetails(trials: Trial[]): string {
  const header =
    "scenario,load,predicted/s,measured/s,server ms/item,generator ms/item,outside cores,stolen cores,probe ms,model,batch,queue ms,compute ms".split(
      ",",
    );
  const rows = trials.flatMap(({ before, verifications, after }) => [
    ...before.map((point) => levelCells("calibration", describeLoad(point), undefined, point.throughput, point.host)),
    ...[...verifications, after].flatMap(rowsOf),
  ]);
  const lines = [header, header.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |\n`);
  return `The times by item are CPU time. A model's figures are predicted / measured.\n\n${lines.join("")}`;
}
