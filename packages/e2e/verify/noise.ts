/** How much slower or faster than its profile the host alone may have made a server. */
import { type CalibrationRun, describeNoise, formatPercent, type MeasuredPoint } from "@tritonsim/core";
import type { Point } from "@tritonsim/simulator";

/** A change of speed that is no fault of the server's. */
export interface NoiseEffect {
  /** The most by which it can have multiplied the server's times, or divided them: 1 or more. */
  factor: number;
  /** What was measured, as clauses. */
  causes: string[];
}

/** What is known of the host's noise during a level, beside that during calibration. */
export interface HostNoise {
  slower: NoiseEffect;
  faster: NoiseEffect;
}

/** A cause that changes times by less than this share is counted, but not named. */
const NOTABLE = 0.02;

/**
 * The probe has noise of its own, and runs on another core than the models. On a shared virtual machine, the CPU time
 * of OpenCV and Python work followed about half of its changes.
 */
const FOLLOWS_PROBE = 0.5;

type Cause = [factor: number, text: string];

function effectOf(causes: Cause[]): NoiseEffect {
  return {
    factor: causes.reduce((product, [factor]) => product * Math.max(1, factor), 1),
    causes: causes.flatMap(([factor, text]) => (factor > 1 + NOTABLE ? text : [])),
  };
}

/** From afar, there is only the host's gauge, which holds the server's own use too. */
function fromGauge({ cpuUtilization: busy }: MeasuredPoint, { usage: { cpu, cores } }: Point): Cause | undefined {
  if (busy === undefined || !cpu) return undefined;
  // A thread waits when every core is taken, and then for other processes in proportion to their use.
  const lost = Math.min(0.95, busy ** (cores / cpu), Math.max(0, 1 - cpu / busy));
  const gauge = `the host's CPU was ${formatPercent(busy)} busy where the server should take ${formatPercent(cpu)}`;
  return [1 / (1 - lost), `${gauge}, which can cost it ${formatPercent(lost)} of its speed`];
}

/** The noise of a level, if anything tells of it. `runs` are those in which its models were calibrated. */
export function hostNoise(measured: MeasuredPoint, predicted: Point, runs: CalibrationRun[]): HostNoise | undefined {
  const { host } = measured;
  const now: Cause | undefined = host
    ? [1 / (1 - host.lostShare), describeNoise(host)]
    : fromGauge(measured, predicted);
  const lostThen = Math.max(0, ...runs.map(({ lostShare = 0 }) => lostShare));
  if (!now && lostThen === 0) return undefined;
  const then: Cause = [
    1 / (1 - Math.min(0.95, lostThen)),
    `a busy host may have cost the calibration runs ${formatPercent(lostThen)} of their speed`,
  ];

  // The cores' speed matters as far as the server and the generator keep one busy.
  const onCpu = Math.min(1, (host?.serverCores ?? 0) + (host?.generatorCores ?? 0));
  const ratios = runs.flatMap(({ probeMs }) => (probeMs && host?.probeMs ? host.probeMs / probeMs : []));
  const drift = (ratio: number, word: string): Cause => [
    ratio ** (FOLLOWS_PROBE * onCpu),
    `a fixed piece of work took ${formatPercent(Math.abs((word === "longer" ? ratio : 1 / ratio) - 1))} ${word} on this host than at calibration`,
  ];
  return {
    slower: effectOf([...(now ? [now] : []), drift(Math.max(1, ...ratios), "longer")]),
    faster: effectOf([then, drift(1 / Math.min(1, ...ratios), "less time")]),
  };
}

/**
 * What becomes of a predicted throughput and latency when the server's times are multiplied by `factor`. An open loop
 * that takes the share `load` of the server's capacity keeps its throughput until that is used up, while its latency grows
 * as a queue's does. A closed loop has no `load`.
 */
export function scaledBy(factor: number, load: number | undefined): { throughput: number; latency: number } {
  if (load === undefined || load >= 1) return { throughput: 1 / factor, latency: factor };
  const room = 1 - load * factor;
  return room > 0
    ? { throughput: 1, latency: (factor * (1 - load)) / room }
    : { throughput: 1 / (load * factor), latency: Number.POSITIVE_INFINITY };
}
