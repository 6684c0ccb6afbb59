// Makes a flow's definition of what its source said. Wires carry the order, and names carry the values.

import { PATH, Ref, Step, Workflow, isPlain } from "echolot";

/** @typedef {string[]} Ends The ports of which one will have the result so far, each as `block.port`. */
/** @typedef {import("echolot").Steps} Steps */

/** The kinds that `block` takes, each with the port that leads in and the one that leads on. */
const PORTS = new Map(
  Object.entries({
    request: ["send", "success"],
    poll: ["send", "success"],
    ask: ["run", "answers"],
    approve: ["run", "approved"],
    "show-and-wait": ["run", "done"],
    evaluate: ["value", "result"],
    value: ["run", "value"],
    template: ["values", "text"],
    select: ["value", "all"],
    "set-variable": ["value", "value"],
    "get-variable": ["run", "value"],
    assert: ["value", "passed"],
    delay: ["value", "value"],
    log: ["value", "value"],
    display: ["value", "value"],
    notify: ["value", "value"],
    "write-file": ["value", "path"],
  }),
);
/** The ports by which each kind leaves when it has not gone well. */
const FAILURE_PORTS = new Map(
  Object.entries({
    tool: ["fail"],
    request: ["fail"],
    poll: ["timeout", "fail"],
    ask: ["cancelled"],
    approve: ["declined"],
    evaluate: ["fail"],
    "write-file": ["fail"],
  }),
);
/** The type of an input, by the name that JSON Schema has for it. */
const TYPES = new Map(
  Object.entries({ string: "text", number: "number", integer: "number", boolean: "bool", object: "object", array: "list" }),
);
/** The types of inputs whose names JSON Schema does not have, apart from `any`. */
const OWN_TYPES = ["text", "bool", "list", "secret"];
const LOOP_OPTIONS = ["each", "times", "while", "until", "as", "concurrency"];

/**
 * Returns the definition of a module's default export, and the problems in it.
 * @param {unknown} flow
 */
export function compile(flow) {
  if (!(flow instanceof Workflow)) {
    const problem = { message: "The source exports no workflow.", remedy: 'Write export default workflow("Name").run([…]).' };
    return { definition: {}, problems: [problem] };
  }
  const inputs = inputsOf(flow);
  const graph = new GraphBuilder(inputs.map((input) => input.name));
  graph.line = flow.line;
  const start = graph.add("start", "start", {}, { as: "input" });
  const last = graph.sequence(flow.steps, [`${start}.run`]);
  if (graph.blocks.length === 1 && !graph.problems.length) {
    graph.problem("The workflow has no steps.", "List them in .run([…]).");
  }
  const returned = isPlain(flow.returned) ? schemaOf(flow.returned) : undefined;
  if (flow.returned !== undefined && !returned) {
    graph.problem(".returns() takes a JSON Schema.", "Name the results in its `properties`.");
  }
  graph.add("output", "output", { value: last }, { names: graph.outputNames(returned) });
  const { name, description, mcp } = flow;
  const { blocks, wires, problems } = graph;
  return { definition: { name, description, mcp, inputs, returns: returned, blocks, wires }, problems };
}

/**
 * Gathers the blocks and wires of a flow. It has a method for each form of a step, which takes the ends that lead to the
 * step and returns those that lead on.
 *
 * Journals store a digest of each block's settings and wires. The ids and the code that are made up here must therefore
 * stay as they are, or no earlier run could be continued.
 */
class GraphBuilder {
  /** @type {object[]} */
  blocks = [];
  /** @type {object[]} */
  wires = [];
  /** @type {{ line?: number, message: string, remedy: string }[]} */
  problems = [];
  /** @type {Map<string, number>} How many blocks have wanted each id. */
  ids = new Map();
  /** The names that a `ref` can start with at the current step. */
  visible = new Set(["input"]);
  /** @type {Set<string>} The names that steps have given with `.as()`. */
  results = new Set();
  /** @type {number | undefined} The line of the current step. */
  line;

  /** @param {string[]} inputs */
  constructor(inputs) {
    this.inputs = inputs;
  }

  /**
   * Reports a problem at the current line.
   * @param {string} message
   * @param {string} remedy
   */
  problem(message, remedy) {
    this.problems.push({ line: this.line, message, remedy });
  }

  /**
   * Adds a block with the wires that lead to it, and returns its id.
   * @param {string} kind
   * @param {string} wanted What its id is made from.
   * @param {Record<string, Ends>} wires The sources of its wires, by the port that they lead to.
   * @param {object} settings
   * @param {string} [title]
   */
  add(kind, wanted, wires, settings, title) {
    const slug = wanted.replace(/[^\p{L}\p{N}_-]+/gu, "-").replace(/^-|-$/g, "");
    const id = this.takeId(slug.slice(0, 60) || kind);
    this.blocks.push({ id, kind, title, settings, line: this.line });
    for (const [port, ends] of Object.entries(wires)) {
      for (const from of ends) this.wires.push({ from, to: `${id}.${port}`, line: this.line });
    }
    return id;
  }

  /**
   * Returns `base` if no block has that id, and otherwise `base` with the next free number.
   * @param {string} base
   */
  takeId(base) {
    let id = base;
    while (this.ids.has(id)) {
      const number = (this.ids.get(base) ?? 1) + 1;
      this.ids.set(base, number);
      id = `${base}-${number}`;
    }
    this.ids.set(id, 1);
    return id;
  }

  /**
   * Returns the path of a `ref` as a run reads it, and reports one that starts with an unknown name.
   * @param {string} path
   */
  resolve(path) {
    const first = path.split(/[.[?]/)[0];
    if (this.visible.has(first)) return path;
    if (this.inputs.includes(first)) return `input.${path}`;
    const known = [...this.visible, ...this.inputs].join(", ");
    this.problem(`ref("${path}") names neither an input nor an earlier step.`, `Name a step with .as(). Known here: ${known}.`);
    return path;
  }

  /**
   * Turns a value into a setting, in which each `ref` is a `{{path}}` and each function is code.
   * @param {unknown} value
   * @param {"literal" | "placeholders"} braces What `{{…}}` means in a text. In arguments, only a `ref` is filled in.
   * @returns {unknown}
   */
  template(value, braces) {
    if (value instanceof Ref) return `{{${this.resolve(value[PATH])}}}`;
    if (typeof value === "function") return this.code(value);
    if (typeof value === "string") {
      if (value.includes("%7B%7B%40")) {
        this.problem("A ref was encoded before it had a value.", "Pass it as it is. A request encodes its variables.");
      }
      const text = braces === "literal" ? value.replace(/\{\{(?![{@])/g, "{{'{{'}}") : value;
      return text.replace(/\{\{@(.*?)\}\}/g, (_, path) => `{{${this.resolve(path)}}}`);
    }
    if (Array.isArray(value)) return value.map((item) => this.template(item, braces));
    if (value === null || typeof value !== "object" || value instanceof Date) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.template(item, braces)]));
  }

  /**
   * Turns a function, a `ref` or a text into the code of a setting.
   * @param {unknown} code
   */
  code(code) {
    if (code === undefined) return undefined;
    if (typeof code === "function") return `(${code})(state)`;
    if (typeof code === "boolean" || isPlain(code)) {
      const remedy = 'A ref has no value yet to compare. Write it as text, such as "page.status === 200", or as a function of the results.';
      this.problem(`A condition is ${isPlain(code) ? "an object" : `always ${code}`}.`, remedy);
      return "false";
    }
    if (!(code instanceof Ref)) return String(code);
    const keys = this.resolve(code[PATH]).split(/[.[\]?]+/).filter(Boolean);
    const accesses = keys.map((key) => `?.[${JSON.stringify(key)}]`);
    return `state${accesses.join("")}`;
  }

  /**
   * Adds steps that run one after another.
   * @param {Steps} steps
   * @param {Ends} ends
   */
  sequence(steps, ends) {
    for (const step of /** @type {unknown[]} */ ([steps].flat(16))) {
      if (step instanceof Step) ends = this.addStep(step, ends);
      else this.problem(`A list of steps holds ${typeof step}.`, "Use step(), block(), parallel(), branch() or loop().");
    }
    return ends;
  }

  /**
   * Adds a step of any form, with its `.when()` before it and its `.catch()` after it.
   * @param {Step} step
   * @param {Ends} ends
   */
  addStep(step, ends) {
    this.line = step.line;
    /** @type {Ends} */
    const skipped = [];
    for (const condition of step.conditions) {
      const check = this.add("if", "when", { value: ends }, { condition: this.code(condition) });
      skipped.push(`${check}.false`);
      ends = [`${check}.true`];
    }
    const after = this[step.form](step, ends);
    if (step.name) {
      this.visible.add(step.name);
      this.results.add(step.name);
    }
    return [...after, ...this.addCatch(step, after), ...skipped];
  }

  /**
   * Adds the steps of a `.catch()`, wired from the ports by which the step fails.
   * @param {Step} step
   * @param {Ends} after Where the step leaves when all is well.
   * @returns {Ends}
   */
  addCatch(step, after) {
    if (!step.rescue) return [];
    const ports = FAILURE_PORTS.get(step.form === "block" ? String(step.subject) : step.form);
    if (!ports) {
      this.problem("This has no failure to .catch().", "Put it on a step, or on a block that sends, asks, evaluates or writes.");
      return [];
    }
    const [id] = after[0].split(".");
    const failures = ports.map((port) => `${id}.${port}`);
    return this.sequence(step.rescue, failures);
  }

  /**
   * Adds a `step()`. Arguments that a function computes get an `evaluate` block ahead of it.
   * @param {Step} step
   * @param {Ends} ends
   * @returns {Ends}
   */
  tool(step, ends) {
    const capability = String(step.subject ?? "");
    const wanted = step.name ?? (step.title ?? capability.split(/[./]/).at(-1) ?? "").toLowerCase();
    const isComputed = typeof step.given === "function";
    if (isComputed) {
      const evaluate = this.add("evaluate", `${wanted}-with`, { value: ends }, { code: this.code(step.given) });
      ends = [`${evaluate}.result`];
    }
    const given = isComputed ? "{{$}}" : this.template(step.given ?? {}, "literal");
    const id = this.add("tool", wanted, { run: ends }, { tool: capability, arguments: given, as: step.name }, step.title);
    return [`${id}.result`];
  }

  /**
   * Adds a `block()`, whose arguments are its settings.
   * @param {Step} step
   * @param {Ends} ends
   * @returns {Ends}
   */
  block(step, ends) {
    const kind = String(step.subject);
    const ports = PORTS.get(kind);
    if (!ports) {
      this.problem(`block() cannot be of the kind \`${kind}\`.`, `Use one of: ${[...PORTS.keys()].join(", ")}.`);
      return ends;
    }
    const [input, output] = ports;
    const given = typeof step.given === "function" ? { code: step.given } : (step.given ?? {});
    const settings = { ...Object(this.template(given, "placeholders")), as: step.name };
    const wanted = step.name ?? (step.title ?? kind).toLowerCase();
    const id = this.add(kind, wanted, { [input]: ends }, settings, step.title);
    return [`${id}.${output}`];
  }

  /**
   * Adds lanes that run side by side, and a block that lists their results. No lane sees the names of another.
   * @param {Step} step
   * @param {Ends} ends
   * @returns {Ends}
   */
  parallel(step, ends) {
    const visibleBefore = this.visible;
    const visibleAfter = new Set(this.visible);
    const lanes = step.parts.map((lane, index) => {
      this.visible = new Set(visibleBefore);
      const last = this.sequence(lane, ends);
      for (const name of this.visible) visibleAfter.add(name);
      return /** @type {const} */ ([`lane-${index + 1}`, last]);
    });
    this.visible = visibleAfter;
    this.line = step.line;
    const inputs = lanes.map(([port]) => port);
    if (inputs.length === 0) return ends;
    const settings = { inputs, value: inputs.map((port) => `{{${port}}}`), as: step.name };
    const join = this.add("value", step.name ?? "join", Object.fromEntries(lanes), settings);
    return [`${join}.value`];
  }

  /**
   * Adds an `if` and its two ways. A named branch also gets a block where they meet, which has that name.
   * @param {Step} step
   * @param {Ends} ends
   * @returns {Ends}
   */
  branch(step, ends) {
    if (step.subject instanceof Step || Array.isArray(step.subject) || isPlain(step.subject)) {
      this.problem("branch() takes its condition first.", "Write branch(condition, [steps], [other steps]).");
      return ends;
    }
    const check = this.add("if", "branch", { value: ends }, { condition: this.code(step.subject) });
    const afterTrue = this.sequence(step.parts[0], [`${check}.true`]);
    const afterFalse = this.sequence(step.parts[1], [`${check}.false`]);
    const last = [...afterTrue, ...afterFalse];
    this.line = step.line;
    if (!step.name) return last;
    const join = this.add("value", step.name, { run: last }, { value: "{{$}}", as: step.name });
    return [`${join}.value`];
  }

  /**
   * Adds a `for-each` or a `repeat` with its body, and a `collect` if the results of its rounds are wanted.
   * @param {Step} step
   * @param {Ends} ends
   * @returns {Ends}
   */
  loop(step, ends) {
    const rounds = /** @type {import("echolot").Rounds} */ (step.subject ?? {});
    const unknown = Object.keys(rounds).find((key) => !LOOP_OPTIONS.includes(key));
    const isEach = rounds.each !== undefined;
    const saysHowOften = isEach || rounds.times !== undefined || rounds.while || rounds.until;
    if (unknown || !saysHowOften) {
      const message = unknown ? `loop() has no option \`${unknown}\`.` : "loop() does not say how often.";
      this.problem(message, `It takes: ${LOOP_OPTIONS.join(", ")}.`);
      return ends;
    }
    const roundPort = isEach ? "item" : "index";
    const roundName = rounds.as ?? roundPort;
    /** @type {Record<string, unknown>} */
    const settings = { as: roundName, concurrency: rounds.concurrency };
    let id;
    if (isEach) {
      const list = this.add("value", "list", { run: ends }, { value: this.template(rounds.each, "literal") });
      id = this.add("for-each", "loop", { list: [`${list}.value`] }, settings);
    } else {
      settings.count = this.template(rounds.times, "literal");
      id = this.add("repeat", "loop", { run: ends }, settings);
    }

    const ownNames = [roundName, "index"].filter((name) => !this.visible.has(name));
    for (const name of ownNames) this.visible.add(name);
    const last = this.sequence(step.parts[0], [`${id}.${roundPort}`]);
    for (const name of ownNames) this.visible.delete(name);

    // The conditions come last, since they may refer to the names that the body gives.
    this.line = step.line;
    settings.while = this.code(rounds.while);
    settings.until = this.code(rounds.until);
    if (!isEach && !step.name) return [`${id}.done`];
    const collect = this.add("collect", step.name ?? "collect", { item: last }, { as: step.name });
    return [`${collect}.list`];
  }

  /**
   * Returns the names that `.returns()` lists, or else those of all named results. Returns nothing if no step gives any
   * of them, and the flow then gives its last result.
   * @param {any} returned
   */
  outputNames(returned) {
    const names = returned ? Object.keys(returned.properties ?? {}) : [...this.results];
    return names.some((name) => this.results.has(name)) ? names : undefined;
  }
}

/**
 * Returns the inputs that `.accepts()` describes, as a JSON Schema or as a table of fields.
 * @param {Workflow} flow
 */
function inputsOf({ accepted, line }) {
  const isSchema = (accepted?.type === "object" || accepted?.properties) && !listsFields(accepted);
  const fields = (isSchema ? accepted.properties : accepted) ?? {};
  return Object.entries(fields).map(([name, given]) => {
    const { description, default: fallback, ...schema } = typeof given === "string" ? { type: given } : { ...given };
    const type = TYPES.get(schema.type) ?? (OWN_TYPES.includes(schema.type) ? schema.type : "any");
    const required = isSchema ? [accepted.required].flat().includes(name) : fallback === undefined;
    const hasOtherKeywords = type === "any" && schema.type !== "any" && Object.keys(schema).length > 0;
    const isJsonSchema = TYPES.has(schema.type) || hasOtherKeywords;
    return { name, type, description, default: fallback, required, schema: isJsonSchema ? schema : undefined, line };
  });
}

/**
 * Returns the JSON Schema that `.returns()` was given, or makes one of a table of fields.
 * @param {Record<string, unknown>} returned
 */
function schemaOf(returned) {
  const hasKeyword = ["type", "properties", "anyOf", "oneOf", "allOf", "$ref"].some((key) => key in returned);
  if (hasKeyword && !listsFields(returned)) return returned;
  const properties = Object.entries(returned).map(([name, given]) => [name, typeof given === "string" ? { type: given } : given]);
  return { type: "object", properties: Object.fromEntries(properties), required: Object.keys(returned) };
}

/**
 * Whether an object has a key that is no schema keyword and describes a field, so that a `type` beside it is a field too.
 * @param {any} given
 */
function listsFields(given) {
  const keyword = /^(type|title|description|default|const|example|items|not|if|then|else|contains|x-.*)$|Items$|[pP]ropert(ies|yNames)$|^\$?def/;
  return Object.entries(given ?? {}).some(([key, value]) => !keyword.test(key) && isTypeName(value?.type ?? value));
}

/** @param {any} name */
function isTypeName(name) {
  return TYPES.has(name) || OWN_TYPES.includes(name) || name === "any";
}
