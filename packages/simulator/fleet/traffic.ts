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
  /** Ends a step's sending. */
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
    pause: () => engine.cancel(timer),
  };
}

/** One camera. Its frames come when its own random stream says, so they can be skipped without changing the rest. */
class Camera {
  readonly sender = new Sender();
  private readonly periodMs: number;
  private readonly timer = new Timer(() => {
    this.advance();
    this.client.engine.after(this.timer, this.nextMs - this.client.engine.now);
    offer(this.client, this.sender);
  });
  private nextMs: number;

  constructor(
    private readonly client: Client,
    private readonly random: Random,
  ) {
    this.periodMs = 1000 / (client.spec.load.fps ?? 1);
    this.nextMs = client.engine.now + this.periodMs * random.uniform();
  }

  /** Sends from now on. `place` is its turn among its replica's cameras, from 0 to 1. */
  start(place: number, isSample: boolean): void {
    const { periodMs, client } = this;
    const { engine } = client;
    const { cameraTiming } = client.spec.load;
    if (cameraTiming !== "drifting") this.nextMs = periodMs * (cameraTiming === "synchronized" ? 0 : place);
    // A sample's cameras are many, and to follow each through the hours that it was not sent would take too long.
    if (isSample || cameraTiming !== "drifting")
      this.nextMs += periodMs * Math.max(0, Math.floor((engine.now - this.nextMs) / periodMs));
    while (this.nextMs <= engine.now) this.advance();
    engine.after(this.timer, this.nextMs - engine.now);
  }

  stop(): void {
    this.client.engine.cancel(this.timer);
  }

  private advance(): void {
    const drift = this.client.spec.load.cameraTiming === "drifting" ? DRIFT * (2 * this.random.uniform() - 1) : 0;
    this.nextMs += this.periodMs * (1 + drift);
  }
}

/** Cameras. A new one is placed by the balancer, and any may be the next to leave. */
export function cameraTraffic(client: Client, fleet: Fleet, stepMs: number, seed: number): Traffic {
  const leaving = new Random(seed, "demand");
  const cameras: Camera[] = [];
  const byStream = new Map<Stream, Camera>();
  let sending: Camera[] = [];
  let made = 0;
  const pause = () => {
    for (const camera of sending) camera.stop();
    sending = [];
  };
  return {
    begin(level) {
      while (cameras.length < level) {
        const camera = new Camera(client, new Random(seed, `camera ${made++}`));
        cameras.push(camera);
        byStream.set(fleet.streamOf(camera.sender), camera);
      }
      while (cameras.length > level) {
        for (const { sender } of cameras.splice(leaving.uniform() * cameras.length, 1)) {
          byStream.delete(fleet.streamOf(sender));
          fleet.close(sender);
        }
      }
      return (level * (client.spec.load.fps ?? 1) * stepMs) / 1000;
    },
    send(share) {
      for (const { streams } of fleet.serving) {
        const own = [...streams].flatMap((stream) => byStream.get(stream) ?? []);
        for (const [index, camera] of own.entries()) camera.start(index / own.length, share < 1);
        sending.push(...own);
      }
    },
    pause,
  };
}
