/** The way from a client to a model's scheduler, and back. */
export { FrontEnd, type RemoteCall } from "./front_end.ts";
export { frontEndThreads, type Route, transportDemand } from "./transport.ts";
