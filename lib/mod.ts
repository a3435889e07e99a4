/**
 * The pure library: configs, checks, measurements, profiles and the simulator. It runs in Node, Deno and browsers.
 *
 * @module
 */
export * from "@tritonsim/core";
export * from "@tritonsim/simulator";
