// The functions of lodash that test scripts use most, as its version 4 has them.

import { atPath, isDeepEqual, isMatch } from "./assertion.js";
import { inPart } from "./host.js";

/** @typedef {(...values: any[]) => any} Fn */

/** @type {(value: unknown, path: unknown) => any[]} */
function lookUp(value, path) {
  const steps = Array.isArray(path) ? path : String(path) in Object(value) ? [path] : null;
  return atPath(value, steps?.map((step) => String(step).replace(/[.[\]\\]/g, "\\$&")).join(".") ?? String(path));
}

/** @type {(value: unknown, path: unknown, fallback?: unknown) => any} */
function get(value, path, fallback) {
  const [found] = lookUp(value, path);
  return found === undefined ? fallback : found;
}

/** @type {(given: any) => Fn} A function, a path, a `[path, value]`, or an object to match. */
function callback(given) {
  if (typeof given === "function") return given;
  if (given == null) return (it) => it;
  if (Array.isArray(given)) return (it) => isMatch(get(it, given[0]), given[1]);
  return typeof given === "object" ? (it) => isMatch(it, given) : (it) => get(it, given);
}

/** @type {(all: any) => [any, any][]} */
const entries = (all) =>
  Array.isArray(all) || typeof all === "string" ? [...Array.from(all).entries()] : Object.entries(all ?? {});

/** @type {(all: any) => any[]} */
const values = (all) => entries(all).map(([, value]) => value);

/** @type {(method: string) => Fn} Calls an array's method on the entries of a list or an object. */
const over = (method) => (all, given) => {
  const visit = callback(given);
  return /** @type {any} */ (entries(all))[method]((/** @type {any[]} */ [key, value]) => visit(value, key, all));
};

/** @type {Fn} */
const each = (all, visit) => (entries(all).some(([key, value]) => visit(value, key, all) === false), all);

/** @type {Fn} */
const filter = (all, given) => over("filter")(all, given).map((/** @type {any[]} */ entry) => entry[1]);

/** @type {Fn} */
function uniqBy(all, given) {
  const key = callback(given);
  return [...Map.groupBy(values(all), (it) => key(it)).values()].map(([first]) => first);
}

/** @type {Fn} */
function orderBy(all, keys, directions) {
  const [getters, ways] = [[keys].flat().map(callback), [directions].flat()];
  /** @type {Fn} What is missing comes last. */
  const compare = (a, b) => Number(a == null) - Number(b == null) || Number(a > b) - Number(a < b);
  /** @type {Fn} */
  const order = (a, b) => getters.map((key, at) => compare(key(a), key(b)) * (ways[at] === "desc" ? -1 : 1));
  return values(all).sort((a, b) => order(a, b).find(Boolean) ?? 0);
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
  const bounds = given.filter((it) => typeof it !== "boolean").map(Number);
  const [low, high] = (bounds.length > 1 ? bounds : [0, bounds[0] ?? 1]).sort((a, b) => a - b);
  if (given.includes(true) || !bounds.every(Number.isInteger)) return low + Math.random() * (high - low);
  return low + Math.floor(Math.random() * (high - low + 1));
}

/** @type {Fn} */
function range(start, end, step) {
  if (end === undefined) [start, end] = [0, start];
  step ??= start < end ? 1 : -1;
  return Array.from({ length: Math.ceil((end - start) / (step || 1)) }, (_, at) => start + at * step);
}

/** @type {Fn} */
const sumBy = (all, given) => values(all).reduce((sum, it) => sum + (callback(given)(it) ?? 0), 0);

/** @type {(isKept: boolean) => Fn} */
const choose =
  (isKept) =>
  (object, ...names) => {
    if (names.flat().some((name) => /[.[]/.test(name))) throw new TypeError("_.pick and _.omit take no paths here");
    const keys = isKept ? names.flat() : Object.keys(object ?? {}).filter((key) => !names.flat().includes(key));
    return Object.fromEntries(keys.filter((key) => key in Object(object)).map((key) => [key, object[key]]));
  };

/** @type {Record<string, Fn>} */
const functions = {
  ...Object.fromEntries(["map", "flatMap", "some", "every", "findIndex"].map((name) => [name, over(name)])),
  ...{ get, each, forEach: each, filter, uniqBy, orderBy, cloneDeep, random, range, sumBy, values },
  has: (value, path) => lookUp(value, path).length > 0,
  find: (all, given) => over("find")(all, given)?.[1],
  reject: (all, given) => filter(all, (/** @type {any[]} */ ...inputs) => !callback(given)(...inputs)),
  includes: (all, wanted) => (typeof all === "string" ? all.includes(wanted) : values(all).includes(wanted)),
  groupBy: (all, given) => ({ ...Object.groupBy(values(all), (it) => callback(given)(it)) }),
  sortBy: (all, ...keys) => orderBy(all, keys.length > 0 ? keys.flat() : undefined),
  uniq: (all) => uniqBy(all),
  sum: (all) => sumBy(all),
  min: (all) => orderBy(values(all).filter((it) => it != null))[0],
  max: (all) => orderBy(values(all).filter((it) => it != null)).at(-1),
  first: (all) => all?.[0],
  head: (all) => all?.[0],
  last: (all) => values(all).at(-1),
  compact: (all) => values(all).filter(Boolean),
  flatten: (all) => values(all).flat(),
  difference: (all, ...others) => values(all).filter((it) => !others.flat().includes(it)),
  sample: (all) => values(all)[random(entries(all).length - 1)],
  times: (count, make) => Array.from({ length: count }, (_, at) => callback(make)(at)),
  size: (all) => entries(all).length,
  keys: (object) => Object.keys(object ?? {}),
  assign: Object.assign,
  pick: choose(true),
  omit: choose(false),
  isEqual: (a, b) => isDeepEqual(a, b),
  isMatch,
  isEmpty: (all) => entries(all).length === 0,
  isArray: Array.isArray,
  isString: (it) => typeof it === "string",
  isNumber: (it) => typeof it === "number",
  isBoolean: (it) => typeof it === "boolean",
  isObject: (it) => it === Object(it),
  isNil: (it) => it == null,
  isNull: (it) => it === null,
  isUndefined: (it) => it === undefined,
};

function chain() {
  throw new Error("_(…) is not available. Call each function by itself, as in _.map(list, …)");
}

export const lodash = inPart("_", Object.assign(chain, functions));
