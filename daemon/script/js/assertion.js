// The frame of `pm.expect`: a subject, the flags of the chain so far, and the words that can follow.

import { show } from "./show.js";
import { noteAssertion } from "./status.js";

export class AssertionError extends Error {
  name = "AssertionError";
}

/** @typedef {(chain: Chain, ...values: any[]) => void} Word */

/** @type {Record<string, Word>} Words that act when they are read, as `.true` does. */
export const properties = Object.create(null);
/** @type {Record<string, Word>} Words that act when they are called. */
export const methods = Object.create(null);

/**
 * Adds words to `properties` or `methods`.
 * @param {Record<string, Word>} table
 * @param {Record<string, Word>} words Each key holds a word's spellings, separated by spaces.
 */
export function define(table, words) {
  for (const [spellings, word] of Object.entries(words)) {
    for (const spelling of spellings.split(" ")) table[spelling] = word;
  }
}

/** The state of one `pm.expect(…)`, which each word after it reads and changes. */
export class Chain {
  /** @type {Record<string, boolean>} */
  flags = {};

  /**
   * @param {any} subject
   * @param {string} [message]
   */
  constructor(subject, message) {
    this.subject = subject;
    this.message = message;
  }

  /**
   * Fails unless a claim holds, or after `not` unless it does not.
   * @param {unknown} holds
   * @param {() => string} claim Completes "expected … to".
   * @param {{expected: unknown, actual: unknown}} [difference]
   */
  assert(holds, claim, difference) {
    noteAssertion();
    const { not = false } = this.flags;
    if (Boolean(holds) !== not) return;
    const name = this.subject?.[NAME] ?? show(this.subject);
    this.fail(`expected ${name} to ${not ? "not " : ""}${claim()}`, not ? undefined : difference);
  }

  /**
   * Fails for a subject that a word does not apply to, which `not` does not excuse.
   * @param {unknown} holds
   * @param {string} kind
   */
  require(holds, kind) {
    if (!holds) this.fail(`expected ${show(this.subject)} to be ${kind}`);
  }

  /**
   * @param {string} text
   * @param {object} [difference]
   */
  fail(text, difference) {
    const error = new AssertionError(this.message ? `${this.message}: ${text}` : text);
    throw Object.assign(error, difference, { showDiff: Boolean(difference) });
  }

  /**
   * Returns the object on which the next word is read. A misspelt word throws, where it would otherwise pass unnoticed.
   * @param {Function} [callable]
   * @returns {any}
   */
  words(callable) {
    return new Proxy(callable ?? {}, { get: (_, name) => this.#follow(name) });
  }

  /** @param {string | symbol} name */
  #follow(name) {
    if (typeof name === "symbol" || ["then", "catch", "toJSON", "inspect"].includes(name)) return undefined;
    if (!(name in properties || name in methods)) throw new Error(`Invalid Chai property: ${name}`);
    properties[name]?.(this);
    if (!(name in methods)) return this.words();
    return this.words((/** @type {unknown[]} */ ...values) => {
      methods[name](this, ...values);
      return this.words();
    });
  }
}

/** The key under which a subject that is too large to show has its name for messages. */
export const NAME = Symbol.for("echolot.name");

/**
 * Returns a value's type as Chai names it, such as `array` or `date`.
 * @param {unknown} value
 */
export const typeOf = (value) => Object.prototype.toString.call(value).slice(8, -1).toLowerCase();

/**
 * Whether two values are equal as Chai's `eql` sees them.
 * @param {any} a
 * @param {any} b
 * @param {[unknown, unknown][]} [outer] The pairs that are being compared around these, so that a cycle ends.
 * @returns {boolean}
 */
export function isDeepEqual(a, b, outer = []) {
  if (Object.is(a, b) || outer.some(([left, right]) => left === a && right === b)) return true;
  if (typeof a !== "object" || typeOf(a) !== typeOf(b) || a instanceof Error) return false;
  if (a instanceof Date) return Object.is(a.getTime(), b.getTime());
  if (a instanceof RegExp) return String(a) === String(b);
  /** @type {(left: unknown, right: unknown) => boolean} */
  const same = (left, right) => isDeepEqual(left, right, [...outer, [a, b]]);
  if (a instanceof Set || a instanceof Map) return same([...a].sort(), [...b].sort());
  if (Array.isArray(a)) return a.length === b.length && [...a].every((item, index) => same(item, b[index]));
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => Object.hasOwn(b, key) && same(a[key], b[key]));
}

/**
 * Follows a path such as `items[0].name`. The result has one item, or none if the path leads nowhere.
 * @param {any} value
 * @param {string} path
 * @returns {unknown[]}
 */
export function atPath(value, path) {
  for (const step of path.match(/(?:\\.|[^.[\]])+/g) ?? []) {
    const key = step.replace(/\\(.)/g, "$1");
    if (value == null || !(key in Object(value))) return [];
    value = value[key];
  }
  return [value];
}

/**
 * Whether `value` has at least what `part` has, at any depth.
 * @type {(value: any, part: any) => boolean}
 */
export function isMatch(value, part) {
  if (part === null || typeof part !== "object") return isDeepEqual(value, part);
  if (Array.isArray(part)) {
    return Array.isArray(value) && part.every((wanted) => value.some((item) => isMatch(item, wanted)));
  }
  return value === Object(value) && Object.keys(part).every((key) => key in value && isMatch(value[key], part[key]));
}
