// What a server answered to a call.

import { fill, h, link } from "../lib/dom.js";
import { asText, formatSize, indentJson } from "../lib/format.js";
import { badge, codeBlock, errorNotice, jsonBlock, switcher, warningNotice } from "../lib/parts.js";
import { parseJson } from "../lib/rpc.js";

/** @import {JsonObject} from "../lib/rpc.js" */
/** @import {Called} from "../lib/wire.js" */

/** How many blocks of each of a result's lists are shown. */
const MAX_BLOCKS = 200;

/** @param {Called} called */
export function callResult({ answer, time_ms, failure, warnings }) {
  const isToolError = answer?.isError === true;
  const content = h("div", isToolError ? "stack failed" : "stack");
  /** @param {string} mode */
  const showContent = (mode) => fill(content, mode === "json" ? jsonBlock(answer) : readableContent(answer ?? {}));
  showContent("read");
  const verdict = failure ? badge("error", "bad") : badge("ok", "good");
  return h("div", { class: "stack", role: "region", "aria-label": "Result" },
    h("div", "row between",
      h("h3", {}, "Result ", verdict, h("span", "muted", ` in ${time_ms} ms`)),
      switcher([["read", "Content"], ["json", "Raw"]], "read", showContent)),
    // A tool's own error is in its content.
    failure && !isToolError && errorNotice(failure),
    content,
    warnings.map(warningNotice));
}

/**
 * A tool's `content`, a resource's `contents` or a prompt's `messages`, each as what it is.
 * @param {JsonObject} answer
 */
function readableContent(answer) {
  const lists = [answer.content, answer.contents, answer.messages];
  const longest = Math.max(...lists.map((list) => (Array.isArray(list) ? list.length : 0)));
  const content = firstBlocks(answer.content);

  /** @type {HTMLElement[]} */
  const elements = [];
  if (longest > MAX_BLOCKS) {
    const text = `These are the first ${MAX_BLOCKS} of ${longest} blocks. The raw result has them all.`;
    elements.push(warningNotice(text));
  }
  elements.push(...content.map(contentBlock));
  elements.push(...firstBlocks(answer.contents).map(resourceBlock));
  elements.push(...firstBlocks(answer.messages).map(promptMessage));

  // Many servers repeat the structured content as a text, and once is enough.
  const structured = answer.structuredContent;
  if (structured && !content.some((block) => isSameJson(asText(block.text), structured))) {
    elements.push(h("div", "stack", h("h3", {}, "Structured content"), jsonBlock(structured)));
  }
  if (elements.length === 0 && !answer.error) return h("p", "muted", "The result has no content.");
  return elements;
}

/**
 * The start of what should be a list of objects, whatever the server really sent.
 * @param {unknown} list
 * @returns {JsonObject[]}
 */
function firstBlocks(list) {
  return Array.isArray(list) ? list.slice(0, MAX_BLOCKS).map(Object) : [];
}

/**
 * @param {string} text
 * @param {unknown} value
 */
function isSameJson(text, value) {
  try {
    return JSON.stringify(parseJson(text)) === JSON.stringify(value);
  } catch {
    return false;
  }
}

/** @param {JsonObject} message */
function promptMessage(message) {
  return h("div", "stack", h("h3", {}, asText(message.role)), contentBlock(Object(message.content)));
}

/**
 * @param {JsonObject} block
 * @returns {HTMLElement}
 */
function contentBlock(block) {
  switch (block.type) {
    case "text":
      return codeBlock(indentJson(asText(block.text)));
    case "image":
    case "audio":
      return media(asText(block.mimeType), asText(block.data));
    case "resource":
      return resourceBlock(Object(block.resource));
    case "resource_link":
      return h("p", "mono", link(asText(block.uri)));
    default:
      return jsonBlock(block);
  }
}

/** @param {JsonObject} resource */
function resourceBlock(resource) {
  const content = "blob" in resource
    ? media(asText(resource.mimeType), asText(resource.blob))
    : codeBlock(indentJson(asText(resource.text)));
  return h("div", "stack", h("p", "mono muted", asText(resource.uri)), content);
}

/**
 * Shows binary data as a `data:` address in an image or a player, where no script runs and nothing is fetched.
 * @param {string} mediaType
 * @param {string} base64
 */
function media(mediaType, base64) {
  const src = `data:${mediaType};base64,${base64}`;
  if (/^image\/[\w.+-]+$/.test(mediaType)) return h("img", { class: "result", src, alt: `An image (${mediaType})` });
  if (/^audio\/[\w.+-]+$/.test(mediaType)) return h("audio", { src, controls: true });
  const size = formatSize(Math.floor(base64.length * 0.75));
  return h("p", "muted", `${size} of ${mediaType || "binary data"}. The raw result has it.`);
}
