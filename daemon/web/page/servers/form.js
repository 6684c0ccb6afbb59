// A form for a call's parameters. It yields JSON text and not a value, so that `{{variables}}` and long numbers stay as
// they were typed.

import { h } from "../lib/dom.js";
import { asText } from "../lib/format.js";
import { select } from "../lib/parts.js";

/** @import {LabelledValue} from "../lib/parts.js" */
/** @import {Parameter} from "./schema.js" */

/** @typedef {{parameter: Parameter, control: HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement}} FormField */

/** @param {Parameter[]} parameters */
export function parameterForm(parameters) {
  const fields = parameters.map((parameter) => ({ parameter, control: controlFor(parameter) }));
  return {
    element: h("div", "stack", fields.map(labelledControl)),
    /** The fields that are filled in, as a JSON object. */
    json: () => objectJson(fields.filter(({ control }) => control.value !== "")),
    /** All fields as a JSON object, with a sample in each empty one for a person to fill in. */
    jsonWithBlanks: () => objectJson(fields),
  };
}

/** @param {FormField} field */
function labelledControl({ parameter, control }) {
  const { name, required, type, description } = parameter;
  return h("label", { class: "field", title: description },
    h("span", "label",
      h("span", "mono", name),
      required && h("span", { class: "required", title: "required" }, " *"),
      h("span", "kind", type)),
    control,
    description && h("span", "hint", description));
}

/** @param {Parameter} parameter */
function controlFor({ name, required, type, choices, defaultValue, sample }) {
  const isNested = type === "array" || type === "object";
  const placeholder = asText(isNested ? sample : defaultValue);
  const attributes = { "aria-label": name, "aria-required": String(required), placeholder, spellcheck: "false" };
  if (choices) {
    /** @type {LabelledValue[]} */
    const options = [["", defaultValue === undefined ? "" : `Default: ${asText(defaultValue)}`]];
    for (const choice of choices) {
      const json = JSON.stringify(choice);
      options.push([json, asText(choice) || json]);
    }
    return select(options, "", attributes);
  }
  // A string gets a text area, since an input would drop the line breaks of pasted text.
  if (type === "string") return h("textarea", { ...attributes, class: "text", rows: 1 });
  if (isNested) return h("textarea", { ...attributes, rows: 2 });
  return h("input", attributes);
}

/** @param {FormField[]} fields */
function objectJson(fields) {
  if (fields.length === 0) return "{}";
  const members = fields.map((field) => `  ${JSON.stringify(field.parameter.name)}: ${fieldJson(field)}`);
  return `{\n${members.join(",\n")}\n}`;
}

/** @param {FormField} field */
function fieldJson({ parameter, control }) {
  if (control.value === "") return JSON.stringify(parameter.sample === undefined ? "" : parameter.sample);
  // The value of each option is JSON already.
  if (parameter.choices) return control.value;
  return typedJson(control.value, parameter.type, parameter.itemType);
}

/**
 * Turns what was typed into JSON. What is no JSON goes as a string, and the check against the schema then says what was
 * expected.
 * @param {string} typed
 * @param {string} type
 * @param {string} itemType
 * @returns {string}
 */
function typedJson(typed, type, itemType = "any") {
  if (type === "string") return stringJson(typed);
  const isCommaList = type === "array" && !/^\s*[[{]/.test(typed);
  if (isCommaList) {
    const items = typed.split(",").map((item) => typedJson(item.trim(), itemType));
    return `[${items.join(", ")}]`;
  }
  return isJsonTemplate(typed) ? typed.trim() : stringJson(typed);
}

/**
 * Whether a text is JSON once its `{{variables}}` have values.
 * @param {string} text
 */
function isJsonTemplate(text) {
  try {
    JSON.parse(text.replace(/\{\{[^{}]+\}\}/g, "0"));
    return true;
  } catch {
    return false;
  }
}

/**
 * Quotes a text. The quotes within a `{{variable}}` are not the string's, so they are left as they are.
 * @param {string} text
 */
function stringJson(text) {
  // Splitting at a group puts the variables at the odd indices.
  const parts = text.split(/(\{\{[^{}]+\}\})/);
  const escaped = parts.map((part, index) => (index % 2 === 1 ? part : JSON.stringify(part).slice(1, -1)));
  return `"${escaped.join("")}"`;
}
