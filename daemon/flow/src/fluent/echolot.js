// The module that a fluent flow imports. It only records the steps, and compile.js makes blocks and wires of them.

/** @typedef {string | Ref | ((state: any) => unknown)} Code A function is used as its text, so it sees no outer variable. */
/** @typedef {Step | Step[]} Steps */
/** @typedef {{ each?: unknown, times?: unknown, while?: Code, until?: Code, as?: string, concurrency?: number }} Rounds */

/** Returns the line of the flow's own source that led to this call. */
function callersLine() {
  const frames = (new Error().stack ?? "").split("\n");
  const own = frames.find((frame) => /:\d+:\d+\)?$/.test(frame) && !/[( ]echolot:/.test(frame));
  return Number(own?.match(/:(\d+):\d+\)?$/)?.[1]) || undefined;
}

/** Where a `Ref` keeps its path, since each of its plain properties leads further into the value. */
export const PATH = Symbol("path");

/** A path to an input or a result. It has no value while the source runs, so whatever would compute with it fails. */
export class Ref {
  /** @type {string} */ [PATH];

  /** @param {string} path */
  constructor(path) {
    this[PATH] = path;
    const isOwn = (/** @type {string | symbol} */ key) => typeof key === "symbol" || ["toJSON", "then"].includes(key);
    return new Proxy(this, {
      get(own, key) {
        if (isOwn(key)) return Reflect.get(own, key);
        return new Ref(`${path}.${String(key)}`);
      },
    });
  }

  /**
   * In a template literal, a ref becomes a marker that the compiler turns into a placeholder.
   * @param {string} hint
   */
  [Symbol.toPrimitive](hint) {
    return hint === "string" ? `{{@${this[PATH]}}}` : this.toJSON();
  }

  /** @returns {never} */
  toJSON() {
    throw new TypeError(`ref("${this[PATH]}") has no value yet, so put it in a template literal, or compute in a function or a step`);
  }
}

/**
 * Whether a value was written as an object literal.
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
export function isPlain(value) {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

/** One step of a workflow, with all that its chained calls have said. */
export class Step {
  /** @type {string | undefined} */ name;
  /** @type {Code[]} */ conditions = [];
  /** @type {unknown} What `.with()` was given. */ given;
  /** @type {Steps | undefined} What `.catch()` was given. */ rescue;
  line = callersLine();

  /**
   * @param {"tool" | "block" | "parallel" | "branch" | "loop"} form
   * @param {unknown} subject A tool's id, a block's kind, a branch's condition or a loop's rounds.
   * @param {Steps[]} parts The lanes of a parallel, the two ways of a branch, or the body of a loop.
   * @param {string} [title]
   */
  constructor(form, subject, parts, title) {
    this.form = form;
    this.subject = subject;
    this.parts = parts;
    this.title = title;
  }

  /**
   * Gives the step its arguments, or a function that computes them. Several objects are merged.
   * @param {Record<string, unknown> | Code} given
   */
  with(given) {
    this.given = isPlain(this.given) && isPlain(given) ? { ...this.given, ...given } : given;
    return this;
  }

  /**
   * Names the step's result, for later refs and code.
   * @param {string} name
   */
  as(name) {
    this.name = String(name);
    return this;
  }

  /**
   * Skips the step unless the condition holds.
   * @param {Code} condition
   */
  when(condition) {
    this.conditions.push(condition);
    return this;
  }

  /**
   * Runs these steps if the step fails, and then goes on.
   * @param {...Steps} steps
   */
  catch(...steps) {
    this.rescue = steps.flat();
    return this;
  }
}

/** The default export of a fluent flow. */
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

  /**
   * Offers the flow to agents as a tool.
   * @param {{ tool?: string, description?: string }} [mcp]
   */
  offer(mcp = {}) {
    this.mcp = mcp;
    return this;
  }

  /**
   * Describes the flow's inputs.
   * @param {object} schema
   */
  accepts(schema) {
    this.accepted = schema;
    return this;
  }

  /**
   * Describes the flow's output.
   * @param {object} schema
   */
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

/**
 * Makes a step that holds no other steps.
 * @param {"tool" | "block"} form
 * @param {string} subject
 * @param {unknown[]} rest A title, arguments, or both.
 */
function single(form, subject, rest) {
  const title = rest.find((argument) => typeof argument === "string");
  const made = new Step(form, subject, [], title);
  for (const given of rest.filter(isPlain)) made.with(given);
  return made;
}

/**
 * Calls a capability, such as a saved request or a tool.
 * @param {string} capability
 * @param {...unknown} rest
 */
export const step = (capability, ...rest) => single("tool", capability, rest);

/**
 * Adds a block of one of the kinds that a TOML flow has.
 * @param {string} kind
 * @param {...unknown} rest
 */
export const block = (kind, ...rest) => single("block", kind, rest);

/**
 * Runs lanes of steps side by side.
 * @param {...any} lanes A list of lanes, or the lanes themselves.
 */
export const parallel = (...lanes) => new Step("parallel", null, lanes.length === 1 ? [lanes[0]].flat() : lanes);

/** @param {Code} condition @param {Steps} then @param {Steps} [otherwise] */
export const branch = (condition, then, otherwise = []) => new Step("branch", condition, [then, otherwise]);

/**
 * Runs steps for each item of a list, a number of times, or as a condition says.
 * @param {Rounds | Ref | unknown[] | number} rounds
 * @param {...Steps} steps
 */
export function loop(rounds, ...steps) {
  const body = [steps.flat()];
  if (rounds instanceof Ref || Array.isArray(rounds)) return new Step("loop", { each: rounds }, body);
  if (typeof rounds === "number") return new Step("loop", { times: rounds }, body);
  return new Step("loop", rounds, body);
}
