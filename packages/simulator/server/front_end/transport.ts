/** What a call asks of the link, the cores and the front end's threads. */
import { transferMs } from "../../hardware/mod.ts";
import type { ModelSpec, ServerSpec } from "../spec.ts";

/** A model that clients call, and the megabytes that travel for one row. */
export interface Route {
  callee: ModelSpec;
  requestMb: number;
  replyMb: number;
}

/** Triton's defaults (server's `grpc_server.h` and `command_line_parser.h`). */
const DEFAULT_THREADS = { grpc: 2, http: 8 };

/** The threads that read requests and hand them to the models. They wait for no answer. */
export function frontEndThreads({ host, overheads: { protocol } }: Pick<ServerSpec, "host" | "overheads">): number {
  return (protocol === "grpc" ? host.grpcThreads : host.httpThreads) ?? DEFAULT_THREADS[protocol];
}

/** The front end's time for one direction of a call. Waking threads takes a varying time; copying bytes does not. */
export function handlingMs({ megabyteMs }: ServerSpec["overheads"], constantMs: number, mb: number): number {
  return constantMs + mb * megabyteMs;
}

/** What so many calls, of so many rows in all, ask of the threads, the cores and each direction of the link. */
export function transportDemand({ overheads, host }: ServerSpec, route: Route, calls: number, rows: number) {
  const [sentMb, receivedMb] = [rows * route.requestMb, rows * route.replyMb];
  const threadMs = overheads.cores * handlingMs(overheads, calls * overheads.requestMs, sentMb);
  return {
    threadMs,
    coreMs: threadMs + overheads.cores * handlingMs(overheads, calls * overheads.replyMs, receivedMb),
    uplinkMs: transferMs(sentMb, host.linkGbps),
    downlinkMs: transferMs(receivedMb, host.linkGbps),
  };
}
