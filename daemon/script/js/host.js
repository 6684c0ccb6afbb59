// The calls that lead out of the sandbox, and helpers for building the API.
// `src/call.rs` has the other side of each call.

/**
 * @typedef {{name: string, value: string}} Pair
 * @typedef {{method: string, url: string, headers: Pair[], body: any}} RequestData
 * @typedef {{code: number, status: string, headers: Pair[], time: number, size: number, body?: string}} ResponseData
 * @typedef {object} ScriptInput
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

/**
 * The global object, with a type that lets any name be set on it.
 * @type {Record<string, any>}
 */
export const world = globalThis;
const { native } = world;
delete world.native;

/**
 * Makes a call to the host, and returns its answer.
 * @type {(name: string, parameters?: object) => any}
 */
export const call = (name, parameters = {}) => native.call({ [name]: parameters });

/** @type {Record<string, any>} */
const loaded = {};

/**
 * Loads a module on first use. Most scripts use a small part of the API, and parsing is most of what they cost.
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
 * Wraps a library that is here only in part, so that reading what it lacks throws an error that names it.
 * @type {<T extends object>(name: string, target: T) => T}
 */
export const inPart = (name, target) =>
  new Proxy(target, {
    get(target, key) {
      if (typeof key === "symbol" || key in target || ["then", "toJSON", "default"].includes(key)) {
        return Reflect.get(target, key);
      }
      throw new Error(`${name}.${key} is not available. Write that part in plain JavaScript`);
    },
  });

/**
 * Adds or replaces a method.
 * @type {(prototype: object, name: string, method: Function) => void}
 */
export function extend(prototype, name, value) {
  Object.defineProperty(prototype, name, { value, writable: true, configurable: true });
}
