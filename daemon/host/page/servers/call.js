// The panel in which a tool, a resource or a prompt is called.

import { dialog } from "../lib/dialog.js";
import { button, fill, h } from "../lib/dom.js";
import { asText } from "../lib/format.js";
import { field, problem, prose, switcher } from "../lib/parts.js";
import { call } from "../lib/rpc.js";
import { nameOf } from "./cards/offers.js";
import { form, parametersOf } from "./form.js";
import { answer } from "./questions.js";
import { result } from "./result.js";

/** @import {Json, Offer} from "../lib/types.js" */
/** @import {Session} from "./session.js" */

const MAX_REMARKS = 20;
/** Long, since the person has a button to cancel. */
const CALL_TIMEOUT_MS = 3_600_000;

/**
 * Returns what closes it, which also cancels a call under way.
 * @param {HTMLElement} panel
 * @param {Session} session
 * @param {Offer} offer
 */
export function callPanel(panel, session, offer) {
  const { element: inputs, read } = argumentsOf(offer);
  const [remarks, outcome, buttons] = [h("div", "muted"), h("div", { class: "stack", "aria-live": "polite" }), h("div", "row")];
  const opener = document.activeElement;
  /** @type {AbortController | undefined} */
  let running;

  const close = () => {
    running?.abort();
    removeEventListener("keydown", closeOnEscape);
    if (panel.contains(document.activeElement) && opener instanceof HTMLElement) opener.focus();
    panel.hidden = true;
    fill(panel);
  };
  /** @param {KeyboardEvent} event */
  const closeOnEscape = (event) => {
    const isElsewhere = event.target instanceof Element && event.target.closest("dialog, input[type=search]");
    if (event.key === "Escape" && panel.isConnected && !isElsewhere) close();
  };
  const showButtons = () =>
    fill(buttons, running ? button("Cancel", () => running?.abort(), { "data-key": "go" }) : h("button", { class: "primary", "data-key": "go" }, "Call"),
      button("Save as request", () => save(session, offer, read(), outcome)));
  /** @param {Event} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    const connect = !running && (await session.connectAsking("Call", { timeout_ms: CALL_TIMEOUT_MS }));
    if (!connect) return;
    const { signal } = (running = new AbortController());
    [fill(remarks), fill(outcome, h("p", "muted", "Waiting for the server…")), showButtons()];
    /** @param {Json} event */
    const onEvent = ({ question, progress, message }) => {
      if (question) answer(question.id, question.question, signal);
      if (progress) fill(outcome, h("progress", { value: progress.total ? progress.progress : undefined, max: progress.total ?? undefined }), h("p", "muted", progress.message));
      if (message && remarks.childElementCount < MAX_REMARKS) remarks.append(h("p", {}, `${message.level}: ${message.text}`));
    };
    const order = { connect, ...read(), named: [], variables: [], unchecked: false, answers: "ask" };
    fill(outcome, await call("mcp.call", order, { onEvent, signal }).then(result, problem));
    // Closes a question that the server has given up on.
    running.abort();
    running = undefined;
    showButtons();
  };
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    const isInText = /** @type {Element} */ (event.target).matches("textarea.text") && !event.shiftKey && !event.isComposing;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey || isInText)) onsubmit(event);
  };

  showButtons();
  const description = asText(offer.item.description);
  fill(panel, h("div", { onkeydown },
    h("header", {}, h("h2", "mono", nameOf(offer)), button("Close", close, { class: "quiet", title: "Esc" })),
    h("form", { class: "stack", onsubmit }, description && h("p", "long muted", description), inputs, buttons, remarks, outcome)));
  panel.hidden = false;
  addEventListener("keydown", closeOnEscape);
  opener?.scrollIntoView({ block: "nearest" });
  /** @type {HTMLElement | null} */ (panel.querySelector("input, select, textarea") ?? panel.querySelector(".primary"))?.focus();
  return close;
}

/**
 * @param {Offer} offer
 * @returns {{element: HTMLElement | undefined, read: () => {subject: Json, arguments: string | null}}}
 */
function argumentsOf(offer) {
  const [{ kind, item }, name] = [offer, nameOf(offer)];
  if (kind === "resource") return { element: undefined, read: () => ({ subject: { resource: name }, arguments: null }) };
  if (kind === "template") {
    const uri = h("input", { value: name, spellcheck: "false" });
    return { element: field("URI", uri, "Replace each part in braces."), read: () => ({ subject: { resource: uri.value }, arguments: null }) };
  }
  /** @param {Json} it */
  const ofPrompt = (it) => ({ name: asText(it.name), required: it.required === true, kind: "string", description: asText(it.description), initial: undefined });
  const parameters = kind === "tool" ? parametersOf(item.inputSchema) : (item.arguments ?? []).map(ofPrompt);
  const [fields, json] = [form(parameters), h("textarea", { rows: 10, "aria-label": "Arguments as JSON", spellcheck: "false", hidden: true })];
  const unused = h("p", { class: "muted", hidden: true }, "Your JSON is kept until you change the form. A call from here sends the form.");
  let madeFrom = "";
  /** @param {string} mode */
  const choose = (mode) => {
    // JSON that was edited stays, unless the form has changed since.
    if (mode === "json" && madeFrom !== (madeFrom = fields.text(true))) json.value = madeFrom;
    [json.hidden, fields.element.hidden] = [mode !== "json", mode === "json"];
    unused.hidden = mode === "json" || json.value === madeFrom;
  };
  const heading = h("div", "row between", h("h3", {}, parameters.length > 0 ? "Arguments" : "No arguments"), switcher([["form", "Form"], ["json", "JSON"]], "form", choose));
  return { element: h("div", "stack", heading, unused, fields.element, json), read: () => ({ subject: { [kind]: name }, arguments: json.hidden ? fields.text() : json.value }) };
}

/**
 * @param {Session} session
 * @param {Offer} offer
 * @param {object} what
 * @param {HTMLElement} outcome
 */
async function save(session, offer, what, outcome) {
  const path = h("input", { required: true, value: `${session.slug}/${asText(offer.item.name).toLowerCase().replace(/[^a-z0-9]+/g, "-")}` });
  const has_output_schema = Boolean(offer.item.outputSchema);
  const run = () => call("mcp.save-call", { ...session.place, server: session.slug, path: path.value.trim(), has_output_schema, ...what });
  const file = await dialog("Save as request", field("Path", path, "Under `requests/`. Nothing is sent."), [{ label: "Cancel" }, { label: "Save", tone: "primary", run }]);
  if (file) outcome.prepend(h("div", "notice good", h("p", {}, prose(`Saved as \`${file}\`.`))));
}
