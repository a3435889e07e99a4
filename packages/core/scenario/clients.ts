import { definedFields } from "../collections.ts";
import { InputError } from "../errors.ts";
import type { ClientLoad, Scenario } from "./scenario.ts";

/** A scenario's loads, one for each client. Its own load fields are short for a list of one. */
export function clientsOf(scenario: Scenario): ClientLoad[] {
  const { clients, ...shared } = scenario;
  if (!clients) return [scenario];
  const own = (["concurrency", "requestRate", "cameras", "arrivals"] as const).find(
    (key) => scenario[key] !== undefined,
  );
  if (own) throw new InputError(`Cannot use \`clients\` and \`${own}\` at once`, "Give each client its own load");
  return clients.map((client) => ({
    ...shared,
    fps: client.cameras && shared.fps,
    ...definedFields(client),
    slo: (shared.slo ?? client.slo) && { ...shared.slo, ...client.slo },
  }));
}
