// What a server answered to a call.

import { fill, h, link } from "../lib/dom.js";
import { asText, bytes, indented } from "../lib/format.js";
import { badge, code, problem, switcher, warning } from "../lib/parts.js";
import { parse } from "../lib/rpc.js";

/** @import {Called, Json} from "../lib/types.js" */

const MAX_BLOCKS = 200;

/** @param {Called} called */
export function result({ answer, time_ms, failure, warnings }) {
  const content = h("div", answer?.isError === true ? "stack failed" : "stack");
  /** @param {string} mode */
  const show = (mode) => fill(content, mode === "json" ? code(JSON.stringify(answer, null, 2)) : blocks(answer ?? {}));
  show("read");
  return h("div", { class: "stack", role: "region", "aria-label": "Result" },
    h("div", "row between",
      h("h3", {}, "Result ", badge(failure ? "error" : "ok", failure ? "bad" : "good"), h("span", "muted", ` in ${time_ms} ms`)),
      switcher([["read", "Content"], ["json", "Raw"]], "read", show)),
    // A tool's own error is in its content.
    failure && answer?.isError !== true && problem(failure),
    content,
    warnings.map(warning));
}

/** @param {Json} answer */
function blocks(answer) {
  /** @type {(list: unknown) => Json[]} */
  const items = (list) => (Array.isArray(list) ? list.slice(0, MAX_BLOCKS).map(Object) : []);
  const shown = [
    ...items(answer.content).map(block),
    ...items(answer.contents).map(resource),
    ...items(answer.messages).map((message) => h("div", "stack", h("h3", {}, asText(message.role)), block(Object(message.content)))),
  ];
  const structured = answer.structuredContent && JSON.stringify(answer.structuredContent, null, 2);
  const isRepeated = items(answer.content).some((it) => isSameJson(asText(it.text), answer.structuredContent));
  if (structured && !isRepeated) shown.push(h("div", "stack", h("h3", {}, "Structured content"), code(structured)));
  const most = Math.max(...[answer.content, answer.contents, answer.messages].map((list) => (Array.isArray(list) ? list.length : 0)));
  if (most > MAX_BLOCKS) shown.unshift(warning(`These are the first ${MAX_BLOCKS} of ${most} blocks. The raw result has them all.`));
  return shown.length > 0 || answer.error ? shown : h("p", "muted", "The result has no content.");
}

/**
 * @param {string} text
 * @param {unknown} value
 */
function isSameJson(text, value) {
  try {
    return JSON.stringify(parse(text)) === JSON.stringify(value);
  } catch {
    return false;
  }
}

/**
 * @param {Json} it
 * @returns {HTMLElement}
 */
function block(it) {
  if (it.type === "text") return code(indented(asText(it.text)));
  if (it.type === "image" || it.type === "audio") return media(it.mimeType, it.data);
  if (it.type === "resource") return resource(Object(it.resource));
  if (it.type === "resource_link") return h("p", "mono", link(asText(it.uri)));
  return code(JSON.stringify(it, null, 2));
}

/** @param {Json} it */
function resource(it) {
  return h("div", "stack", h("p", "mono muted", asText(it.uri)), "blob" in it ? media(it.mimeType, it.blob) : code(indented(asText(it.text))));
}

/**
 * As a `data:` address in an image or a player, where no script runs and nothing is fetched.
 * @param {unknown} type
 * @param {unknown} base64
 */
function media(type, base64) {
  const [name, data] = [asText(type), asText(base64)];
  const src = `data:${name};base64,${data}`;
  if (/^image\/[\w.+-]+$/.test(name)) return h("img", { class: "result", src, alt: `An image (${name})` });
  if (/^audio\/[\w.+-]+$/.test(name)) return h("audio", { src, controls: true });
  return h("p", "muted", `${bytes(Math.floor(data.length * 0.75))} of ${name || "binary data"}. The raw result has it.`);
}
