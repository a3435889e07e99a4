export { annotation, checkoutPath } from "./annotation.ts";
export { EXIT, paint, plain, print, printBug, printError, printJson, progress, warn } from "./output.ts";
export { table } from "./table.ts";
