#!/usr/bin/env node
// Runs the bundled command with the bytecode that the build saved, since compiling it is much of a short run. V8 sets
// aside bytecode from another version of itself, and compiles as usual. This file is CommonJS, which Node starts sooner.
const { existsSync, readFileSync } = require("node:fs");
const { pathToFileURL } = require("node:url");
const { Script } = require("node:vm");

const filename = require.resolve("../dist/cli.js");
const cachedData = existsSync(`${filename}.cache`) ? readFileSync(`${filename}.cache`) : undefined;
// The build keeps the bundle to ASCII, which this reads fastest.
exports.script = new Script(readFileSync(filename, "latin1"), { filename, cachedData });
exports.script.runInThisContext()(require, pathToFileURL(filename).href);
