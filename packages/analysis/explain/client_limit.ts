/** Verdicts in which the server is not what was measured. */
import { formatPercent } from "@tritonsim/core";
import type { Situation } from "./situation.ts";
import { measuredCeiling, sweepEvidence, type Verdict } from "./verdict.ts";
import { amount, counted, ms, perSecond } from "./words.ts";

/** perf_analyzer's `--max-threads` when it sends at a rate. */
const DEFAULT_SENDERS = 4;

/** The number of blocking sender threads, if they were all waiting for replies and so could not keep to the rate. */
export function blockedSenders({ run, point, batchSize, latencyMs }: Situation): number | undefined {
  if (point.requestRate === undefined || run.settings.async || latencyMs === undefined) return undefined;
  const senders = run.settings.maxThreads ?? DEFAULT_SENDERS;
  const inFlight = ((point.throughput / batchSize) * latencyMs) / 1000;
  const behind = point.throughput < 0.97 * batchSize * point.requestRate || (point.lateShare ?? 0) > 0.5;
  return behind && inFlight > 0.8 * senders && inFlight < 1.1 * senders ? senders : undefined;
}

/** The load generator fell behind its own schedule. */
export function senderLimit(situation: Situation): Verdict | undefined {
  const { point, batchSize, latencyMs = 0 } = situation;
  const senders = blockedSenders(situation);
  const late = point.lateShare ? [`${formatPercent(point.lateShare)} of the requests were sent late.`] : [];
  if (senders !== undefined) {
    const ceiling = (1000 * senders * batchSize) / latencyMs;
    const items = batchSize > 1 ? ` x ${batchSize} items` : "";
    return {
      limit: { kind: "client", ceiling },
      summary: `This run measured ${counted(senders, "blocking sender thread")}, not the server.`,
      arithmetic: [
        `Each thread waits for its reply: ${senders}${items} / ${ms(latencyMs)} = ${perSecond(ceiling)}.`,
        `That is why ${amount(point.throughput)} of the ${amount(batchSize * (point.requestRate ?? 0))}/s asked for arrived.`,
        ...late,
      ],
    };
  }
  if (!point.clientLimited && !(situation.overloaded && (point.lateShare ?? 0) > 0.5)) return undefined;
  return {
    limit: { kind: "client", ceiling: point.throughput },
    summary: `The load generator could not keep up: it reached ${perSecond(point.throughput)}.`,
    arithmetic: late.length > 0 ? late : ["The tool that measured says that it was itself the limit."],
  };
}

/** Requests pile up between the client and the server's core. */
export function linkLimit(situation: Situation): Verdict | undefined {
  const { point, batchSize, latencyMs = 0, outsideMs = 0, gbps = 0, options, flat, overloaded, lighter } = situation;
  // Ethernet carries about 94% of its nominal rate as payload.
  const speeds = options.linkGbps === undefined ? [0.1, 1, 2.5, 10] : [options.linkGbps];
  const speed = speeds.find((nominal) => gbps > 0.82 * nominal && gbps <= nominal);
  const onTheWay = ((point.throughput / batchSize) * outsideMs) / 1000;
  const crowded = flat || overloaded || (!lighter && onTheWay >= 2);
  if (outsideMs < 0.5 * latencyMs || !(crowded || speed) || outsideMs === 0) return undefined;
  const ceiling = measuredCeiling(situation);
  const traffic = `The tensors come to ${amount(gbps)} Gbit/s${speed ? `, which fills a link of ${speed} Gbit/s` : ""}.`;
  return {
    limit: { kind: "link", ceiling },
    summary: `Getting requests to and from the server caps throughput at about ${perSecond(ceiling)}.`,
    arithmetic: [
      `${ms(outsideMs)} of the ${ms(latencyMs)} pass outside the server's core: in the network, the front end or the client.`,
      ...(gbps >= 0.01 ? [traffic] : []),
      ...sweepEvidence(situation),
    ],
    doubt: speed ? undefined : "transport",
  };
}

/** Nothing is full: the server delivers what it is asked for. */
export function loadLimit({ point, batchSize, latencyMs, stages, lighter }: Situation): Verdict | undefined {
  const { concurrency, throughput } = point;
  if (stages.length === 0 && !lighter && concurrency !== 1 && point.requestRate === undefined) return undefined;
  const limit = { kind: "client", ceiling: throughput } as const;
  if (concurrency === undefined) {
    const summary = `The load sets the pace: the server keeps up with the ${perSecond(throughput)} that it is sent.`;
    return { limit, summary, arithmetic: stages.length > 0 ? ["No stage is busy 85% of the time with a queue."] : [] };
  }
  const items = batchSize > 1 ? ` x ${batchSize} items` : "";
  const law = (time: number) =>
    `${concurrency} in flight${items} / ${ms(time)} each = ${perSecond((1000 * concurrency * batchSize) / time)}.`;
  const rising = (from: number) => `Throughput was still rising, from ${perSecond(from)} at the level before.`;
  return {
    limit,
    summary: `With ${counted(concurrency, "request")} in flight, the client caps throughput at ${perSecond(throughput)}.`,
    arithmetic: [...(latencyMs ? [law(latencyMs)] : []), ...(lighter ? [rising(lighter.throughput)] : [])],
  };
}
