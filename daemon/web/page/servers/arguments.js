// The controls in which the arguments of a call are typed.

import { h } from "../lib/dom.js";
import { asText } from "../lib/format.js";
import { field, switcher } from "../lib/parts.js";
import { parameterForm } from "./form.js";
import { offerName } from "./offer.js";
import { parametersOf } from "./schema.js";

/** @import {JsonObject} from "../lib/rpc.js" */
/** @import {CallServer, Subject} from "../lib/wire.js" */
/** @import {Offer} from "./offer.js" */
/** @import {Parameter} from "./schema.js" */

/** @typedef {Pick<CallServer, "subject" | "arguments">} TypedCall What the person wants to call, and with what. */

/**
 * @typedef {object} ArgumentsEditor
 * @property {HTMLElement} [element] It is missing if there is nothing to type.
 * @property {() => TypedCall} read
 */

/**
 * @param {Offer} offer
 * @returns {ArgumentsEditor}
 */
export function argumentsEditor(offer) {
  const name = offerName(offer);
  switch (offer.kind) {
    case "resource":
      return { read: () => ({ subject: { resource: name }, arguments: null }) };
    case "template":
      return uriEditor(name);
    case "tool":
      return formOrJsonEditor({ tool: name }, parametersOf(offer.item.inputSchema));
    case "prompt":
      return formOrJsonEditor({ prompt: name }, (offer.item.arguments ?? []).map(promptParameter));
  }
}

/**
 * @param {string} template
 * @returns {ArgumentsEditor}
 */
function uriEditor(template) {
  const uri = h("input", { value: template, spellcheck: "false" });
  return {
    element: field("URI", uri, "Replace each part in braces."),
    read: () => ({ subject: { resource: uri.value }, arguments: null }),
  };
}

/**
 * @param {JsonObject} argument
 * @returns {Parameter}
 */
function promptParameter(argument) {
  return {
    name: asText(argument.name),
    required: argument.required === true,
    type: "string",
    description: asText(argument.description),
  };
}

/**
 * A form, and a text area for the same arguments as JSON. A call sends the one that is shown.
 * @param {Subject} subject
 * @param {Parameter[]} parameters
 * @returns {ArgumentsEditor}
 */
function formOrJsonEditor(subject, parameters) {
  const form = parameterForm(parameters);
  const json = h("textarea", { rows: 10, "aria-label": "Arguments as JSON", spellcheck: "false", hidden: true });
  const unusedJsonNote = h("p", { class: "muted", hidden: true },
    "Your JSON is kept until you change the form. A call from here sends the form.");
  /** The text that the form last put into the text area. */
  let jsonFromForm = "";

  /** @param {string} mode */
  function switchMode(mode) {
    const isJson = mode === "json";
    // JSON that was edited stays, unless the form has changed since.
    if (isJson && form.jsonWithBlanks() !== jsonFromForm) {
      jsonFromForm = form.jsonWithBlanks();
      json.value = jsonFromForm;
    }
    json.hidden = !isJson;
    form.element.hidden = isJson;
    unusedJsonNote.hidden = isJson || json.value === jsonFromForm;
  }

  const heading = h("div", "row between",
    h("h3", {}, parameters.length > 0 ? "Arguments" : "No arguments"),
    switcher([["form", "Form"], ["json", "JSON"]], "form", switchMode));
  return {
    element: h("div", "stack", heading, unusedJsonNote, form.element, json),
    read: () => ({ subject, arguments: json.hidden ? form.json() : json.value }),
  };
}
