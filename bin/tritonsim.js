#!/usr/bin/env node
// Runs the bundled command with the bytecode that the build saved, since compiling it is much of a short run. V8 sets
// aside bytecode from another version of itself, and compiles as usual.
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const { existsSync, readFileSync } = require("node:fs");
const { Script } = require("node:vm");

const filename = require.resolve("../dist/cli.js");
const cachedData = existsSync(`${filename}.cache`) ? readFileSync(`${filename}.cache`) : undefined;
export const script = new Script(readFileSync(filename, "utf8"), { filename, cachedData });
script.runInThisContext()(require, new URL("../dist/cli.js", import.meta.url).href);
