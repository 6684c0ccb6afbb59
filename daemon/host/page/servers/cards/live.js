import { h } from "../../lib/dom.js";
import { when } from "../../lib/format.js";
import { badge, card, prose } from "../../lib/parts.js";

/** @import {Child} from "../../lib/dom.js" */
/** @import {Announcement, Json} from "../../lib/types.js" */

/** @param {Announcement[]} announcements */
export function liveCard(announcements) {
  /** @param {Announcement} it */
  const row = ({ time, heard }) => h("li", "announcement", h("span", "muted numbers", when(time)), h("div", {}, describe(heard)));
  return card("Live", h("span", "muted", "newest first"), h("ul", { class: "rows scrolling", tabindex: 0 }, announcements.map(row)));
}

/**
 * @param {Json} heard
 * @returns {Child}
 */
function describe(heard) {
  switch (heard.event) {
    case "watching":
      return `Watching ${heard.offers}.`;
    case "list-changed":
      return difference(heard);
    case "resource-updated":
      return ["Resource updated: ", h("code", {}, heard.uri)];
    case "log":
      return [badge([heard.level, heard.logger].filter(Boolean).join(" · ")), " ", heard.text];
    case "disconnected":
      return [badge("disconnected", "bad"), ` Trying again in ${heard.retry_seconds} s. `, ...prose(heard.cause)];
    default:
      return [badge("warning", "caution"), " ", ...prose(heard.text)];
  }
}

/** @param {Json} heard */
function difference({ list, added, removed, changed, details }) {
  /** @type {(names: string[], sign: string, tone: string) => HTMLElement[]} */
  const lines = (names, sign, tone) => names.map((name) => h("span", `line mono ${tone}`, `${sign} ${name}`));
  const all = [...lines(added, "+", "added"), ...lines(removed, "−", "removed"), ...lines(changed, "~", "")];
  const within = /** @type {Json[]} */ (details).map((it) => h("span", "line muted", `${it.tool}, ${it.grade}: ${it.path} ${it.message}`));
  return [all.length > 0 ? `The ${list} changed.` : `The ${list} were announced as changed, and are the same.`, ...all, ...within];
}
