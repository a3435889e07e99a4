export { requireLoadable } from "./loadable.ts";
