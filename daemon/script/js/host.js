// The way out of the sandbox. `src/call.rs` has the other side of each call.

/**
 * @typedef {{name: string, value: string}} Pair
 * @typedef {{method: string, url: string, headers: Pair[], body: any}} RequestData
 * @typedef {{code: number, status: string, headers: Pair[], time: number, size: number, body?: string}} ResponseData
 * @typedef {object} Scene
 * @property {Record<string, unknown>} info
 * @property {string[]} location
 * @property {string | null} environment
 * @property {RequestData} request
 * @property {ResponseData | null} response
 * @property {boolean} mayEval
 * @typedef {object} Modules
 * @property {typeof import("./expect.js")} expect
 * @property {typeof import("./request.js")} request
 * @property {typeof import("./response.js")} response
 * @property {typeof import("./cookies.js")} cookies
 * @property {typeof import("./crypto.js")} crypto
 * @property {typeof import("./libraries.js")} libraries
 * @property {typeof import("./legacy.js")} legacy
 * @property {typeof import("./lodash.js")} lodash
 * @property {typeof import("./moment.js")} moment
 * @property {typeof import("./show.js")} show
 */

/** @type {Record<string, any>} */
export const world = globalThis;
const { native } = world;
delete world.native;

/** @type {(name: string, parameters?: object) => any} */
export const call = (name, parameters = {}) => native.call({ [name]: parameters });

/** @type {Record<string, any>} */
const loaded = {};

/**
 * Most scripts use a small part of the API, and parsing is most of what they cost.
 * @type {<Name extends keyof Modules>(name: Name) => Modules[Name]}
 */
export const load = (name) => (loaded[name] ??= native.load(name));

/**
 * Gives `target` properties that are made on first use, and that a script may overwrite.
 * @param {object} target
 * @param {Record<string, () => unknown>} makers
 * @returns {any}
 */
export function lazily(target, makers) {
  for (const [name, make] of Object.entries(makers)) {
    /** @param {unknown} value */
    const set = (value) => {
      Object.defineProperty(target, name, { value, writable: true, configurable: true, enumerable: true });
      return value;
    };
    Object.defineProperty(target, name, { get: () => set(make()), set, configurable: true, enumerable: true });
  }
  return target;
}

/**
 * For a library that is here only in part: what it lacks is named, where it would be `undefined`.
 * @type {<T extends object>(name: string, target: T) => T}
 */
export const inPart = (name, target) =>
  new Proxy(target, {
    get(target, key) {
      if (typeof key === "symbol" || key in target || ["then", "toJSON", "default"].includes(key))
        return Reflect.get(target, key);
      throw new Error(`${name}.${key} is not available. Write that part in plain JavaScript`);
    },
  });

/** @type {(prototype: object, name: string, method: Function) => void} Adds or replaces a method. */
export const extend = (prototype, name, value) =>
  void Object.defineProperty(prototype, name, { value, writable: true, configurable: true });
