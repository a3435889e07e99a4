export { CallCursor } from "./call_cursor.ts";
export { Counters } from "./counters.ts";
export { Endpoint, endpointOf } from "./endpoint.ts";
export { threadGroups } from "./instance_pool.ts";
export type { ExecutionRecord, Observer, RequestRecord } from "./observer.ts";
export { type Caller, Options, Request } from "./request.ts";
export { Server } from "./server.ts";
export { World } from "./world.ts";
