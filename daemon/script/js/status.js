// Notices when a script asserts something about its response's status. Only such a script can expect an error status.

import { call } from "./host.js";

/** @type {unknown[]} The response's code and reason, once the script has looked at the response. */
let status = [];
let isReadInScript = false;
let isReadInTest = false;

export function beginScript() {
  status = [];
  isReadInScript = false;
  isReadInTest = false;
}

export function beginTest() {
  isReadInTest = false;
}

/**
 * @template {{code: number, status: string}} T
 * @param {T} response
 * @returns {T} The same response, which now notes each read of its status.
 */
export function watch(response) {
  status = [response.code, response.status];
  for (const key of /** @type {const} */ (["code", "status"])) {
    let value = response[key];
    Object.defineProperty(response, key, {
      enumerable: true,
      configurable: true,
      get() {
        isReadInScript = true;
        isReadInTest = true;
        return value;
      },
      set(assigned) {
        value = assigned;
      },
    });
  }
  return response;
}

/**
 * An assertion is about the status if its test has just read that, or if its subject is the status, read earlier.
 * @param {unknown} subject
 */
export function noteAssertion(subject) {
  if (isReadInTest || (isReadInScript && status.includes(subject))) call("checksStatus");
}

/** An entry of the older `tests[…]` is only true or false, so it cannot be told which of them read the status. */
export function noteLegacyTest() {
  if (isReadInScript) call("checksStatus");
}
