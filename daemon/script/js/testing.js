// `pm.test`, and the older `tests[…]`.

import { call, load, world } from "./host.js";
import * as status from "./status.js";

/**
 * The `done` function of each test that has not ended.
 * @type {Set<(error?: unknown) => void>}
 */
const unfinished = new Set();
let count = 0;

/** @param {unknown} value */
const text = (value) => String(value).toWellFormed();

/**
 * Runs a test, which ends with its function, with that function's promise, or when it calls `done`.
 * @param {unknown} name
 * @param {(done: (error?: unknown) => void) => any} [body]
 */
export function test(name, body = () => {}) {
  count += 1;
  const declared = new Error().stack;
  /** @param {any} [error] */
  const done = (error) => {
    if (!unfinished.has(done)) return;
    call("test", { name: text(name), failure: error ? failure(error, declared) : null });
    // This comes last, so that a test past a limit fails its script, whoever catches that first error.
    unfinished.delete(done);
  };
  /** @param {unknown} error */
  const fail = (error) => done(error || `It threw ${error}`);
  unfinished.add(done);
  status.beginTest();
  try {
    const result = body(done);
    // A body that takes `done` ends the test by calling that.
    const succeed = () => {
      if (body.length === 0) done();
    };
    if (typeof result?.then === "function") result.then(succeed, fail);
    else succeed();
  } catch (error) {
    fail(error);
  }
  return world.pm;
}

/** @param {unknown} name */
test.skip = (name) => {
  count += 1;
  call("test", { name: text(name), skipped: true });
  return world.pm;
};

test.index = () => count;

/**
 * Describes a test's error for the host.
 * @param {any} error
 * @param {string | undefined} declared The stack of the call to `pm.test`, for an error that has no line of its own.
 */
function failure(error, declared) {
  const kind = error.name && error.name !== "AssertionError" ? `${error.name}: ` : "";
  /** @param {unknown} value */
  const shown = (value) => (error.showDiff ? text(load("show").show(value)) : null);
  return {
    message: text(kind + (error.message ?? error)),
    expected: shown(error.expected),
    actual: shown(error.actual),
    stack: text(`${error.stack}\n${declared}`),
  };
}

export function clear() {
  unfinished.clear();
  status.beginScript();
  count = 0;
}

/**
 * Fails the tests that are still open, and reports the entries of the older `tests`.
 * @param {Record<string, unknown>} legacy
 */
export function finish(legacy) {
  for (const done of unfinished) done("The script ended before this test did");
  for (const [name, value] of Object.entries(legacy ?? {})) {
    const message = `expected ${load("show").show(value)} to be truthy`;
    call("test", { name: text(name), failure: value ? null : { message, stack: "" } });
  }
}
