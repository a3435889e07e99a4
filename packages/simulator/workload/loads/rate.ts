import { LOAD_DEFAULTS, type Load } from "@tritonsim/core";
import { Timer } from "../../engine/mod.ts";
import { type Client, Sender } from "../client.ts";
import type { LoadKind, Stop } from "./load.ts";

/** A true open loop: requests leave on time, however many are unanswered. */
function start(client: Client, load: Load, requestRate: number, together: number): Stop {
  const { engine } = client;
  const { distribution = "constant", sequences = LOAD_DEFAULTS.sequences } = load;
  const random = client.stream("arrivals");
  const gapMs = (1000 * together) / requestRate;
  const senders = Array.from({ length: sequences }, () => new Sender());
  const isRandom = distribution !== "constant";
  let turn = 0;
  const timer: Timer = new Timer(() => {
    engine.after(timer, isRandom ? gapMs * random.exponential() : gapMs);
    for (let left = together; left > 0; left--) {
      const sender = senders[turn];
      turn = turn + 1 < sequences ? turn + 1 : 0;
      if (sender !== undefined) client.send(sender);
    }
  });
  engine.after(timer, 0);
  return () => engine.cancel(timer);
}

export const atRate: LoadKind = (level, { load }) => {
  if (level.kind !== "rate") return undefined;
  const { requestRate } = level;
  const pattern = load.distribution === "bursty" ? (load.burstSize ?? LOAD_DEFAULTS.burstSize) : 1;
  return { requestRate, pattern, start: (client) => start(client, load, requestRate, pattern) };
};
