import { button, fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { empty, problem } from "../lib/parts.js";
import { announce, isProtected, on, state } from "../lib/state.js";
import { callPanel } from "./call.js";
import { detail } from "./detail.js";
import { deleteServer, editServer } from "./editor.js";
import { importServers } from "./import.js";
import { sessionOf } from "./session.js";
import { needsSignIn } from "./sign-in.js";

/** @import {Offer, Server} from "../lib/types.js" */
/** @import {Session} from "./session.js" */

let chosen = sessionStorage.getItem("server");

/** @param {string | undefined} slug */
function choose(slug) {
  if (slug) sessionStorage.setItem("server", (chosen = slug));
  announce("server");
}

const add = async () => choose(await editServer());

/** @param {AbortSignal} signal */
export function serversView(signal) {
  const [list, content, panel] = [h("ul", { onkeydown: moveInList }), h("div", "page"), h("aside", { class: "panel", "aria-label": "Call", hidden: true })];
  /** @type {{session?: Session, update?: () => void, closePanel?: () => void}} */
  let shown = {};
  on(["workspace", "server"], () => {
    const server = state.servers.find((it) => it.slug === chosen) ?? state.servers[0];
    // So that a server which is added elsewhere does not take the place of the one that is shown.
    chosen = server?.slug ?? chosen;
    fill(list, state.servers.map((it) => row(it, it === server)));
    const session = server && sessionOf(server);
    if (session && session === shown.session) return shown.update?.();
    shown.closePanel?.();
    shown = { session };
    if (!server || !session) return fill(content, state.failure ? problem(state.failure) : state.workspace && noServers());
    /** @param {Offer} offer */
    const open = (offer) => {
      shown.closePanel?.();
      shown.closePanel = callPanel(panel, session, offer);
    };
    const { element, update } = detail(server, session, open);
    shown.update = update;
    fill(content, element);
    content.scrollTo(0, 0);
    update();
  }, signal);
  signal.addEventListener("abort", () => shown.closePanel?.());
  // The person may be back from signing in at a terminal.
  addEventListener("focus", () => {
    const { session } = shown;
    if (session?.report && needsSignIn(session.report) && !session.checking && !isProtected()) session.check(session.connect());
  }, { signal });
  const tools = h("div", "tools", button("Import", importServers, { class: "quiet" }), button("Add", add, { class: "quiet" }));
  return h("div", "split", h("nav", { class: "sidebar", "aria-label": "Servers" }, h("header", {}, h("h2", {}, "Servers"), tools), list), content, panel);
}

function noServers() {
  const text = "Add one to check it, call its tools and see what they cost a model. Or copy those that your MCP clients are set up with.";
  return empty("No MCP servers yet", text, button("Add a server", add, { class: "primary" }), button("Import from clients", importServers));
}

/**
 * @param {Server} server
 * @param {boolean} isChosen
 */
function row(server, isChosen) {
  const { report, failure, checking } = sessionOf(server);
  const [tone, words] = checking ? ["busy", "being checked"] : server.review ? ["caution", "waits for a review"]
    : report?.ok ? ["good", "works"] : report || failure || server.error ? ["bad", "has a problem"] : ["", "not checked"];
  const where = server.transport === "http" ? server.url.replace(/^\w+:\/\/([^/]*).*/, "$1") : server.command.split("/").at(-1);
  const subtitle = server.error ? "cannot be read" : `${server.transport} · ${report?.protocol ? count(report.tools.length + (report.malformedTools?.length ?? 0), "tool") : where}`;
  /** @param {MouseEvent} event */
  const oncontextmenu = (event) => {
    event.preventDefault();
    menu(event, server);
  };
  return h("li", {},
    h("button", { type: "button", "data-key": server.slug, "aria-current": String(isChosen), onclick: () => choose(server.slug), oncontextmenu },
      h("span", { class: `dot ${tone}`, role: "img", "aria-label": words, title: words }),
      h("span", "name", server.name),
      h("span", "subtitle", subtitle)));
}

/** @param {KeyboardEvent} event */
function moveInList(event) {
  const item = /** @type {Element} */ (event.target).closest("li");
  const next = { ArrowDown: item?.nextElementSibling, ArrowUp: item?.previousElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector("button")?.focus();
}

/**
 * @param {MouseEvent} event
 * @param {Server} server
 */
function menu({ clientX, clientY }, server) {
  const session = sessionOf(server);
  const check = async () => [choose(server.slug), session.check(await session.connectAsking("Check", { fresh: true }))];
  /** @type {HTMLDialogElement} */
  const element = h("dialog", { class: "menu", "aria-label": server.name, onclick: () => element.close(), onclose: () => element.remove() },
    button("Edit…", () => editServer(server), { disabled: Boolean(server.error) }),
    button("Check connection", check, { disabled: Boolean(server.review || server.error) }),
    button("Delete…", () => deleteServer(server)));
  Object.assign(element.style, { left: `${clientX}px`, top: `${Math.min(clientY, innerHeight - 110)}px` });
  document.body.append(element);
  element.showModal();
}
