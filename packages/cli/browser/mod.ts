export { callValues } from "./whatif/mod.ts";
