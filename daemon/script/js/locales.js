// QuickJS has no `Intl`, and ignores a locale without a word. A script would then send another date than it means.

import { extend } from "./host.js";

/** @type {(prototype: any, name: string) => void} */
export function forbidLocales(prototype, name) {
  const plain = prototype[name];
  /** @type {(this: unknown, ...values: unknown[]) => string} */
  const method = function (...values) {
    if (values.every((it) => it === undefined)) return plain.call(this);
    throw new Error(`${name} takes no locale or options here. Use toISOString, toFixed or require('moment')`);
  };
  extend(prototype, name, method);
}

/**
 * Letters first, then accents, then case, as English sorts.
 * @type {(this: string, other: unknown, locale?: unknown, options?: unknown) => number}
 */
export function localeCompare(other, locale, options) {
  if (options || (locale && !String(locale).startsWith("en")))
    throw new Error("localeCompare takes no options here, and no locale but English");
  const [a, b] = [this, other].map((text) => {
    const lower = String(text).normalize("NFD").toLowerCase();
    return [lower.replace(/\p{M}/gu, ""), lower, String(text).normalize("NFD")];
  });
  /** @type {(left: string, right: string) => number} */
  const order = (left, right) => Number(left > right) - Number(left < right);
  return order(a[0], b[0]) || order(a[1], b[1]) || order(b[2], a[2]);
}
