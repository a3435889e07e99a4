import type { Host } from "@tritonsim/core";
import type { Engine } from "../engine/mod.ts";
import { Cores } from "./cores.ts";
import { Gpu } from "./gpu.ts";
import { Link } from "./link.ts";

/** A host whose number of GPUs is settled. */
export type MachineSpec = Host & { gpus: number };

/** The hardware of one host. */
export class Machine {
  readonly cores: Cores;
  readonly gpus: Gpu[];
  /** From the clients, and back to them. */
  readonly uplink: Link;
  readonly downlink: Link;

  constructor(engine: Engine, host: MachineSpec) {
    this.cores = new Cores(engine, host.cores);
    this.gpus = Array.from({ length: host.gpus }, () => new Gpu(engine, host));
    this.uplink = new Link(engine, host.linkGbps);
    this.downlink = new Link(engine, host.linkGbps);
  }
}
