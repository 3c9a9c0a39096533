#!/usr/bin/env node
// Starts the program from the package that npm installed for this platform.
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");

const platformPackage = `@forgemcp/${process.platform}-${process.arch}`;

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`forgemcp: ${message}`);
  process.exit(1);
}

/** @returns {string} */
function findProgram() {
  try {
    return require.resolve(`${platformPackage}/bin/forgemcp${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    return fail(`${platformPackage} is not installed. Install it beside forgemcp, and do not pass --omit=optional.`);
  }
}

const child = spawn(findProgram(), process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => fail(error.message));
child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  // On Windows the console signals the program itself, and kill would end it before it has tidied up.
  process.on(signal, () => process.platform === "win32" || child.kill(signal));
}
