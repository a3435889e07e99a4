/** Where a request's time goes. */
import { formatNumber, lookUp } from "@tritonsim/core";
import type { Point } from "@tritonsim/simulator";
import { card, legend, note } from "../dom.ts";
import type { Flow } from "../whatif/mod.ts";
import { type Bar, bars } from "./bars.ts";

const PARTS = {
  queue: "Queue",
  copy: "Moving data",
  work: "Work",
  "gpu-wait": "Waiting for the GPU",
  "call-wait": "Waiting for BLS calls",
};

function bar(label: string, times: Partial<Record<keyof typeof PARTS, number>>): Bar & { totalMs: number } {
  const parts = Object.entries(PARTS).map(([className, name]) => {
    const size = lookUp(times, className) ?? 0;
    return { size, className, title: `${name}: ${formatNumber(size)} ms` };
  });
  const totalMs = parts.reduce((sum, { size }) => sum + size, 0);
  return { label, value: `${formatNumber(totalMs)} ms`, parts, totalMs };
}

/** The mean time of one visit to each model, and of what lies outside the server. */
export function breakdownCard({ order, edges }: Flow, point: Point): HTMLElement {
  const stages = order.flatMap((name) => {
    const model = lookUp(point.models, name);
    if (!model) return [];
    const { queueMs, inputMs, inferMs, outputMs, gpuWaitMs, callWaitMs, requestsPerEntry: visits } = model;
    const remarks = [
      edges.some(({ to, isCall }) => isCall && to === name) && "within its caller's wait",
      !point.overloaded && Math.abs(visits - 1) > 0.05 && `${formatNumber(visits)} visits a request`,
    ].filter(Boolean);
    return bar(remarks.length > 0 ? `${name} (${remarks.join(", ")})` : name, {
      queue: point.overloaded ? 0 : queueMs,
      copy: inputMs + outputMs,
      work: Math.max(0, inferMs - gpuWaitMs - callWaitMs),
      "gpu-wait": gpuWaitMs,
      "call-wait": callWaitMs,
    });
  });
  const outside = [bar("Client", { work: point.clientMs }), bar("Transport", { copy: point.transportMs })];
  const rows = [...outside.filter(({ totalMs }) => totalMs > 0 && !point.overloaded), ...stages];
  const isUsed = (className: string) =>
    rows.some(({ parts }) => parts.some((part) => part.className === className && part.size > 0));
  return card(
    "Where the time goes",
    bars(rows, Math.max(...rows.map(({ totalMs }) => totalMs))),
    legend(Object.entries(PARTS).flatMap(([className, name]) => (isUsed(className) ? [[name, className]] : []))),
    note(
      point.overloaded
        ? "Queue times are left out: they only grow."
        : "Mean time of one visit. Steps that run side by side overlap.",
    ),
  );
}
