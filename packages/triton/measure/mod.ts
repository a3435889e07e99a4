export { entriesOf, withEntry } from "./entry.ts";
export { variableShapes } from "./inputs.ts";
export { sum } from "./load/mod.ts";
export { type MeasuredRun, type MeasuredServer, type MeasureOptions, measure } from "./measure.ts";
export { type Picture, readPictures } from "./pictures.ts";
export { withSettings } from "./reload.ts";
export { claimFolder } from "./run_folder.ts";
export { servedRepository } from "./served.ts";
export { servedNetworks, type TwoCallOptions } from "./two_call.ts";
