/** The way from a client to a model's scheduler, and back. */
export { FrontEnd, type RemoteCall, type Route, transportDemand } from "./front_end.ts";
