import { dialog } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { asText, bytes, indented, shorten } from "../../lib/format.js";
import { card, code, copyButton, facts, someOf } from "../../lib/parts.js";

/** @import {Json, LogEntry} from "../../lib/types.js" */

const FIRST = 12;
/** A tooltip cannot scroll. */
const MAX_PREVIEW = 1500;
/** @type {Record<string, string>} */
const MARKS = { sent: "→", received: "←", event: "·" };

/** @param {LogEntry[]} messages */
export function messagesCard(messages) {
  /** @param {LogEntry} entry */
  const time = (entry) => `${(entry.micros / 1000).toFixed(1)} ms`;
  /** @param {LogEntry} entry */
  const row = (entry) =>
    h("li", {},
      h("button", { type: "button", class: `message ${entry.kind}`, onclick: () => showWhole(entry, time(entry)), onpointerenter: (event) => preview(event.currentTarget, entry) },
        h("span", "muted numbers", time(entry)),
        h("span", { class: "mark", title: entry.kind }, MARKS[entry.kind] ?? entry.kind),
        h("span", "mono", shorten(entry.text, 300))));
  const all = messages.map((entry) => `${time(entry)} ${MARKS[entry.kind] ?? entry.kind} ${entry.text}`).join("\n");
  return card("Messages", copyButton(all, "Copy all"), someOf(messages, FIRST, "message", row));
}

/**
 * @param {HTMLElement} row
 * @param {LogEntry} entry
 */
function preview(row, entry) {
  if (row.title) return;
  const about = factsOf(entry).filter(([, value]) => value).map(([label, value]) => `${label}: ${shorten(value, 200)}`);
  const whole = indented(entry.text);
  const shown = shorten(whole, MAX_PREVIEW);
  row.title = [about.join("\n"), shown, shown !== whole && "Click to see it whole."].filter(Boolean).join("\n\n");
}

/**
 * @param {LogEntry} entry
 * @param {string} time
 */
function showWhole(entry, time) {
  dialog("Message", [facts([["Time", time], ...factsOf(entry)]), code(indented(entry.text))], [{ label: "Close", tone: "primary" }]);
}

/**
 * @param {LogEntry} entry
 * @returns {[string, string][]}
 */
function factsOf({ kind, text }) {
  /** @type {Json} */
  let message = {};
  try {
    message = JSON.parse(text) ?? {};
  } catch {
    // An event or a line of the server's error output.
  }
  const sort = "error" in Object(message) ? "error" : "result" in Object(message) ? "result" : message.method && ("id" in message ? "request" : "notification");
  return [["Kind", [kind, sort].filter(Boolean).join(" ")], ["Method", asText(message.method)], ["Id", asText(message.id)], ["Size", bytes(new Blob([text]).size)]];
}
