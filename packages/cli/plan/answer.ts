/** What a reader of a plan needs first: what to deploy, the load that it carries, its margins, and its gravest caveat. */
import type { Candidate, OtherTerms, Plan } from "@tritonsim/analysis/plan";
import { counted, formatNumber, formatPercent } from "@tritonsim/core";
import { clientsAt, describeTraffic } from "@tritonsim/simulator";
import { inFlags } from "../option_names.ts";
import type { Findings } from "../report/mod.ts";
import { loadText } from "./tables.ts";

function section(heading: string, texts: string[]): Findings {
  return { heading, items: texts.map((text) => ({ text })) };
}

/** As in `with 10% more load and all work 18% slower`. It is empty without margins. */
function marginsText({ atMargins: { headroom, slowdown, point }, point: expected }: Candidate): string {
  // A closed loop gains only whole requests.
  const more = point.concurrency && expected.concurrency ? point.concurrency / expected.concurrency - 1 : headroom;
  const parts = [
    ...(more > 0 ? [`${formatPercent(more)} more load`] : []),
    ...(slowdown > 1 ? [`all work ${formatPercent(slowdown - 1)} slower (the slow end of the profile's range)`] : []),
  ];
  return parts.length > 0 ? ` with ${parts.join(" and ")}` : "";
}

/** The answer, in a sentence. */
export function headlineOf({ goal, met, figure, finalists: [best], fleet, moreGpus }: Plan): string {
  const { point, misses, load } = best;
  const gpus = (count: number) => counted(count, "GPU");
  if (moreGpus)
    return `Nothing meets this on ${gpus(point.usage.gpus.length)}. It takes ${gpus(moreGpus.point.usage.gpus.length)}.`;
  if (!met)
    return `Nothing meets this. In the nearest miss, at ${loadText(point)}${marginsText(best)}, ${misses.join(" and ")}.`;
  if (point.clients) return `Every client keeps its limits, at ${formatNumber(point.throughput)} items/s in all.`;
  const latency = `${figure} ${formatNumber(point.latencyMs[figure])} ms`;
  const [sizing] = fleet?.sizings ?? [];
  if (fleet && sizing?.hardware) {
    const { servers, gpus: count, cores, linkGbps } = sizing.hardware;
    const isOnGpus = count > 0;
    const down = fleet.spareGpus > 0 ? ` with ${counted(fleet.spareGpus, isOnGpus ? "GPU" : "server")} down` : "";
    const hardware = `${isOnGpus ? gpus(count) : counted(servers, "server")}, ${counted(cores, "core")} and ${formatNumber(linkGbps)} Gbit/s`;
    return `${hardware} serve the load${load.peakRows ? " at its peak" : ""}${down}: ${loadText(point)} on each server, at ${latency}.`;
  }
  if (goal === "latency") return `The lowest latency with ${loadText(point)} is ${latency}.`;
  if (goal === "cameras") return `One server takes ${loadText(point)}, at ${latency}.`;
  return `The most throughput is ${formatNumber(point.throughput)} items/s, with ${loadText(point)}, at ${latency}.`;
}

function changesOf({ changes, load }: Candidate): string[] {
  const flags = load.rateLimit ? ["Start the server with --rate-limit=execution_count"] : [];
  return [
    ...(changes.length > 0 ? changes : ["The configs as they are: no change that was tried does better"]),
    ...flags,
  ];
}

function deploySection({ met, finalists: [best], moreGpus }: Plan): Findings {
  if (!moreGpus) return section(met ? "Deploy" : "The nearest miss", changesOf(best));
  const count = moreGpus.point.usage.gpus.length;
  return section(`Deploy on ${count} GPUs (plan with --gpus ${count} for the diff)`, changesOf(moreGpus));
}

function marginSection({ met, figure, finalists: [best], terms }: Plan): Findings {
  const expected = clientsAt(best.point, {});
  const bounds = clientsAt(best.atMargins.point, {}).map(({ figures }, index) => {
    const own = expected[index];
    const bound = `at most ${formatNumber(figures.bound.latencyMs[figure])} ms`;
    return own && best.point.clients
      ? `${own.label}: ${figure} ${formatNumber(own.figures.latencyMs[figure])} ms, and then ${bound}`
      : `${figure} is then ${bound}`;
  });
  const traffic = describeTraffic(terms.assumed);
  const holds = `It holds${traffic && ` for ${traffic}`}${marginsText(best)}, with ${formatPercent(terms.confidence)} confidence`;
  return section("Margin", met ? [holds, ...bounds] : []);
}

/** What a plan's goal asks for, on other terms. It is absent where they change nothing. */
function worthText(plan: Plan, { kind, met, point, gpus }: OtherTerms): string | undefined {
  const {
    goal,
    figure,
    finalists: [best],
    fleet,
  } = plan;
  if (!point) return plan.met ? "the SLO is missed" : undefined;
  if (gpus) return gpus === fleet?.sizings[0]?.hardware?.gpus ? undefined : counted(gpus, "GPU");
  const latency = `${figure} ${formatNumber(point.latencyMs[figure])} ms`;
  if (met !== plan.met) return `the SLO is met, with ${loadText(point)} at ${latency}`;
  if (goal === "latency") return kind === "even" || kind === "synchronized" ? latency : undefined;
  if (loadText(point) === loadText(best.point)) return undefined;
  return point.concurrency === undefined
    ? loadText(point)
    : `${formatNumber(point.throughput)} items/s, with ${loadText(point)}`;
}

function otherwiseSection(plan: Plan): Findings {
  const lines = plan.terms.otherwise.flatMap((other) => {
    const worth = worthText(plan, other) ?? (plan.met && other.kind === "no-margins" ? "no better" : undefined);
    return worth === undefined ? [] : `${other.terms}: ${worth}`;
  });
  return section("The same configs on other terms", lines);
}

/** The parts of the answer that follow its headline. */
export function answerOf(plan: Plan): Findings[] {
  return [
    deploySection(plan),
    marginSection(plan),
    otherwiseSection(plan),
    section("Caveat", plan.caveats.slice(0, 1).map(inFlags)),
  ];
}
