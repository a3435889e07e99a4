import { DRIFT, type Load } from "@tritonsim/core";
import { Timer } from "../../engine/mod.ts";
import { type Client, Sender } from "../client.ts";
import type { LoadKind, Stop } from "./load.ts";

function start(client: Client, load: Load, count: number): Stop {
  const { engine } = client;
  const { fps = 1, cameraTiming = "staggered", lateFrames, framesInFlight = 1 } = load;
  const random = client.stream("arrivals");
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

export const fromCameras: LoadKind = (level, { load }) => {
  if (level.kind !== "cameras") return undefined;
  return {
    requestRate: level.requestRate,
    pattern: level.cameras,
    isPeriodic: true,
    mayDrop: load.lateFrames === "drop",
    start: (client) => start(client, load, level.cameras),
  };
};
