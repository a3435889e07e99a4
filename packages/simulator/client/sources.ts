/** The loads: what makes the client send, and when. */
import type { Load, RepeatingLevel } from "@tritonsim/core";
import { DRIFT, LOAD_DEFAULTS } from "@tritonsim/core";
import { Activity, Fifo, Timer } from "../engine/mod.ts";
import { type Client, Sender } from "./client.ts";

/** Ends a load. Requests in flight go on. */
export type Stop = () => void;

/**
 * Each worker sends its next request when it has its reply. Even with no pause between the two, the request comes after
 * everything else at that instant, since no real client is back before the instance has taken its next batch.
 */
function closedLoop(client: Client, concurrency: number): Stop {
  const { world } = client;
  const { engine } = world;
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
    if (world.overheads.turnaroundMs > 0) sending.run(world.overheadMs(world.overheads.turnaroundMs), client.ownCores);
    else {
      ready.push(sending);
      if (!next.isSet) engine.last(next);
    }
  };
  for (let worker = 0; worker < concurrency; worker++) {
    const sending = new Activity(engine, world.cores, () => isStopped || client.send(sender));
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

/** A true open loop: requests leave on time, however many are unanswered. */
function atRate(client: Client, load: Load, requestRate: number): Stop {
  const { engine } = client.world;
  const { distribution = "constant", burstSize = LOAD_DEFAULTS.burstSize, sequences = LOAD_DEFAULTS.sequences } = load;
  const random = client.world.stream("arrivals");
  const together = distribution === "bursty" ? burstSize : 1;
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

function fromCameras(client: Client, load: Load, count: number): Stop {
  const { engine } = client.world;
  const { fps = 1, cameraTiming = "staggered", lateFrames, framesInFlight = 1 } = load;
  const random = client.world.stream("arrivals");
  const periodMs = 1000 / fps;
  const cameras = Array.from({ length: count }, () => new Sender());
  const groups = cameraTiming === "synchronized" ? [cameras] : cameras.map((camera) => [camera]);
  const timers = groups.map((group, index) => {
    const timer: Timer = new Timer(() => {
      engine.after(timer, cameraTiming === "drifting" ? periodMs * (1 + DRIFT * (2 * random.uniform() - 1)) : periodMs);
      for (const camera of group) {
        if (lateFrames === "drop" && camera.inFlight >= framesInFlight) client.drop(camera);
        else client.send(camera);
      }
    });
    engine.after(timer, periodMs * (cameraTiming === "drifting" ? random.uniform() : index / groups.length));
    return timer;
  });
  return () => {
    for (const timer of timers) engine.cancel(timer);
  };
}

/** Starts a load that goes on until it is stopped. */
export function startLoad(client: Client, load: Load, level: RepeatingLevel): Stop {
  if (level.kind === "concurrency") return closedLoop(client, level.concurrency);
  return level.kind === "rate" ? atRate(client, load, level.requestRate) : fromCameras(client, load, level.cameras);
}
