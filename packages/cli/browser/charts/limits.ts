/** How much of each shared resource is in use. */
import { formatNumber, formatPercent } from "@tritonsim/core";
import { describeLimit } from "@tritonsim/simulator";
import { card, note } from "../page/dom.ts";
import type { Outcome } from "../whatif/answer.ts";
import { type Bar, bars } from "./bars.ts";
import { loadClass } from "./graph.ts";

function gauge(label: string, share: number | undefined, amount?: string): Bar[] {
  if (!share) return [];
  const value = amount ? `${amount}, ${formatPercent(share)}` : formatPercent(share);
  return [{ label, value, parts: [{ size: Math.min(1, share), className: loadClass(share) }] }];
}

/** GPUs, cores, the link and memory, and the limit that comes after the bottleneck. */
export function limitsCard({ point: { usage, limits }, memory }: Outcome): HTMLElement | undefined {
  const rows = [
    ...usage.gpus.flatMap((share, gpu) => gauge(`GPU ${gpu}`, share)),
    ...gauge("Host cores", usage.cpu, `${formatNumber(usage.cores)} cores`),
    ...gauge("Link", usage.link, `${formatNumber(usage.linkGbps)} Gbit/s`),
    ...Object.entries(usage.resources ?? {}).flatMap(([name, share]) => gauge(name, share)),
    ...memory.flatMap(({ gpu, usedMb, limitMb }) =>
      gauge(`GPU ${gpu} memory`, limitMb && usedMb / limitMb, `${formatNumber(usedMb)} MB`),
    ),
  ];
  const [, next] = limits;
  if (rows.length === 0 && !next) return undefined;
  const after = next && note(`Next limit: ${describeLimit(next)}, at ${formatNumber(next.ceiling)} items/s.`);
  return card("Shared resources", bars(rows, 1), after);
}
