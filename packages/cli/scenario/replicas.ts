/** The flags that put replicas behind a balancer. */
import { type Autoscaler, BALANCERS, FLEET_LIMITS, type Replicas, SCALING_METRICS } from "@tritonsim/core";
import { type Command, InvalidArgumentError, Option } from "commander";
import { integerFlag, numberFlag, percentFlag } from "../flags.ts";

const count = integerFlag(1, FLEET_LIMITS.replicas);

/** `--autoscaler queue=20,min=2,max=12`. */
function autoscalerFlag(text: string): Autoscaler {
  const given = new Map(text.split(",").map((part) => [part.split("=")[0]?.trim(), part.slice(part.indexOf("=") + 1)]));
  const [metric, other] = SCALING_METRICS.filter((name) => given.has(name));
  const [min, max] = [given.get("min"), given.get("max")];
  if (!metric || other || max === undefined || text.split(",").length !== (min === undefined ? 2 : 3))
    throw new InvalidArgumentError("Write requests=80, gpu=60% or queue=20 (ms), then max=N and, if not 1, min=N.");
  const target = (metric === "gpu" ? percentFlag(1, 100) : numberFlag(0.001, 1e9))(given.get(metric) ?? "");
  return { metric, target, minReplicas: count(min ?? "1"), maxReplicas: count(max) };
}

/** Adds the flags that say how a fleet is balanced, and how its replicas come and go. */
export function addBalancerOptions(command: Command): Command {
  const balancer = "how requests find a replica (default: round-robin; under a demand of rates, random)";
  return command
    .addOption(new Option("--balancer <kind>", balancer).choices(BALANCERS))
    .option(
      "--connections <n>",
      "connections that carry the requests, each to one replica",
      integerFlag(1, FLEET_LIMITS.connections),
    )
    .option(
      "--failed-replicas <n>",
      "replicas that fail at the peak (default: 0)",
      integerFlag(0, FLEET_LIMITS.replicas),
    )
    .option(
      "--startup-seconds <n>",
      "until a new replica is ready (default: 120)",
      numberFlag(0, FLEET_LIMITS.startupSeconds),
    );
}

/** Adds those, and the flags that say how many replicas there are. */
export function addReplicaOptions(command: Command): Command {
  command
    .option("--replicas <n>", "servers behind a balancer; the load and the figures are all of theirs", count)
    .option(
      "--autoscaler <target>",
      "a HorizontalPodAutoscaler, as in requests=80,min=2,max=12; or on gpu=60% or queue=20 (ms)",
      autoscalerFlag,
    );
  return addBalancerOptions(command);
}

/** The fields of a scenario that these flags give. */
export function replicasFrom(flags: Replicas): Replicas {
  const { replicas, balancer, connections, failedReplicas, autoscaler, startupSeconds } = flags;
  return { replicas, balancer, connections, failedReplicas, autoscaler, startupSeconds };
}
