// The functions of lodash that test scripts use most, as its version 4 has them.

import { atPath, isDeepEqual, isMatch } from "./assertion.js";
import { inPart } from "./host.js";

/** @typedef {(...values: any[]) => any} Fn */

/**
 * Follows a path, given as text or as a list of keys. The result has one item, or none if the path leads nowhere.
 * @type {(value: unknown, path: unknown) => any[]}
 */
function lookUp(value, path) {
  const isOneKey = !Array.isArray(path) && String(path) in Object(value);
  if (!Array.isArray(path) && !isOneKey) return atPath(value, String(path));
  const keys = Array.isArray(path) ? path : [path];
  const escaped = keys.map((key) => String(key).replace(/[.[\]\\]/g, "\\$&"));
  return atPath(value, escaped.join("."));
}

/** @type {(value: unknown, path: unknown, fallback?: unknown) => any} */
function get(value, path, fallback) {
  const [found] = lookUp(value, path);
  return found === undefined ? fallback : found;
}

/**
 * Makes a function of what lodash takes for one: a function, a path, a `[path, value]`, or an object to match.
 * @type {(given: any) => Fn}
 */
function iteratee(given) {
  if (typeof given === "function") return given;
  if (given == null) return (item) => item;
  if (Array.isArray(given)) return (item) => isMatch(get(item, given[0]), given[1]);
  if (typeof given === "object") return (item) => isMatch(item, given);
  return (item) => get(item, given);
}

/**
 * Returns the indexes and items of a list or a text, or the keys and values of an object.
 * @type {(collection: any) => [any, any][]}
 */
function entries(collection) {
  const isIndexed = Array.isArray(collection) || typeof collection === "string";
  return isIndexed ? [...Array.from(collection).entries()] : Object.entries(collection ?? {});
}

/** @type {(collection: any) => any[]} */
const values = (collection) => entries(collection).map(([, value]) => value);

/**
 * Makes a function that calls an array's method on the entries of a list or an object.
 * @type {(method: string) => Fn}
 */
const over = (method) => (collection, given) => {
  const visit = iteratee(given);
  const pairs = /** @type {any} */ (entries(collection));
  return pairs[method]((/** @type {any[]} */ [key, value]) => visit(value, key, collection));
};

/** @type {Fn} */
const each = (collection, visit) => {
  for (const [key, value] of entries(collection)) {
    if (visit(value, key, collection) === false) break;
  }
  return collection;
};

/** @type {Fn} */
const filter = (collection, given) => over("filter")(collection, given).map((/** @type {any[]} */ entry) => entry[1]);

/** @type {Fn} */
function uniqBy(collection, given) {
  const keyOf = iteratee(given);
  const groups = Map.groupBy(values(collection), (item) => keyOf(item));
  return [...groups.values()].map(([first]) => first);
}

/** @type {Fn} */
function orderBy(collection, keys, directions) {
  const getters = [keys].flat().map(iteratee);
  const signs = [directions].flat().map((direction) => (direction === "desc" ? -1 : 1));
  return values(collection).sort((left, right) => {
    const orders = getters.map((keyOf, index) => compare(keyOf(left), keyOf(right)) * (signs[index] ?? 1));
    return orders.find(Boolean) ?? 0;
  });
}

/**
 * Compares two sort keys. A missing one comes last.
 * @type {(left: any, right: any) => number}
 */
function compare(left, right) {
  return Number(left == null) - Number(right == null) || Number(left > right) - Number(left < right);
}

/** @type {Fn} */
function cloneDeep(value) {
  if (value instanceof Date) return new Date(value);
  if (Array.isArray(value)) return value.map(cloneDeep);
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, cloneDeep(inner)]));
}

/** @type {Fn} */
function random(...given) {
  const bounds = given.filter((argument) => typeof argument !== "boolean").map(Number);
  const [low, high] = (bounds.length > 1 ? bounds : [0, bounds[0] ?? 1]).sort((a, b) => a - b);
  if (given.includes(true) || !bounds.every(Number.isInteger)) return low + Math.random() * (high - low);
  return low + Math.floor(Math.random() * (high - low + 1));
}

/** @type {Fn} */
function range(start, end, step) {
  if (end === undefined) {
    end = start;
    start = 0;
  }
  step ??= start < end ? 1 : -1;
  return Array.from({ length: Math.ceil((end - start) / (step || 1)) }, (_, at) => start + at * step);
}

/** @type {Fn} */
const sumBy = (collection, given) => values(collection).reduce((sum, item) => sum + (iteratee(given)(item) ?? 0), 0);

/**
 * Makes `pick` or `omit`.
 * @type {(mode: "pick" | "omit") => Fn}
 */
function choose(mode) {
  return (object, ...given) => {
    const names = given.flat();
    if (names.some((name) => /[.[]/.test(name))) throw new TypeError("_.pick and _.omit take no paths here");
    const wanted = mode === "pick" ? names : Object.keys(object ?? {}).filter((key) => !names.includes(key));
    const present = wanted.filter((key) => key in Object(object));
    return Object.fromEntries(present.map((key) => [key, object[key]]));
  };
}

/** @type {Record<string, Fn>} */
const functions = {
  ...Object.fromEntries(["map", "flatMap", "some", "every", "findIndex"].map((name) => [name, over(name)])),
  ...{ get, each, forEach: each, filter, uniqBy, orderBy, cloneDeep, random, range, sumBy, values },
  has: (value, path) => lookUp(value, path).length > 0,
  find: (collection, given) => over("find")(collection, given)?.[1],
  reject: (collection, given) => filter(collection, (/** @type {any[]} */ ...inputs) => !iteratee(given)(...inputs)),
  includes: (collection, wanted) => (typeof collection === "string" ? collection : values(collection)).includes(wanted),
  groupBy: (collection, given) => ({ ...Object.groupBy(values(collection), (item) => iteratee(given)(item)) }),
  sortBy: (collection, ...keys) => orderBy(collection, keys.length > 0 ? keys.flat() : undefined),
  uniq: (collection) => uniqBy(collection),
  sum: (collection) => sumBy(collection),
  min: (collection) => orderBy(values(collection).filter((item) => item != null))[0],
  max: (collection) => orderBy(values(collection).filter((item) => item != null)).at(-1),
  first: (collection) => collection?.[0],
  head: (collection) => collection?.[0],
  last: (collection) => values(collection).at(-1),
  compact: (collection) => values(collection).filter(Boolean),
  flatten: (collection) => values(collection).flat(),
  difference: (collection, ...others) => values(collection).filter((item) => !others.flat().includes(item)),
  sample: (collection) => values(collection)[random(entries(collection).length - 1)],
  times: (count, make) => Array.from({ length: count }, (_, at) => iteratee(make)(at)),
  size: (collection) => entries(collection).length,
  keys: (object) => Object.keys(object ?? {}),
  assign: Object.assign,
  pick: choose("pick"),
  omit: choose("omit"),
  isEqual: (a, b) => isDeepEqual(a, b),
  isMatch,
  isEmpty: (collection) => entries(collection).length === 0,
  isArray: Array.isArray,
  isString: (value) => typeof value === "string",
  isNumber: (value) => typeof value === "number",
  isBoolean: (value) => typeof value === "boolean",
  isObject: (value) => value === Object(value),
  isNil: (value) => value == null,
  isNull: (value) => value === null,
  isUndefined: (value) => value === undefined,
};

/** Stands for `_` itself, which lodash lets a script call. */
function chain() {
  throw new Error("_(…) is not available. Call each function by itself, as in _.map(list, …)");
}

export const lodash = inPart("_", Object.assign(chain, functions));
