// The frame of the page: which view is shown, and what shows on all of them.

import { flowsView } from "./flows/view.js";
import { fill, h } from "./lib/dom.js";
import { empty, prose } from "./lib/parts.js";
import { adoptKey } from "./lib/rpc.js";
import { follow, on, state } from "./lib/state.js";
import { serversView } from "./servers/view.js";
import { agentsView } from "./views/agents.js";
import { approvalsView, tray } from "./views/approvals.js";
import { bar } from "./views/bar.js";
import { historyView } from "./views/history.js";

/** @type {Record<string, (signal: AbortSignal) => HTMLElement>} Each listens for changes until `signal` ends it. */
const VIEWS = { servers: keptServersView, approvals: approvalsView, agents: agentsView, history: historyView, flows: flowsView };

const main = h("main");
const banner = h("div", { class: "banner", role: "status" });
let shown = new AbortController();
/** @type {{element?: HTMLElement, end: AbortController}} */
let kept = { end: new AbortController() };

/** It lasts while other views are shown, so that answering an agent cancels no call and loses nothing typed. */
function keptServersView() {
  return (kept.element ??= serversView(kept.end.signal));
}

function currentView() {
  const name = location.hash.slice(1);
  return Object.hasOwn(VIEWS, name) ? name : "servers";
}

function showView() {
  shown.abort();
  shown = new AbortController();
  const name = currentView();
  document.body.dataset.view = name;
  document.querySelectorAll(".bar nav a").forEach((tab) => tab.setAttribute("aria-current", String(tab.getAttribute("href") === `#${name}`)));
  if (state.connection === "unknown") {
    return fill(main, empty("This browser is not signed in", "Run `echolot ui` in a terminal. Its link works once, and opens this page."));
  }
  const needsWorkspace = !state.path && ["servers", "history", "flows"].includes(name);
  const noWorkspace = () => empty("No workspace is open", "Run `echolot open` in a workspace's folder, or make one with `echolot init`. It shows up here at once.");
  fill(main, needsWorkspace ? state.connection === "up" && noWorkspace() : VIEWS[name]?.(shown.signal));
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
  const isTyping = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const view = Object.keys(VIEWS)[Number(event.key) - 1];
  if (view) location.hash = view;
  if (event.key === "/") {
    event.preventDefault();
    /** @type {HTMLElement | null} */ (main.querySelector("input[type=search]"))?.focus();
  }
}

adoptKey();
follow();
document.body.append(bar(Object.keys(VIEWS)), banner, main, tray());
addEventListener("hashchange", showView);
addEventListener("keydown", shortcut);

let wasShownFor = "";
on(["place", "connection"], () => {
  // A daemon that restarts must not cost what was typed.
  const situation = JSON.stringify([state.path || state.connection, state.environment, state.connection === "unknown"]);
  if (situation === wasShownFor) return;
  wasShownFor = situation;
  kept.end.abort();
  kept = { end: new AbortController() };
  showView();
});
on(["status", "connection", "workspace"], () => {
  const waiting = state.status.questions.length;
  document.title = waiting ? `(${waiting}) Approval needed · Echolot` : "Echolot";
  const isDown = state.connection === "down";
  const unreadable = state.failure && state.servers.length > 0 ? [`${state.failure.message} ${state.failure.hint ?? ""}`] : [];
  const texts = isDown ? ["The daemon is not running. This page goes on by itself after `echolot daemon start`."] : [...unreadable, ...state.status.problems];
  fill(banner, texts.map((text) => h("p", {}, prose(text))));
});
