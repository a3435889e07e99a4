import { Fifo, Timer } from "../../engine/mod.ts";
import { Activity } from "../../hardware/mod.ts";
import { type Client, Sender } from "../client.ts";
import type { LoadKind, Stop } from "./load.ts";

/**
 * Each worker sends its next request when it has its reply. Even with no pause between the two, the request comes after
 * everything else at that instant, since no real client is back before the instance has taken its next batch.
 */
function start(client: Client, concurrency: number): Stop {
  const {
    engine,
    ownCores,
    server: { context },
  } = client.workload;
  const ready = new Fifo<Activity>();
  // A refused worker waits for the next good reply. Otherwise it would be refused again without end.
  const refused = new Fifo<Activity>();
  let isStopped = false;
  const next: Timer = new Timer(() => {
    const sending = ready.shift();
    if (ready.length > 0) engine.last(next);
    sending?.timer.action();
  });
  const resume = (sending: Activity | undefined) => {
    if (sending === undefined) return;
    if (context.overheads.turnaroundMs > 0) sending.run(context.overheadMs(context.overheads.turnaroundMs), ownCores);
    else {
      ready.push(sending);
      if (!next.isSet) engine.last(next);
    }
  };
  for (let worker = 0; worker < concurrency; worker++) {
    const sending = new Activity(engine, context.machine.cores, () => isStopped || client.send(sender));
    const sender = new Sender((_, ok) => {
      if (ok) resume(sending);
      else refused.push(sending);
      if (ok || client.inFlight === 0) resume(refused.shift());
    });
    resume(sending);
  }
  return () => {
    isStopped = true;
  };
}

export const closedLoop: LoadKind = (level) =>
  level.kind === "concurrency"
    ? { concurrency: level.concurrency, start: (client) => start(client, level.concurrency) }
    : undefined;
