/** Clients that `measure` ran side by side are saved as one run, and analysed as a run for each. */
import { definedFields } from "../collections.ts";
import type { SideBySideClient } from "../scenario/mod.ts";
import type { Run } from "./run.ts";

function modelsOf({ model, mix = [{}] }: SideBySideClient): string[] {
  return mix.flatMap((kind) => kind.model ?? model ?? []);
}

/** A run for each client of a run, which names the others; or the run itself, if it lists no clients. */
export function runsOfClients(run: Run): Run[] {
  const clients = run.points.flatMap((point) => point.clients ?? []);
  if (clients.length === 0) return [run];
  return clients.map(({ model, settings, ...point }, index) =>
    definedFields({
      ...run,
      name: `${run.name} (client ${index + 1}, ${model})`,
      settings,
      points: [point],
      // The server's own totals are those of all the clients.
      totals: new Map([...(point.entry ? [[model, point.entry] as const] : []), ...point.models]),
      totalSeconds: undefined,
      sharedWith: point.beside && [...new Set(point.beside.flatMap(modelsOf))],
      warnings: index === 0 ? run.warnings : [],
    }),
  );
}
