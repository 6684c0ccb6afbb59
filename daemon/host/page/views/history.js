import { button, fill, h } from "../lib/dom.js";
import { bytes, indented, when } from "../lib/format.js";
import { latestOnly } from "../lib/latest.js";
import { badge, card, code, empty, facts, problem, table } from "../lib/parts.js";
import { call } from "../lib/rpc.js";
import { on, state } from "../lib/state.js";

/** @import {Exchange, Opened, Pair} from "../lib/types.js" */

const PAGE = 100;

/** @param {AbortSignal} signal */
export function historyView(signal) {
  const [list, panel] = [h("div"), h("aside", { class: "panel", "aria-label": "Exchange", hidden: true })];
  let [limit, opened] = [PAGE, ""];
  const search = h("input", { type: "search", placeholder: "Search by method, URL, request, tool or sender", "aria-label": "Search history" });

  /** @param {string} id Empty to close. */
  const open = async (id) => {
    const before = opened;
    [opened, panel.hidden] = [id, !id];
    list.querySelectorAll("tr").forEach((row) => row.classList.toggle("chosen", row.dataset.id === id));
    if (!id) return /** @type {HTMLElement | null} */ (list.querySelector(`[data-key="${CSS.escape(before)}"]`))?.focus();
    const content = await call("history.open", { workspace: state.path, id }).then(exchange, problem);
    if (opened === id) fill(panel, h("header", {}, h("h2", {}, "Exchange"), button("Close", () => open(""), { class: "quiet" })), content);
  };
  /** @param {Exchange} it */
  const row = (it) =>
    h("tr", { class: it.id === opened ? "clickable chosen" : "clickable", "data-id": it.id, onclick: () => open(it.id) },
      h("td", "muted numbers", when(it.time)),
      h("td", {}, status(it)),
      h("td", "mono wide", h("button", { type: "button", class: "plain", "data-key": it.id, title: it.url }, h("strong", {}, it.method), ` ${target(it)}`)),
      h("td", {}, sender(it)),
      h("td", "muted numbers", `${it.time_ms} ms`),
      h("td", "muted numbers", bytes(it.size)));
  /** @param {{all: Exchange[], query: string}} found */
  const show = ({ all, query }) => {
    const older = () => [(limit += PAGE), read()];
    const nothing = query
      ? empty("Nothing matches", "The search looks at the method, the URL, the saved request's path, the MCP tool and the sender.")
      : empty("Nothing has been sent yet", "Every request of this workspace shows here, yours and your agents', with secrets masked.");
    fill(list, all.length === 0 ? nothing : table(["Time", "Status", "Request", "Sent by", "Took", "Size"], all.map(row)),
      all.length === limit && button("Show older", older, { class: "quiet more" }));
  };
  const find = async (query = search.value) => ({ query, all: await call("history.list", { workspace: state.path, search: query, limit }) });
  const read = latestOnly(find, show, (failure) => fill(list, problem(failure)));
  search.addEventListener("input", () => [(limit = PAGE), read()]);
  on(["status"], read, signal);
  // What headless commands send reaches the database, but no event.
  addEventListener("focus", read, { signal });
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => event.key === "Escape" && opened && open("");
  return h("div", { class: "split", onkeydown }, h("div", "page", card("History", search, list)), panel);
}

/** @param {Exchange} it */
function status({ status, mcp_error }) {
  if (mcp_error) return badge(`${mcp_error} error`, "bad");
  return badge(String(status ?? "failed"), status === null || status >= 400 ? "bad" : status >= 300 ? "" : "good");
}

/** @param {Exchange} it */
function target({ subject, url }) {
  return subject ? `${subject} at ${url}` : url;
}

/** @param {Exchange} it */
function sender({ sender }) {
  return sender === "person" ? "you" : sender.replace(/^agent:/, "");
}

/** @param {Opened} it */
function exchange(it) {
  /** @param {Pair[]} pairs */
  const headers = (pairs) => pairs.map(({ name, value }) => `${name}: ${value}`);
  const request = [`${it.method} ${target(it)}`, ...headers(it.request_headers)].join("\n");
  return h("div", "stack",
    facts([["Status", [status(it), ` in ${it.time_ms} ms, ${bytes(it.size)}`]], ["Sent", `${when(it.time)}, by ${sender(it)}`],
      ["Saved request", it.path], ["Environment", it.environment], ["Handle", h("code", {}, it.id)]]),
    h("h3", {}, "Request"),
    code(request),
    it.request_body && code(indented(it.request_body)),
    h("h3", {}, "Response"),
    it.error && problem({ code: "", message: it.error }),
    it.response_headers.length > 0 && code(headers(it.response_headers).join("\n")),
    it.body === null ? h("p", "muted", "The body is binary.") : it.body && code(indented(it.body)),
    it.is_cut && h("p", "muted", `This is the start of ${bytes(it.size)}.`));
}
