/** Each balancer picks one of the replicas, which are at least one, given how busy each is. */
import type { Balancer, Random } from "@tritonsim/core";
import type { Replica } from "./replica.ts";

export type Picker = (replicas: readonly Replica[], random: Random) => Replica | undefined;

type Busyness = (replica: Replica) => number;

function inTurn(): Picker {
  let turn = -1;
  return (replicas) => {
    turn = turn + 1 < replicas.length ? turn + 1 : 0;
    return replicas[turn];
  };
}

/** It looks at every replica, as HAProxy's leastconn does, and takes those that tie in turn. */
function leastBusy(busyness: Busyness): Picker {
  let chosen = -1;
  return (replicas) => {
    let least = Number.POSITIVE_INFINITY;
    for (let step = 1, from = chosen; step <= replicas.length && least > 0; step++) {
      const index = (from + step) % replicas.length;
      const replica = replicas[index];
      if (replica === undefined || busyness(replica) >= least) continue;
      least = busyness(replica);
      chosen = index;
    }
    return replicas[chosen];
  };
}

export const PICKERS: Record<Balancer, (busyness: Busyness) => Picker> = {
  random: () => (replicas, random) => replicas[Math.floor(random.uniform() * replicas.length)],
  "round-robin": inTurn,
  "least-requests": leastBusy,
  "per-connection": leastBusy,
};
