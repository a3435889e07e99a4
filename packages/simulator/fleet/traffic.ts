/** Requests that follow a demand, a step of some seconds at a time. */
import { DRIFT, LOAD_DEFAULTS, Random } from "@tritonsim/core";
import { Timer } from "../engine/mod.ts";
import { type Client, Sender } from "../workload/mod.ts";
import type { Fleet } from "./fleet.ts";
import type { Stream } from "./replica.ts";

/** Requests past this many unanswered ones are dropped, which bounds the memory that a long overload takes. */
const MAX_BACKLOG = 100_000;

/** A step's requests are the same whether or not they are sent, and whatever was sent before. */
export interface Traffic {
  /** Begins a step at a level of demand, and gives the requests that it holds. */
  begin(level: number, step: number): number;
  /** Sends those of them that go to the replicas that are serving. */
  send(share: number): void;
  /** Sends nothing in this step. */
  pause(): void;
}

function offer(client: Client, sender: Sender): void {
  const { lateFrames, framesInFlight = 1, cameras } = client.spec.load;
  const isLate = cameras !== undefined && lateFrames === "drop" && sender.inFlight >= framesInFlight;
  if (isLate || client.inFlight >= MAX_BACKLOG) client.drop(sender);
  else client.send(sender);
}

/** A rate. Given their number, Poisson arrivals fall evenly at random over the step. */
export function rateTraffic(client: Client, stepMs: number, seed: number): Traffic {
  const { engine } = client;
  const { distribution = "constant", burstSize = LOAD_DEFAULTS.burstSize } = client.spec.load;
  const together = distribution === "bursty" ? burstSize : 1;
  const senders = Array.from({ length: client.spec.load.sequences ?? LOAD_DEFAULTS.sequences }, () => new Sender());
  const counts = new Random(seed, "demand");
  let random = counts;
  let [arrivals, left, owed, endMs, index] = [0, 0, 0, 0, 0];
  const wait = (isFirst: boolean) => {
    if (left === 0) return;
    const evenly = isFirst ? 0.5 / left : 1 / (left + 0.5);
    const share = distribution === "constant" ? evenly : -Math.expm1(-random.exponential() / left);
    engine.after(timer, (endMs - engine.now) * share);
  };
  const timer: Timer = new Timer(() => {
    left--;
    wait(false);
    for (let count = 0; count < together; count++) {
      const sender = senders[client.sent % senders.length];
      if (sender) offer(client, sender);
    }
  });
  return {
    begin(level, step) {
      engine.cancel(timer);
      index = step;
      owed += (level * stepMs) / 1000 / together;
      arrivals = distribution === "constant" ? Math.round(owed) : counts.poisson(owed);
      owed = distribution === "constant" ? owed - arrivals : 0;
      return arrivals * together;
    },
    send(share) {
      random = new Random(seed, `arrivals ${index}`);
      // A sample gets each request by chance, so its count varies more than its share of the fleet's does.
      const spread = distribution === "constant" ? 0 : Math.sqrt(arrivals * share * (1 - share));
      left = Math.max(0, random.round(arrivals * share + spread * random.normal()));
      endMs = engine.now + stepMs;
      wait(true);
    },
    pause() {},
  };
}

/** Cameras. A new one is placed by the balancer, and any may be the next to leave. */
export function cameraTraffic(client: Client, fleet: Fleet, stepMs: number, seed: number): Traffic {
  const { engine } = client;
  const { fps = 1, cameraTiming = "staggered" } = client.spec.load;
  const periodMs = 1000 / fps;
  const [leaving, random] = [new Random(seed, "demand"), new Random(seed, "arrivals")];
  const cameras: { sender: Sender; stream: Stream; timer: Timer }[] = [];
  let isSending = false;
  const join = () => {
    const sender = new Sender();
    const timer: Timer = new Timer(() => {
      engine.after(timer, periodMs * (cameraTiming === "drifting" ? 1 + DRIFT * (2 * random.uniform() - 1) : 1));
      offer(client, sender);
    });
    cameras.push({ sender, stream: fleet.streamOf(sender), timer });
  };
  return {
    begin(level) {
      while (cameras.length < level) join();
      while (cameras.length > level) {
        for (const { sender, timer } of cameras.splice(leaving.uniform() * cameras.length, 1)) {
          engine.cancel(timer);
          fleet.close(sender);
        }
      }
      return (level * stepMs) / periodMs;
    },
    send() {
      isSending = true;
      const places = new Map(
        fleet.serving.flatMap(({ streams }) => [...streams].map((one, at) => [one, at / streams.size] as const)),
      );
      for (const { stream, timer } of cameras) {
        const place = places.get(stream);
        if (place === undefined || cameraTiming === "staggered") engine.cancel(timer);
        if (place === undefined || timer.isSet) continue;
        const phase = cameraTiming === "drifting" ? random.uniform() : cameraTiming === "staggered" ? place : 0;
        // Phases count from the start of the day, so that a camera that is set anew keeps its beat.
        engine.after(timer, periodMs - ((engine.now + (1 - phase) * periodMs) % periodMs));
      }
    },
    pause() {
      if (isSending) for (const { timer } of cameras) engine.cancel(timer);
      isSending = false;
    },
  };
}
