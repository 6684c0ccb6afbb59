// The pieces that every view is made of.

import { button, fill, h } from "./dom.js";
import { count, shorten } from "./format.js";

/** @import {Attributes, Child} from "./dom.js" */
/** @import {Failure} from "./types.js" */

/** More than this would stall the page. Copying still gets all of it. */
const MAX_SHOWN = 200_000;
const ROWS_A_FRAME = 50;

/**
 * @param {string} title
 * @param {Child} tools What stands beside the title.
 * @param {Child[]} children
 */
export function card(title, tools, ...children) {
  return h("section", { class: "card", "aria-label": title }, h("header", {}, h("h2", {}, title), h("div", "tools", tools)), ...children);
}

/**
 * Sets what stands between backticks as code.
 * @param {string | null | undefined} text
 */
export function prose(text) {
  return (text ?? "").split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

/** @param {Failure} failure */
export function problem({ message, hint }) {
  // The page has no flags to offer, unless they are part of a whole command.
  const advice = hint?.split(/(?<=\.) /).filter((sentence) => !/(^|[ `])--[a-z]/.test(sentence) || /\becholot /.test(sentence)).join(" ");
  return h("div", { class: "notice bad", role: "alert" }, h("p", {}, prose(message)), advice && h("p", "hint", prose(advice)));
}

/** @param {string} text */
export function warning(text) {
  return h("div", "notice caution", h("p", {}, prose(text)));
}

/**
 * @param {string} title
 * @param {string} text
 * @param {Child[]} actions
 */
export function empty(title, text, ...actions) {
  return h("div", "empty", h("h2", {}, title), h("p", {}, prose(text)), actions.length > 0 && h("div", "row", ...actions));
}

/**
 * @param {string} text
 * @param {string} tone `good`, `bad`, `caution` or none.
 */
export function badge(text, tone = "") {
  return h("span", `badge ${tone}`, text);
}

/**
 * @param {string} text
 * @param {string} label
 */
export function copyButton(text, label = "Copy") {
  const element = button(label, async () => {
    element.textContent = await navigator.clipboard.writeText(text).then(() => "Copied", () => "Not copied");
    setTimeout(() => (element.textContent = label), 1500);
  }, { class: "quiet" });
  return element;
}

/** @param {string} text */
export function code(text) {
  return h("div", "code", h("pre", { tabindex: 0 }, shorten(text, MAX_SHOWN)), copyButton(text));
}

/** @param {[string, Child][]} rows One without a value is left out. */
export function facts(rows) {
  return h("dl", "facts", rows.filter(([, value]) => value).map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
}

/**
 * @param {string[]} headings
 * @param {HTMLTableRowElement[]} rows
 */
export function table(headings, rows) {
  return h("table", {}, h("thead", {}, h("tr", {}, headings.map((text) => h("th", { scope: "col" }, text)))), h("tbody", {}, rows));
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string} [help]
 */
export function field(label, control, help) {
  return h("label", "field", h("span", "label", label), control, help && h("span", "hint", prose(help)));
}

/**
 * @param {[string, string][]} options Each value with its label.
 * @param {string} chosen
 * @param {Attributes} more
 */
export function select(options, chosen, more = {}) {
  return h("select", more, options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));
}

/**
 * Buttons of which one is pressed.
 * @param {[string, string][]} options Each value with its label.
 * @param {string} chosen
 * @param {(value: string) => unknown} choose
 */
export function switcher(options, chosen, choose) {
  const element = h("div", { class: "switcher", role: "group" });
  /** @param {string} pressed */
  const show = (pressed) => {
    /** @param {string} value */
    const press = (value) => choose(value) !== false && show(value);
    fill(element, options.map(([value, label]) => button(label, () => press(value), { "aria-pressed": String(value === pressed) })));
  };
  show(chosen);
  return element;
}

/**
 * The first few of a list, and a button for the rest.
 * @template Item
 * @param {Item[]} items
 * @param {number} first
 * @param {string} noun
 * @param {(item: Item) => HTMLElement} row
 */
export function someOf(items, first, noun, row) {
  const list = h("ul", "rows", items.slice(0, first).map(row));
  /** @param {number} start */
  const addFrom = (start) => {
    list.append(...items.slice(start, start + ROWS_A_FRAME).map(row));
    if (start + ROWS_A_FRAME < items.length && list.isConnected) requestAnimationFrame(() => addFrom(start + ROWS_A_FRAME));
  };
  const more = button(`Show all ${count(items.length, noun)}`, () => {
    addFrom(first);
    list.children[first]?.querySelector("button")?.focus();
    more.remove();
  }, { class: "quiet more" });
  return [list, items.length > first && more];
}
