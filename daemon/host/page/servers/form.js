// A form for a JSON Schema. It yields JSON text and not a value, so that `{{variables}}` and long numbers stay as typed.

import { h } from "../lib/dom.js";
import { asText } from "../lib/format.js";
import { select } from "../lib/parts.js";

/** @import {Json} from "../lib/types.js" */
/** @typedef {{name: string, required: boolean, kind: string, choices?: unknown[], description: string, initial: unknown, sample?: unknown, items?: string}} Parameter */

const SAMPLE_DEPTH = 3;

/**
 * @param {Json | undefined} schema
 * @returns {Parameter[]}
 */
export function parametersOf(schema) {
  const root = unwrapped(schema, schema);
  const required = Array.isArray(root.required) ? root.required : [];
  return Object.entries(root.properties ?? {}).map(([name, property]) => {
    const own = unwrapped(schema, property);
    const [kind, items, sample] = [kindOf(own), kindOf(unwrapped(schema, own.items)), sampleOf(schema, own, SAMPLE_DEPTH)];
    return { name, required: required.includes(name), kind, choices: choicesOf(own), description: asText(own.description), initial: own.default, sample, items };
  });
}

/** @type {(schema: Json) => string} */
const kindOf = (schema) => [schema.type].flat().find((it) => typeof it === "string" && it !== "null") ?? "any";

/**
 * @param {Json} schema
 * @returns {unknown[] | undefined}
 */
function choicesOf(schema) {
  const branches = schema.oneOf ?? schema.anyOf ?? [schema];
  if (Array.isArray(schema.enum)) return schema.enum;
  if (Array.isArray(branches) && branches.length > 0 && branches.every((it) => it?.const !== undefined)) return branches.map((it) => it.const);
  return kindOf(schema) === "boolean" ? [true, false] : undefined;
}

/**
 * A value to start from, which shows the shape.
 * @param {Json | undefined} root
 * @param {Json} schema
 * @param {number} depth
 * @returns {unknown}
 */
function sampleOf(root, schema, depth) {
  /** @param {unknown} inner */
  const sample = (inner) => sampleOf(root, unwrapped(root, inner), depth - 1);
  if (schema.default !== undefined) return schema.default;
  switch (choicesOf(schema) ? "choice" : kindOf(schema)) {
    case "choice": return choicesOf(schema)?.[0] ?? null;
    case "string": return "";
    case "number": case "integer": return schema.minimum ?? 0;
    case "array": return depth > 0 && unwrapped(root, schema.items).properties ? [sample(schema.items)] : [];
    case "object": return Object.fromEntries(Object.entries(depth > 0 ? (schema.properties ?? {}) : {}).map(([name, inner]) => [name, sample(inner)]));
    default: return null;
  }
}

/**
 * Looks through references, and through a union of one type and null.
 * @param {Json | undefined} root
 * @param {any} schema
 * @returns {Json}
 */
function unwrapped(root, schema) {
  let merged = { ...schema };
  for (let depth = 0; depth < 8; depth++) {
    const { $ref, anyOf, oneOf, allOf, ...rest } = merged;
    const branches = [anyOf, oneOf, allOf].flat().filter((branch) => branch && branch.type !== "null");
    /** @type {(at: any, key: string) => any} */
    const step = (at, key) => at?.[key.replaceAll("~1", "/").replaceAll("~0", "~")];
    const inner = typeof $ref === "string" ? $ref.split("/").slice(1).reduce(step, root) : branches.length === 1 && branches[0];
    if (!inner) break;
    merged = { ...inner, ...rest };
  }
  return merged;
}

/** @param {Parameter[]} parameters */
export function form(parameters) {
  const fields = parameters.map((parameter) => ({ parameter, control: control(parameter) }));
  const element = h("div", "stack", fields.map(({ parameter: { name, required, kind, description }, control }) =>
    h("label", { class: "field", title: description },
      h("span", "label", h("span", "mono", name), required && h("span", { class: "required", title: "required" }, " *"), h("span", "kind", kind)),
      control,
      description && h("span", "hint", description))));
  return {
    element,
    /** @param {boolean} withBlanks Also the fields that are empty, for a person to fill in as JSON. */
    text(withBlanks = false) {
      const members = fields.filter(({ control }) => withBlanks || control.value !== "").map(({ parameter, control }) => {
        const blank = JSON.stringify(parameter.sample === undefined ? "" : parameter.sample);
        return `  ${JSON.stringify(parameter.name)}: ${control.value === "" ? blank : asJson(parameter, control.value)}`;
      });
      return members.length > 0 ? `{\n${members.join(",\n")}\n}` : "{}";
    },
  };
}

/** @param {Parameter} parameter */
function control({ name, required, kind, choices, initial, sample }) {
  const isNested = ["array", "object"].includes(kind);
  const placeholder = asText(isNested ? sample : initial);
  const attributes = { "aria-label": name, "aria-required": String(required), placeholder, spellcheck: "false" };
  if (choices) {
    /** @type {[string, string][]} */
    const options = choices.map((choice) => [JSON.stringify(choice), asText(choice) || JSON.stringify(choice)]);
    return select([["", initial === undefined ? "" : `Default: ${asText(initial)}`], ...options], "", attributes);
  }
  // An input would drop the line breaks of pasted text.
  if (kind === "string") return h("textarea", { ...attributes, class: "text", rows: 1 });
  return isNested ? h("textarea", { ...attributes, rows: 2 }) : h("input", attributes);
}

/**
 * What is no JSON goes as text, and the check against the schema then says what was expected.
 * @param {Pick<Parameter, "kind" | "choices" | "items">} parameter
 * @param {string} typed
 * @returns {string}
 */
function asJson({ kind, choices, items }, typed) {
  if (choices) return typed;
  if (kind === "string") return quoted(typed);
  if (kind === "array" && !/^\s*[[{]/.test(typed)) return `[${typed.split(",").map((item) => asJson({ kind: items ?? "any" }, item.trim())).join(", ")}]`;
  try {
    JSON.parse(typed.replace(/\{\{[^{}]+\}\}/g, "0"));
    return typed.trim();
  } catch {
    return quoted(typed);
  }
}

/**
 * A variable's own quotes are not the string's, so they are left as they are.
 * @param {string} text
 */
function quoted(text) {
  return `"${text.split(/(\{\{[^{}]+\}\})/).map((part, index) => (index % 2 ? part : JSON.stringify(part).slice(1, -1))).join("")}"`;
}
