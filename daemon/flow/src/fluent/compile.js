// Makes a flow's definition of what its source said. Wires carry the order, and names carry the values.

import { PATH, Ref, Step, Workflow, isPlain } from "echolot";

/** @typedef {string[]} Ends The ports of which one will have the result so far. */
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
const MISHAPS = new Map(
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
const TYPES = new Map(
  Object.entries({ string: "text", number: "number", integer: "number", boolean: "bool", object: "object", array: "list" }),
);
const ROUNDS = ["each", "times", "while", "until", "as", "concurrency"];

class Graph {
  /** @type {object[]} */ blocks = [];
  /** @type {object[]} */ wires = [];
  /** @type {{ line?: number, message: string, remedy: string }[]} */ problems = [];
  /** How many blocks have wanted each id. @type {Map<string, number>} */ ids = new Map();
  /** What a `ref` can start with here. */ visible = new Set(["input"]);
  /** @type {Set<string>} */ results = new Set();
  /** @type {number | undefined} */ line;

  /** @param {string[]} inputs */
  constructor(inputs) {
    this.inputs = inputs;
  }

  /** @param {string} message @param {string} remedy */
  problem(message, remedy) {
    this.problems.push({ line: this.line, message, remedy });
  }

  /**
   * @param {string} kind
   * @param {string} wanted Its id, if that is free.
   * @param {Record<string, Ends>} wires By the port that they lead to.
   * @param {object} settings
   * @param {string} [title]
   */
  add(kind, wanted, wires, settings, title) {
    const base = wanted.replace(/[^\p{L}\p{N}_-]+/gu, "-").replace(/^-|-$/g, "").slice(0, 60) || kind;
    let id = base;
    while (this.ids.has(id)) id = `${base}-${this.ids.set(base, (this.ids.get(base) ?? 1) + 1).get(base)}`;
    this.ids.set(id, 1);
    this.blocks.push({ id, kind, title, settings, line: this.line });
    for (const [port, ends] of Object.entries(wires)) {
      for (const from of ends) this.wires.push({ from, to: `${id}.${port}`, line: this.line });
    }
    return id;
  }

  /** @param {string} path */
  resolve(path) {
    const first = path.split(/[.[?]/)[0];
    if (this.visible.has(first)) return path;
    if (this.inputs.includes(first)) return `input.${path}`;
    const known = [...this.visible, ...this.inputs].join(", ");
    this.problem(`ref("${path}") names neither an input nor an earlier step.`, `Name a step with .as(). Known here: ${known}.`);
    return path;
  }

  /** @param {unknown} value @param {boolean} keepsBraces For arguments, where only a `ref` is filled in. @returns {unknown} */
  template(value, keepsBraces) {
    if (value instanceof Ref) return `{{${this.resolve(value[PATH])}}}`;
    if (typeof value === "function") return this.code(value);
    if (typeof value === "string") {
      if (value.includes("%7B%7B%40")) this.problem("A ref was encoded before it had a value.", "Pass it as it is. A request encodes its variables.");
      const text = keepsBraces ? value.replace(/\{\{(?![{@])/g, "{{'{{'}}") : value;
      return text.replace(/\{\{@(.*?)\}\}/g, (_, path) => `{{${this.resolve(path)}}}`);
    }
    if (Array.isArray(value)) return value.map((item) => this.template(item, keepsBraces));
    if (value === null || typeof value !== "object" || value instanceof Date) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.template(item, keepsBraces)]));
  }

  /** @param {unknown} code */
  code(code) {
    if (typeof code === "function") return `(${code})(state)`;
    if (typeof code === "boolean" || isPlain(code)) {
      const remedy = 'A ref has no value yet to compare. Write it as text, such as "page.status === 200", or as a function of the results.';
      this.problem(`A condition is ${isPlain(code) ? "an object" : `always ${code}`}.`, remedy);
      return "false";
    }
    if (!(code instanceof Ref)) return code === undefined ? undefined : String(code);
    const steps = this.resolve(code[PATH]).split(/[.[\]?]+/).filter(Boolean);
    return `state${steps.map((step) => `?.[${JSON.stringify(step)}]`).join("")}`;
  }

  /** @param {Steps} steps @param {Ends} ends */
  sequence(steps, ends) {
    for (const step of /** @type {unknown[]} */ ([steps].flat(16))) {
      if (step instanceof Step) ends = this.conditional(step, ends);
      else this.problem(`A list of steps holds ${typeof step}.`, "Use step(), block(), parallel(), branch() or loop().");
    }
    return ends;
  }

  /** @param {Step} step @param {Ends} ends */
  conditional(step, ends) {
    this.line = step.line;
    /** @type {Ends} */
    const skipped = [];
    for (const condition of step.conditions) {
      const check = this.add("if", "when", { value: ends }, { condition: this.code(condition) });
      skipped.push(`${check}.false`);
      ends = [`${check}.true`];
    }
    const after = this[step.form](step, ends);
    if (step.name) for (const names of [this.visible, this.results]) names.add(step.name);
    return [...after, ...this.rescued(step, after), ...skipped];
  }

  /** @param {Step} step @param {Ends} after Where it leaves when all is well. @returns {Ends} */
  rescued(step, after) {
    if (!step.rescue) return [];
    const ports = MISHAPS.get(step.form === "block" ? String(step.subject) : step.form);
    if (ports) return this.sequence(step.rescue, ports.map((port) => `${after[0].split(".")[0]}.${port}`));
    this.problem("This has no failure to .catch().", "Put it on a step, or on a block that sends, asks, evaluates or writes.");
    return [];
  }

  /** @param {Step} step @param {Ends} ends @returns {Ends} */
  tool(step, ends) {
    const capability = String(step.subject ?? "");
    const wanted = step.name ?? (step.title ?? capability.split(/[./]/).at(-1) ?? "").toLowerCase();
    const isComputed = typeof step.given === "function";
    if (isComputed) ends = [`${this.add("evaluate", `${wanted}-with`, { value: ends }, { code: this.code(step.given) })}.result`];
    const given = isComputed ? "{{$}}" : this.template(step.given ?? {}, true);
    return [`${this.add("tool", wanted, { run: ends }, { tool: capability, arguments: given, as: step.name }, step.title)}.result`];
  }

  /** @param {Step} step @param {Ends} ends @returns {Ends} */
  block(step, ends) {
    const kind = String(step.subject);
    const [into, out] = PORTS.get(kind) ?? [];
    if (!into) this.problem(`block() cannot be of the kind \`${kind}\`.`, `Use one of: ${[...PORTS.keys()].join(", ")}.`);
    if (!into) return ends;
    const given = typeof step.given === "function" ? { code: step.given } : (step.given ?? {});
    const settings = { ...Object(this.template(given, false)), as: step.name };
    return [`${this.add(kind, step.name ?? (step.title ?? kind).toLowerCase(), { [into]: ends }, settings, step.title)}.${out}`];
  }

  /** @param {Step} step @param {Ends} ends @returns {Ends} */
  parallel(step, ends) {
    const [before, after] = [this.visible, new Set(this.visible)];
    const lanes = step.parts.map((lane, index) => {
      this.visible = new Set(before);
      const last = this.sequence(lane, ends);
      for (const name of this.visible) after.add(name);
      return /** @type {const} */ ([`lane-${index + 1}`, last]);
    });
    [this.visible, this.line] = [after, step.line];
    const inputs = lanes.map(([port]) => port);
    const settings = { inputs, value: inputs.map((port) => `{{${port}}}`), as: step.name };
    return lanes.length ? [`${this.add("value", step.name ?? "join", Object.fromEntries(lanes), settings)}.value`] : ends;
  }

  /** @param {Step} step @param {Ends} ends @returns {Ends} */
  branch(step, ends) {
    if (step.subject instanceof Step || Array.isArray(step.subject) || isPlain(step.subject)) {
      this.problem("branch() takes its condition first.", "Write branch(condition, [steps], [other steps]).");
      return ends;
    }
    const check = this.add("if", "branch", { value: ends }, { condition: this.code(step.subject) });
    const last = [...this.sequence(step.parts[0], [`${check}.true`]), ...this.sequence(step.parts[1], [`${check}.false`])];
    this.line = step.line;
    return step.name ? [`${this.add("value", step.name, { run: last }, { value: "{{$}}", as: step.name })}.value`] : last;
  }

  /** @param {Step} step @param {Ends} ends @returns {Ends} */
  loop(step, ends) {
    const rounds = /** @type {import("echolot").Rounds} */ (step.subject ?? {});
    const unknown = Object.keys(rounds).find((key) => !ROUNDS.includes(key));
    const isEach = rounds.each !== undefined;
    if (unknown || !(isEach || rounds.times !== undefined || rounds.while || rounds.until)) {
      this.problem(unknown ? `loop() has no option \`${unknown}\`.` : "loop() does not say how often.", `It takes: ${ROUNDS.join(", ")}.`);
      return ends;
    }
    const shared = { as: rounds.as ?? (isEach ? "item" : "index"), concurrency: rounds.concurrency };
    if (isEach) ends = [`${this.add("value", "list", { run: ends }, { value: this.template(rounds.each, true) })}.value`];
    /** @type {Record<string, unknown>} */
    const settings = isEach ? shared : { ...shared, count: this.template(rounds.times, true) };
    const id = this.add(isEach ? "for-each" : "repeat", "loop", { [isEach ? "list" : "run"]: ends }, settings);

    const own = [shared.as, "index"].filter((name) => !this.visible.has(name));
    for (const name of own) this.visible.add(name);
    const last = this.sequence(step.parts[0], [`${id}.${isEach ? "item" : "index"}`]);
    for (const name of own) this.visible.delete(name);
    this.line = step.line;
    Object.assign(settings, { while: this.code(rounds.while), until: this.code(rounds.until) });
    if (!isEach && !step.name) return [`${id}.done`];
    return [`${this.add("collect", step.name ?? "collect", { item: last }, { as: step.name })}.list`];
  }

  /** What `returns` names, or else every named result. With neither, the flow gives its last result. @param {any} returned */
  outputNames(returned) {
    const promised = Object.keys(returned?.properties ?? {});
    const names = returned ? promised : [...this.results];
    return names.some((name) => this.results.has(name)) ? names : undefined;
  }
}

/** Whether it has a key that is no keyword and describes a field, so that a `type` beside it is a field too. @param {any} given */
function listsFields(given) {
  const isKeyword = /^(type|title|description|default|const|example|items|not|if|then|else|contains|x-.*)$|Items$|[pP]ropert(ies|yNames)$|^\$?def/;
  const isType = (/** @type {any} */ it) => TYPES.has(it) || ["text", "bool", "list", "secret", "any"].includes(it);
  return Object.entries(given ?? {}).some(([key, value]) => !isKeyword.test(key) && isType(value?.type ?? value));
}

/** Its `properties` alone may stand for a schema. @param {Record<string, unknown>} returned */
function schemaOf(returned) {
  if (["type", "properties", "anyOf", "oneOf", "allOf", "$ref"].some((key) => key in returned) && !listsFields(returned)) return returned;
  const properties = Object.entries(returned).map(([name, given]) => [name, typeof given === "string" ? { type: given } : given]);
  return { type: "object", properties: Object.fromEntries(properties), required: Object.keys(returned) };
}

/** @param {Workflow} flow */
function inputsOf({ accepted, line }) {
  const isSchema = (accepted?.type === "object" || accepted?.properties) && !listsFields(accepted);
  return Object.entries((isSchema ? accepted.properties : accepted) ?? {}).map(([name, given]) => {
    const { description, default: fallback, ...schema } = typeof given === "string" ? { type: given } : { ...given };
    const type = TYPES.get(schema.type) ?? (["text", "bool", "list", "secret"].includes(schema.type) ? schema.type : "any");
    const required = isSchema ? [accepted.required].flat().includes(name) : fallback === undefined;
    const isJsonSchema = TYPES.has(schema.type) || (type === "any" && schema.type !== "any" && Object.keys(schema).length > 0);
    return { name, type, description, default: fallback, required, schema: isJsonSchema ? schema : undefined, line };
  });
}

/** @param {unknown} flow */
export function compile(flow) {
  if (!(flow instanceof Workflow)) {
    const problem = { message: "The source exports no workflow.", remedy: 'Write export default workflow("Name").run([…]).' };
    return { definition: {}, problems: [problem] };
  }
  const inputs = inputsOf(flow);
  const graph = new Graph(inputs.map((input) => input.name));
  graph.line = flow.line;
  const last = graph.sequence(flow.steps, [`${graph.add("start", "start", {}, { as: "input" })}.run`]);
  if (graph.blocks.length === 1 && !graph.problems.length) graph.problem("The workflow has no steps.", "List them in .run([…]).");
  const returned = isPlain(flow.returned) ? schemaOf(flow.returned) : undefined;
  if (flow.returned !== undefined && !returned) graph.problem(".returns() takes a JSON Schema.", "Name the results in its `properties`.");
  graph.add("output", "output", { value: last }, { names: graph.outputNames(returned) });
  const { name, description, mcp } = flow;
  const { blocks, wires, problems } = graph;
  return { definition: { name, description, mcp, inputs, returns: returned, blocks, wires }, problems };
}
