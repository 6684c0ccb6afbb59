// The view of a workspace's past exchanges, with a panel for the one that is opened.

import { button, fill, findByKey, h } from "../lib/dom.js";
import { formatSize, formatTime, indentJson, senderName } from "../lib/format.js";
import { badge, card, codeBlock, emptyState, errorNotice, facts, table } from "../lib/parts.js";
import { createRefresher } from "../lib/refresh.js";
import { call } from "../lib/rpc.js";
import { state, subscribe } from "../lib/state.js";

/** @import {OpenedExchange, Pair, PastExchange} from "../lib/wire.js" */

/** How many exchanges are listed at first, and how many more with each "Show older". */
const PAGE_SIZE = 100;
const HEADINGS = ["Time", "Status", "Request", "Sent by", "Took", "Size"];

/** @param {AbortSignal} signal */
export function historyView(signal) {
  const list = h("div");
  const panel = h("aside", { class: "panel", "aria-label": "Exchange", hidden: true });
  const search = h("input", {
    type: "search",
    placeholder: "Search by method, URL, request, tool or sender",
    "aria-label": "Search history",
    oninput: () => refreshWithLimit(PAGE_SIZE),
  });
  let limit = PAGE_SIZE;
  /** The exchange in the panel. It is empty while the panel is closed. */
  let openedId = "";
  const refresh = createRefresher(readExchanges, showExchanges, (failure) => fill(list, errorNotice(failure)));

  subscribe(["status"], refresh, signal);
  // What headless commands send reaches the database, but makes no event.
  addEventListener("focus", refresh, { signal });
  return h("div", { class: "split", onkeydown }, h("div", "page", card("History", search, list)), panel);

  /** @param {number} newLimit */
  function refreshWithLimit(newLimit) {
    limit = newLimit;
    refresh();
  }

  async function readExchanges() {
    const query = search.value;
    const exchanges = await call("history.list", { workspace: state.path, search: query, limit });
    return { query, exchanges };
  }

  /** @param {{query: string, exchanges: PastExchange[]}} found */
  function showExchanges({ query, exchanges }) {
    const rows = exchanges.map((exchange) => exchangeRow(exchange, openedId, openPanel));
    const showOlder = () => refreshWithLimit(limit + PAGE_SIZE);
    fill(list,
      rows.length === 0 ? noExchanges(query) : table(HEADINGS, rows),
      rows.length === limit && button("Show older", showOlder, { class: "quiet more" }));
  }

  /** @param {string} id */
  async function openPanel(id) {
    markOpened(id);
    const opening = call("history.open", { workspace: state.path, id, whole: false });
    const content = await opening.then(exchangeDetails, errorNotice);
    if (openedId !== id) return;
    fill(panel, h("header", {}, h("h2", {}, "Exchange"), button("Close", closePanel, { class: "quiet" })), content);
  }

  function closePanel() {
    const closedId = openedId;
    markOpened("");
    findByKey(list, closedId)?.focus();
  }

  /** @param {string} id */
  function markOpened(id) {
    openedId = id;
    panel.hidden = !id;
    for (const row of list.querySelectorAll("tr")) row.classList.toggle("chosen", row.dataset.id === id);
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.key === "Escape" && openedId) closePanel();
  }
}

/** @param {string} query */
function noExchanges(query) {
  if (query) {
    const text = "The search looks at the method, the URL, the saved request's path, the MCP tool and the sender.";
    return emptyState("Nothing matches", text);
  }
  const text = "Every request of this workspace shows here, yours and your agents', with secrets masked.";
  return emptyState("Nothing has been sent yet", text);
}

/**
 * @param {PastExchange} exchange
 * @param {string} openedId
 * @param {(id: string) => unknown} open
 */
function exchangeRow(exchange, openedId, open) {
  const { id, url, method } = exchange;
  const requestButton = h("button", { type: "button", class: "plain", "data-key": id, title: url },
    h("strong", {}, method),
    ` ${requestTarget(exchange)}`);
  return h("tr", { class: id === openedId ? "clickable chosen" : "clickable", "data-id": id, onclick: () => open(id) },
    h("td", "muted numbers", formatTime(exchange.time)),
    h("td", {}, outcomeBadge(exchange)),
    h("td", "mono wide", requestButton),
    h("td", {}, senderName(exchange.sender)),
    h("td", "muted numbers", `${exchange.time_ms} ms`),
    h("td", "muted numbers", formatSize(exchange.size)));
}

/** @param {PastExchange} exchange */
function outcomeBadge({ status, mcp_error }) {
  if (mcp_error) return badge(`${mcp_error} error`, "bad");
  if (status === null) return badge("failed", "bad");
  if (status >= 400) return badge(String(status), "bad");
  if (status >= 300) return badge(String(status));
  return badge(String(status), "good");
}

/**
 * The URL, and before it the tool, resource or prompt of an MCP call.
 * @param {PastExchange} exchange
 */
function requestTarget({ subject, url }) {
  return subject ? `${subject} at ${url}` : url;
}

/** @param {OpenedExchange} exchange */
function exchangeDetails(exchange) {
  const { request_headers, request_body, response_headers, body } = exchange;
  const size = formatSize(exchange.size);
  const requestHead = [`${exchange.method} ${requestTarget(exchange)}`, ...request_headers.map(headerLine)];
  return h("div", "stack",
    facts([
      ["Status", [outcomeBadge(exchange), ` in ${exchange.time_ms} ms, ${size}`]],
      ["Sent", `${formatTime(exchange.time)}, by ${senderName(exchange.sender)}`],
      ["Saved request", exchange.path],
      ["Environment", exchange.environment],
      ["Handle", h("code", {}, exchange.id)],
    ]),
    h("h3", {}, "Request"),
    codeBlock(requestHead.join("\n")),
    request_body && codeBlock(indentJson(request_body)),
    h("h3", {}, "Response"),
    exchange.error && errorNotice({ message: exchange.error }),
    response_headers.length > 0 && codeBlock(response_headers.map(headerLine).join("\n")),
    body === null && h("p", "muted", "The body is binary."),
    body && codeBlock(indentJson(body)),
    exchange.is_cut && h("p", "muted", `This is the start of ${size}.`));
}

/** @param {Pair} header */
function headerLine({ name, value }) {
  return `${name}: ${value}`;
}
