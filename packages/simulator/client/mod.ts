export { Client, linkMsPerMb, Sender } from "./client.ts";
export { Script } from "./script.ts";
export { startLoad } from "./sources.ts";
export { Tally } from "./tally.ts";
