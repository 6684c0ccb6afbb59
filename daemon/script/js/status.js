// Notices when an assertion that has passed expects its response's status. Only then can an error status be a success.

import { call, world } from "./host.js";

/** Claims that name the values which their subject may have, as `be a number` and `exist` do not. */
const NAMES_VALUES =
  /^((deeply )?equal|(deep )?include|(be|contain) one of|be (below|at most|within|close to)|match|satisfy) /;
const LOWER_BOUND = /^be (at least|above) ([\d.]+)$/;
/** Claims about a whole response that concern its status. */
const ABOUT_STATUS = /^have (the status|a status of|property '(code|status)' of) |^(deep )?include {.* (code|status): /;
/** Claims that name success, unless 200 is only a bound in them. */
const ABOUT_SUCCESS = /^(?!be (below|above|at least|at most) ).*(\b200\b|\b2xx\b|'OK')/;

/**
 * `pm.response`, once the running script has read it.
 * @type {object | undefined}
 */
let watched;
/** @type {unknown[]} The response's code and reason, once the script has looked at the response. */
let status = [];
/** Whether the running script has read the status at all. */
let isReadInScript = false;
/** Whether nothing has been asserted, logged or read from the body since the status was read. */
let isJustRead = false;
/** Whether the assertion that is being made came right after a read of the status. */
let followsRead = false;
let isConsoleWatched = false;

export function beginScript() {
  watched = undefined;
  status = [];
  isReadInScript = false;
  isJustRead = false;
  if (isConsoleWatched) return;
  for (const level of Object.keys(world.console)) forgetReadOnCall(world.console, level);
  isConsoleWatched = true;
}

export function beginTest() {
  isJustRead = false;
}

/**
 * Makes a method end the effect of a read of the status. A boolean that follows its call is more likely about something
 * else.
 * @param {any} target
 * @param {string} name
 */
function forgetReadOnCall(target, name) {
  const method = target[name];
  /** @param {unknown[]} values */
  const value = (...values) => {
    const result = method.apply(target, values);
    isJustRead = false;
    return result;
  };
  Object.defineProperty(target, name, { value, writable: true, configurable: true });
}

/**
 * @template {{code: number, status: string}} T
 * @param {T} response
 * @returns {T} The same response, which now notes each read of its status.
 */
export function watch(response) {
  watched = response;
  status = [response.code, String(response.code), response.status].filter(Boolean);
  for (const key of /** @type {const} */ (["code", "status"])) {
    let value = response[key];
    Object.defineProperty(response, key, {
      enumerable: true,
      configurable: true,
      get() {
        isReadInScript = true;
        isJustRead = true;
        return value;
      },
      set(assigned) {
        value = assigned;
      },
    });
  }
  forgetReadOnCall(response, "text");
  return response;
}

/** Notes that an assertion begins. One read of the status serves one assertion, whether that passes or not. */
export function noteAssertion() {
  followsRead = isJustRead;
  isJustRead = false;
}

/**
 * Tells the host if an assertion that has passed expects the status.
 * @param {unknown} subject
 * @param {() => string} claim Completes "expected … to".
 * @param {boolean} isNegated
 */
export function notePassed(subject, claim, isNegated) {
  if (isReadInScript && expectsStatus(subject, claim, isNegated)) call("checksStatus");
}

/** @type {(subject: unknown, claim: () => string, isNegated: boolean) => boolean} */
function expectsStatus(subject, claim, isNegated) {
  if (Array.isArray(subject)) return listExpectsStatus(subject, claim, isNegated);
  // A comparison that is said to be false is a negation, and it cannot be told of which status.
  if (subject === true) return followsRead && !isNegated && /^(be|(deeply )?equal) true$/.test(claim());
  if (subject !== watched && !status.includes(subject)) return false;
  const text = claim();
  const isSpecific = subject === watched ? ABOUT_STATUS.test(text) : NAMES_VALUES.test(text);
  // Any error status is "not 500", so only to deny success is to expect one.
  if (isNegated) return isSpecific && ABOUT_SUCCESS.test(text);
  return isSpecific || allowsOnlyErrors(text);
}

/**
 * Whether an assertion on a list, as in `expect([200, 404]).to.include(code)`, expects the status.
 * @type {(list: unknown[], claim: () => string, isNegated: boolean) => boolean}
 */
function listExpectsStatus(list, claim, isNegated) {
  const includesStatus = () => status.includes(claim().match(/^(?:deep )?include '?(.*?)'?$/)?.[1]);
  if (isNegated) return (list.includes(200) || list.includes("OK")) && includesStatus();
  if (!status.some((spelling) => list.includes(spelling))) return false;
  return includesStatus() || (followsRead && claim().startsWith("deeply equal "));
}

/**
 * Whether a claim is a lower bound that no success meets, as `be at least 400` is.
 * @param {string} claim
 */
function allowsOnlyErrors(claim) {
  const [, word, bound] = claim.match(LOWER_BOUND) ?? [];
  return Number(bound) >= (word === "above" ? 399 : 400);
}
