// The three kinds of question that a server can ask during a call.

import { dialog } from "../lib/dialog.js";
import { h, link } from "../lib/dom.js";
import { asText } from "../lib/format.js";
import { errorNotice, facts, field, select } from "../lib/parts.js";
import { call } from "../lib/rpc.js";

/** @import {Choice} from "../lib/dialog.js" */
/** @import {Field, Pair, Reply, ServerQuestion} from "../lib/wire.js" */

/** @type {Choice<Reply>} */
const CANCEL = { label: "Cancel" };
/** @type {Choice<Reply>} */
const DECLINE = { label: "Decline", run: () => "decline" };

/**
 * Puts a server's question to the person, and sends their reply.
 * @param {string} id
 * @param {ServerQuestion} question
 * @param {AbortSignal} signal It is aborted when the call has ended.
 */
export async function answerServer(id, question, signal) {
  const reply = await ask(question, signal);
  if (signal.aborted) return;
  // This fails if the server no longer waits, and the call's own outcome then says why.
  call("mcp.answer", { id, reply: reply ?? "cancel" }).catch(() => {});
}

/**
 * @param {ServerQuestion} question
 * @param {AbortSignal} signal
 */
function ask(question, signal) {
  if ("form" in question) return askForFields(question.form, signal);
  if ("page" in question) return askToOpenPage(question.page, signal);
  return askForModelReply(question["model-reply"], signal);
}

/**
 * @param {{message: string, fields: Field[], problems: string[]}} question
 * @param {AbortSignal} signal
 */
function askForFields({ message, fields, problems }, signal) {
  const inputs = fields.map((wanted) => ({ ...wanted, control: controlFor(wanted) }));
  const content = [
    h("p", "long", message),
    ...problems.map((problem) => errorNotice({ message: problem })),
    ...inputs.map(({ name, required, control, description }) =>
      field(required ? `${name} *` : name, control, description)),
  ];

  /** @returns {Reply} */
  function readFields() {
    const filledIn = inputs.filter(({ control }) => control.value !== "");
    return { fields: Object.fromEntries(filledIn.map(({ name, control }) => [name, control.value])) };
  }

  /** @type {Choice<Reply>} */
  const submit = { label: "Submit", tone: "primary", run: readFields };
  return dialog("The server asks for information", content, [CANCEL, DECLINE, submit], signal);
}

/** @param {Field} wanted */
function controlFor(wanted) {
  const initial = asText(wanted.default);
  const attributes = { "aria-label": wanted.name, required: wanted.required };
  if (wanted.choices.length === 0) return h("input", { ...attributes, value: initial, placeholder: wanted.expects });
  const choices = ["", ...wanted.choices];
  return select(choices.map((choice) => [choice, choice]), initial, attributes);
}

/**
 * @param {{message: string, url: string, host: string}} question
 * @param {AbortSignal} signal
 */
function askToOpenPage({ message, url, host }, signal) {
  const content = [
    h("p", "long", message),
    facts([["Host", h("strong", {}, host)], ["Address", h("code", {}, url)]]),
    h("div", "row", link(url, "Open in browser", { class: "button" })),
  ];
  /** @type {Choice<Reply>} */
  const done = { label: "Done", tone: "primary", run: () => "done" };
  return dialog("The server asks you to open a page", content, [CANCEL, DECLINE, done], signal);
}

/**
 * @param {{messages: Pair[]}} question
 * @param {AbortSignal} signal
 */
function askForModelReply({ messages }, signal) {
  const reply = h("textarea", { rows: 4, required: true, autofocus: true });
  const content = [
    facts(messages.map(({ name: role, value: text }) => [role, h("div", "long", text)])),
    field("Your reply, in the model's place", reply),
  ];
  /** @type {Choice<Reply>} */
  const send = { label: "Send reply", tone: "primary", run: () => ({ text: reply.value }) };
  return dialog("The server asks for a model reply", content, [DECLINE, send], signal);
}
