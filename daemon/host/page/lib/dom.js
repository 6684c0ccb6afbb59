// Builds elements. A string only ever becomes a text node, so nothing from a server or an agent can be markup.

/** @typedef {Node | string | number | false | null | undefined} Single */
/** @typedef {Single | Single[] | Single[][]} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/** Characters that hide text or change its direction. The joiners stay, since emoji and several scripts need them. */
// eslint-disable-next-line no-control-regex
const UNSEEN = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\ufeff\u{e0000}-\u{e007f}]/gu;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Attributes} attributes A string is the class. A function under `onclick` and the like is a listener.
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(nodes(children));
  return element;
}

/** @param {Child[]} children */
function nodes(children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(2)) {
    if (child instanceof Node) fragment.append(child);
    else if (child || child === 0) fragment.append(String(child).replace(UNSEEN, spelled));
  }
  return fragment;
}

/** @param {string} character */
function spelled(character) {
  return `\\u{${character.codePointAt(0)?.toString(16)}}`;
}

/**
 * Replaces what `container` holds. The keyboard's focus goes to the new element with the same `data-key`.
 * @param {Element} container
 * @param {Child[]} children
 */
export function fill(container, ...children) {
  const focused = document.activeElement;
  const key = container.contains(focused) && focused?.getAttribute("data-key");
  container.replaceChildren(nodes(children));
  const heir = key ? container.querySelector(`[data-key="${CSS.escape(key)}"]`) : focused;
  if (heir instanceof HTMLElement && heir !== document.activeElement && container.contains(heir)) {
    heir.focus({ preventScroll: true });
  }
}

/**
 * @param {string} label
 * @param {(event: MouseEvent) => unknown} onclick
 * @param {Attributes} more
 */
export function button(label, onclick, more = {}) {
  return h("button", { type: "button", "data-key": label, onclick, ...more }, label);
}

/**
 * Only an http or https address becomes a link.
 * @param {string} url
 * @param {string} label
 * @param {Attributes} more
 */
export function link(url, label = url, more = {}) {
  const isWeb = URL.canParse(url) && ["http:", "https:"].includes(new URL(url).protocol);
  return isWeb ? h("a", { href: url, target: "_blank", rel: "noopener noreferrer", ...more }, label) : h("span", {}, label);
}
