// The modules that a script can `require`.

import { CryptoJS, atob, btoa, convert } from "./crypto.js";
import { call, inPart, load } from "./host.js";

/**
 * Node's other names for the encodings that the host knows.
 * @type {Record<string, import("./crypto.js").Encoding>}
 */
const ALIASES = { "utf-8": "utf8", binary: "latin1", ascii: "latin1" };

/** @param {any} name */
const encoding = (name) => ALIASES[name.toLowerCase()] ?? name.toLowerCase();

/**
 * Stands in for `Buffer.from`.
 * @param {string} text
 */
function bytesOf(text, from = "utf8") {
  if (typeof text !== "string") throw new TypeError("Buffer takes only a string here");
  const hex = convert(text, encoding(from), "hex");
  return { length: hex.length / 2, toString: (to = "utf8") => convert(hex, "hex", encoding(to)) };
}

const byteLength = (/** @type {string} */ text, from = "utf8") => bytesOf(text, from).length;

/** Enough of Node's `Buffer` to change a text's encoding. Older scripts call it with `new`. */
export const Buffer = inPart("Buffer", Object.assign(bytesOf, { from: bytesOf, byteLength }));

/**
 * Checks a value against a JSON Schema, and words the errors as tv4 and Ajv do.
 * @type {(schema: unknown, value: unknown) => {dataPath: string, message: string}[]}
 */
function violations(schema, value) {
  /** @type {{path: string, message: string}[]} */
  const found = call("validate", { schema, value: value ?? null });
  return found.map(({ path, message }) => ({ dataPath: path, message }));
}

/** @type {Record<string, any>} */
export const tv4 = {
  /** @type {unknown} */
  error: null,
  /** @type {(value: unknown, schema: unknown) => {valid: boolean, errors: unknown[], missing: []}} */
  validateMultiple(value, schema) {
    const errors = violations(schema, value);
    return { valid: errors.length === 0, errors, missing: [] };
  },
  /** @type {(value: unknown, schema: unknown) => {valid: boolean, error: unknown, missing: []}} */
  validateResult(value, schema) {
    const [error = null] = violations(schema, value);
    return { valid: !error, error, missing: [] };
  },
  /** @type {(value: unknown, schema: unknown) => boolean} */
  validate(value, schema) {
    const { error } = tv4.validateResult(value, schema);
    tv4.error = error;
    return !error;
  },
};

class Ajv {
  /** @type {{dataPath: string, message: string}[] | null} */
  errors = null;

  constructor() {
    return inPart("ajv", this);
  }

  /**
   * @param {unknown} schema
   * @param {unknown} value
   */
  validate(schema, value) {
    const found = violations(schema, value);
    this.errors = found.length > 0 ? found : null;
    return !this.errors;
  }

  /** @param {unknown} schema */
  compile(schema) {
    /** @type {((value: unknown) => boolean) & {errors?: unknown}} */
    const fits = (value) => {
      const isValid = this.validate(schema, value);
      fits.errors = this.errors;
      return isValid;
    };
    return fits;
  }

  errorsText(errors = this.errors) {
    return errors?.map(({ dataPath, message }) => `data${dataPath} ${message}`).join(", ") ?? "No errors";
  }
}

const v4 = () => call("replace", { level: null, template: "{{$uuid}}" });

/** @type {Record<string, () => unknown>} */
const MODULES = {
  ajv: () => Ajv,
  atob: () => atob,
  btoa: () => btoa,
  buffer: () => ({ Buffer }),
  chai: () => inPart("chai", { expect: load("expect").expect }),
  "crypto-js": () => CryptoJS,
  lodash: () => load("lodash").lodash,
  moment: () => load("moment").moment,
  tv4: () => tv4,
  uuid: () => Object.assign(() => v4(), { v4 }),
};

/** @param {string} name */
export function require(name) {
  if (Object.hasOwn(MODULES, name)) return MODULES[name]();
  throw new Error(`The module '${name}' is not available. Scripts can require ${Object.keys(MODULES).join(", ")}`);
}
