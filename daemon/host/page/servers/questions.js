// The three kinds of question that a server can ask during a call.

import { dialog } from "../lib/dialog.js";
import { h, link } from "../lib/dom.js";
import { asText } from "../lib/format.js";
import { facts, field, problem, select } from "../lib/parts.js";
import { call } from "../lib/rpc.js";

/** @import {Json, Pair} from "../lib/types.js" */
/** @typedef {{name: string, description: string | null, expects: string, default: unknown, required: boolean, choices: string[]}} Field */

const DECLINE = { label: "Decline", run: () => "decline" };

/**
 * @param {string} id
 * @param {Json} question
 * @param {AbortSignal} signal Set when the call has ended.
 */
export async function answer(id, question, signal) {
  const reply = await (question.form ? form(question.form, signal) : question.page ? page(question.page, signal) : modelReply(question["model-reply"], signal));
  // It fails if the server no longer waits, and the call's own outcome then says why.
  if (!signal.aborted) call("mcp.answer", { id, reply: reply ?? "cancel" }).catch(() => {});
}

/**
 * @param {{message: string, fields: Field[], problems: string[]}} question
 * @param {AbortSignal} signal
 */
function form({ message, fields, problems }, signal) {
  const controls = fields.map((it) => {
    const [initial, attributes] = [asText(it.default), { "aria-label": it.name, required: it.required }];
    /** @type {[string, string][]} */
    const options = ["", ...it.choices].map((choice) => [choice, choice]);
    const control = it.choices.length > 0 ? select(options, initial, attributes) : h("input", { ...attributes, value: initial, placeholder: it.expects });
    return { name: it.name, control, row: field(it.required ? `${it.name} *` : it.name, control, it.description ?? undefined) };
  });
  const run = () => ({ fields: Object.fromEntries(controls.filter((it) => it.control.value !== "").map((it) => [it.name, it.control.value])) });
  const content = [h("p", "long", message), ...problems.map((text) => problem({ code: "", message: text })), ...controls.map((it) => it.row)];
  return dialog("The server asks for information", content, [{ label: "Cancel" }, DECLINE, { label: "Submit", tone: "primary", run }], signal);
}

/**
 * @param {{message: string, url: string, host: string}} question
 * @param {AbortSignal} signal
 */
function page({ message, url, host }, signal) {
  const content = [h("p", "long", message), facts([["Host", h("strong", {}, host)], ["Address", h("code", {}, url)]]), h("div", "row", link(url, "Open in browser", { class: "button" }))];
  return dialog("The server asks you to open a page", content, [{ label: "Cancel" }, DECLINE, { label: "Done", tone: "primary", run: () => "done" }], signal);
}

/**
 * @param {{messages: Pair[]}} question
 * @param {AbortSignal} signal
 */
function modelReply({ messages }, signal) {
  const reply = h("textarea", { rows: 4, required: true, autofocus: true });
  const content = [facts(messages.map(({ name, value }) => [name, h("div", "long", value)])), field("Your reply, in the model's place", reply)];
  return dialog("The server asks for a model reply", content, [DECLINE, { label: "Send reply", tone: "primary", run: () => ({ text: reply.value }) }], signal);
}
