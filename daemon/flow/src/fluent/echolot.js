// What a fluent flow imports. It only notes what is said; compile.js makes blocks and wires of it.

/** @typedef {string | Ref | ((state: any) => unknown)} Code A function is used as its text, so it sees no outer variable. */
/** @typedef {Step | Step[]} Steps */
/** @typedef {{ each?: unknown, times?: unknown, while?: Code, until?: Code, as?: string, concurrency?: number }} Rounds */

/** The line of the flow's own source that led here. */
function callersLine() {
  const frames = (new Error().stack ?? "").split("\n");
  const own = frames.find((frame) => /:\d+:\d+\)?$/.test(frame) && !/[( ]echolot:/.test(frame));
  return Number(own?.match(/:(\d+):\d+\)?$/)?.[1]) || undefined;
}

/** Where a `Ref` keeps its path, since each of its plain properties leads further into the value. */
export const PATH = Symbol("path");

/** It has no value while the source runs, so whatever would compute with it fails. */
export class Ref {
  /** @type {string} */ [PATH];

  /** @param {string} path */
  constructor(path) {
    this[PATH] = path;
    const isOwn = (/** @type {string | symbol} */ key) => typeof key === "symbol" || ["toJSON", "then"].includes(key);
    return new Proxy(this, { get: (own, key) => (isOwn(key) ? Reflect.get(own, key) : new Ref(`${path}.${String(key)}`)) });
  }

  /** In a template literal, it stands for its value. @param {string} hint */
  [Symbol.toPrimitive](hint) {
    return hint === "string" ? `{{@${this[PATH]}}}` : this.toJSON();
  }

  /** @returns {never} */
  toJSON() {
    throw new TypeError(`ref("${this[PATH]}") has no value yet, so put it in a template literal, or compute in a function or a step`);
  }
}

/** @param {unknown} value @returns {value is Record<string, unknown>} */
export function isPlain(value) {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

export class Step {
  /** @type {string | undefined} */ name;
  /** @type {Code[]} */ conditions = [];
  /** @type {unknown} */ given;
  /** @type {Steps | undefined} */ rescue;
  line = callersLine();

  /**
   * @param {"tool" | "block" | "parallel" | "branch" | "loop"} form
   * @param {unknown} subject
   * @param {Steps[]} parts
   * @param {string} [title]
   */
  constructor(form, subject, parts, title) {
    this.form = form;
    this.subject = subject;
    this.parts = parts;
    this.title = title;
  }

  /** @param {Record<string, unknown> | Code} given */
  with(given) {
    this.given = isPlain(this.given) && isPlain(given) ? { ...this.given, ...given } : given;
    return this;
  }

  /** @param {string} name */
  as(name) {
    this.name = String(name);
    return this;
  }

  /** @param {Code} condition */
  when(condition) {
    this.conditions.push(condition);
    return this;
  }

  /** @param {...Steps} steps */
  catch(...steps) {
    this.rescue = steps.flat();
    return this;
  }
}

export class Workflow {
  /** @type {string | undefined} */ description;
  /** @type {{ tool?: string, description?: string } | undefined} */ mcp;
  /** @type {any} */ accepted;
  /** @type {any} */ returned;
  /** @type {Steps} */ steps = [];
  line = callersLine();

  /** @param {string} name */
  constructor(name) {
    this.name = String(name ?? "");
  }

  /** @param {string} description */
  describe(description) {
    this.description = String(description);
    return this;
  }

  /** @param {{ tool?: string, description?: string }} [mcp] */
  offer(mcp = {}) {
    this.mcp = mcp;
    return this;
  }

  /** @param {object} schema */
  accepts(schema) {
    this.accepted = schema;
    return this;
  }

  /** @param {object} schema */
  returns(schema) {
    this.returned = schema;
    return this;
  }

  /** @param {...Steps} steps */
  run(...steps) {
    this.steps = [this.steps, ...steps].flat();
    return this;
  }
}

/** @param {string} name */
export const workflow = (name) => new Workflow(name);

/** @param {string} path */
export const ref = (path) => new Ref(String(path));

/** @param {"tool" | "block"} form @param {string} subject @param {unknown[]} rest A title, arguments, or both. */
function single(form, subject, rest) {
  const title = rest.find((it) => typeof it === "string");
  return rest.filter(isPlain).reduce((made, given) => made.with(given), new Step(form, subject, [], title));
}

/** @param {string} capability @param {...unknown} rest */
export const step = (capability, ...rest) => single("tool", capability, rest);

/** @param {string} kind @param {...unknown} rest */
export const block = (kind, ...rest) => single("block", kind, rest);

/** @param {...any} lanes A list of lanes, or the lanes themselves. */
export const parallel = (...lanes) => new Step("parallel", null, lanes.length === 1 ? [lanes[0]].flat() : lanes);

/** @param {Code} condition @param {Steps} then @param {Steps} [otherwise] */
export const branch = (condition, then, otherwise = []) => new Step("branch", condition, [then, otherwise]);

/** @param {Rounds | Ref | unknown[] | number} rounds @param {...Steps} steps */
export function loop(rounds, ...steps) {
  const isList = rounds instanceof Ref || Array.isArray(rounds);
  return new Step("loop", isList ? { each: rounds } : typeof rounds === "number" ? { times: rounds } : rounds, [steps.flat()]);
}
