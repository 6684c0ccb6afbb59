// A form for a JSON Schema. It yields JSON text and not a value, so that `{{variables}}` and long numbers stay as typed.

import { h } from "../lib/dom.js";
import { asText } from "../lib/format.js";
import { select } from "../lib/parts.js";

/** @import {Json} from "../lib/types.js" */
/** @typedef {{name: string, required: boolean, kind: string, choices?: unknown[], description: string, initial: unknown}} Parameter */

/** @type {Record<string, string>} */
const BLANKS = { string: '""', number: "0", integer: "0", boolean: "false", array: "[]", object: "{}" };

/**
 * @param {Json | undefined} schema
 * @returns {Parameter[]}
 */
export function parametersOf(schema) {
  const root = unwrapped(schema, schema);
  const required = Array.isArray(root.required) ? root.required : [];
  return Object.entries(root.properties ?? {}).map(([name, property]) => {
    const own = unwrapped(schema, property);
    const kind = [own.type].flat().find((it) => typeof it === "string" && it !== "null") ?? "any";
    const choices = Array.isArray(own.enum) ? own.enum : kind === "boolean" ? [true, false] : undefined;
    return { name, required: required.includes(name), kind, choices, description: asText(own.description), initial: own.default };
  });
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
        const blank = parameter.initial === undefined ? (BLANKS[parameter.kind] ?? "null") : JSON.stringify(parameter.initial);
        return `  ${JSON.stringify(parameter.name)}: ${control.value === "" ? blank : asJson(parameter, control.value)}`;
      });
      return members.length > 0 ? `{\n${members.join(",\n")}\n}` : "{}";
    },
  };
}

/** @param {Parameter} parameter */
function control({ name, required, kind, choices, initial }) {
  const placeholder = initial === undefined ? (BLANKS[kind]?.match(/^[[{].*/)?.[0] ?? "") : asText(initial);
  const attributes = { "aria-label": name, "aria-required": String(required), placeholder, spellcheck: "false" };
  if (choices) {
    /** @type {[string, string][]} */
    const options = choices.map((choice) => [JSON.stringify(choice), asText(choice) || JSON.stringify(choice)]);
    return select([["", initial === undefined ? "" : `Default: ${asText(initial)}`], ...options], "", attributes);
  }
  return ["array", "object"].includes(kind) ? h("textarea", { ...attributes, rows: 2 }) : h("input", attributes);
}

/**
 * What is no JSON goes as text, and the check against the schema then says what was expected.
 * @param {Parameter} parameter
 * @param {string} typed
 */
function asJson({ kind, choices }, typed) {
  if (choices) return typed;
  if (kind === "string") return quoted(typed);
  try {
    JSON.parse(typed.replace(/\{\{[^{}]+\}\}/g, "0"));
    return typed.trim();
  } catch {
    return kind === "array" && !/^\s*\[/.test(typed) ? `[${typed.split(",").map((item) => quoted(item.trim())).join(", ")}]` : quoted(typed);
  }
}

/**
 * A variable's own quotes are not the string's, so they are left as they are.
 * @param {string} text
 */
function quoted(text) {
  return `"${text.split(/(\{\{[^{}]+\}\})/).map((part, index) => (index % 2 ? part : JSON.stringify(part).slice(1, -1))).join("")}"`;
}
