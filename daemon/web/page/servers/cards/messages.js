// The card with the message log of a check.

import { showMessage } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { asText, formatSize, indentJson, shorten } from "../../lib/format.js";
import { card, codeBlock, copyButton, expandableList, facts } from "../../lib/parts.js";

/** @import {JsonObject} from "../../lib/rpc.js" */
/** @import {LogEntry, LogKind} from "../../lib/wire.js" */

const SHOWN_AT_FIRST = 12;
const MAX_ROW_CHARACTERS = 300;
/** A tooltip cannot scroll, so it has only the start of a long message, and of each fact about it. */
const MAX_TOOLTIP_CHARACTERS = 1500;
const MAX_TOOLTIP_FACT_CHARACTERS = 200;
/** @type {Partial<Record<LogKind, string>>} */
const KIND_MARKS = { sent: "→", received: "←", event: "·" };

/** @param {LogEntry[]} entries */
export function messagesCard(entries) {
  const lines = entries.map((entry) => `${elapsedTime(entry)} ${kindMark(entry)} ${entry.text}`);
  const list = expandableList(entries, SHOWN_AT_FIRST, "message", entryRow);
  return card("Messages", copyButton(lines.join("\n"), "Copy all"), list);
}

/** @param {LogEntry} entry */
function entryRow(entry) {
  const attributes = {
    type: "button",
    class: `message ${entry.kind}`,
    onclick: () => showWholeEntry(entry),
    // The tooltip is made only when it is needed, since that parses the message.
    onpointerenter: () => {
      element.title ||= tooltip(entry);
    },
  };
  const element = h("button", attributes,
    h("span", "muted numbers", elapsedTime(entry)),
    h("span", { class: "mark", title: entry.kind }, kindMark(entry)),
    h("span", "mono", shorten(entry.text, MAX_ROW_CHARACTERS)));
  return h("li", {}, element);
}

/** @param {LogEntry} entry */
function elapsedTime({ micros }) {
  return `${(micros / 1000).toFixed(1)} ms`;
}

/** @param {LogEntry} entry */
function kindMark({ kind }) {
  return KIND_MARKS[kind] ?? kind;
}

/** @param {LogEntry} entry */
function tooltip(entry) {
  const factLines = [];
  for (const [label, value] of entryFacts(entry)) {
    if (value) factLines.push(`${label}: ${shorten(value, MAX_TOOLTIP_FACT_CHARACTERS)}`);
  }
  const whole = indentJson(entry.text);
  const start = shorten(whole, MAX_TOOLTIP_CHARACTERS);
  const paragraphs = [factLines.join("\n")];
  if (start) paragraphs.push(start);
  if (start !== whole) paragraphs.push("Click to see it whole.");
  return paragraphs.join("\n\n");
}

/** @param {LogEntry} entry */
function showWholeEntry(entry) {
  const about = facts([["Time", elapsedTime(entry)], ...entryFacts(entry)]);
  showMessage("Message", [about, codeBlock(indentJson(entry.text))]);
}

/**
 * @param {LogEntry} entry
 * @returns {[label: string, value: string][]}
 */
function entryFacts({ kind, text }) {
  const message = parseMessage(text);
  const role = jsonRpcRole(message);
  return [
    ["Kind", role ? `${kind} ${role}` : kind],
    ["Method", asText(message.method)],
    ["Id", asText(message.id)],
    ["Size", formatSize(new Blob([text]).size)],
  ];
}

/**
 * The members of a JSON-RPC message. There are none in an event, or in a line of the server's error output.
 * @param {string} text
 * @returns {JsonObject}
 */
function parseMessage(text) {
  try {
    return Object(JSON.parse(text));
  } catch {
    return {};
  }
}

/** @param {JsonObject} message */
function jsonRpcRole(message) {
  if ("error" in message) return "error";
  if ("result" in message) return "result";
  if (!message.method) return undefined;
  return "id" in message ? "request" : "notification";
}
