// QuickJS has no `Intl`, and ignores a locale without a word. A script would then send another date than it means.

import { extend } from "./host.js";

/**
 * Makes a method such as `toLocaleString` throw when it is given a locale or options.
 * @type {(prototype: any, name: string) => void}
 */
export function forbidLocales(prototype, name) {
  const plain = prototype[name];
  /** @type {(this: unknown, ...values: unknown[]) => string} */
  const method = function (...values) {
    if (values.every((value) => value === undefined)) return plain.call(this);
    throw new Error(`${name} takes no locale or options here. Use toISOString, toFixed or require('moment')`);
  };
  extend(prototype, name, method);
}

/**
 * Compares texts as English sorts them: by their letters first, then by accents, then by case.
 * @type {(this: string, other: unknown, locale?: unknown, options?: unknown) => number}
 */
export function localeCompare(other, locale, options) {
  if (options || (locale && !String(locale).startsWith("en"))) {
    throw new Error("localeCompare takes no options here, and no locale but English");
  }
  const left = sortKeys(this);
  const right = sortKeys(other);
  // Lower case comes first, against the order of the code points.
  return compare(left.letters, right.letters) || compare(left.lower, right.lower) || compare(right.cased, left.cased);
}

/**
 * Returns a text as it is, in lower case, and without its accents too.
 * @param {unknown} text
 */
function sortKeys(text) {
  const cased = String(text).normalize("NFD");
  const lower = cased.toLowerCase();
  return { cased, lower, letters: lower.replace(/\p{M}/gu, "") };
}

/** @type {(left: string, right: string) => number} */
function compare(left, right) {
  return Number(left > right) - Number(left < right);
}
