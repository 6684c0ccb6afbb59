// The top bar: the views, and the workspace and environment that they show.

import { confirm } from "../lib/dialog.js";
import { button, fill, h } from "../lib/dom.js";
import { folderName } from "../lib/format.js";
import { badge, select } from "../lib/parts.js";
import { enter, isProtected, on, state } from "../lib/state.js";

const THEMES = ["system", "light", "dark"];

/** @param {string[]} views */
export function bar(views) {
  const [waiting, place] = [h("span"), h("div", "row place")];
  const tabs = views.map((name, index) =>
    h("a", { href: `#${name}`, title: `Key: ${index + 1}` }, name[0]?.toUpperCase() + name.slice(1), name === "approvals" && waiting));
  const element = h("header", "bar", h("span", "brand", h("img", { src: "/icon.svg", alt: "" }), "Echolot"), h("nav", {}, tabs), place, themeButton());

  on(["status"], () => fill(waiting, state.status.questions.length > 0 && badge(String(state.status.questions.length), "caution")));
  let shown = "";
  on(["status", "workspace", "place"], () => {
    // An open list would close if it were built anew for every call of an agent.
    const now = JSON.stringify([state.status.workspaces, state.path, state.environment, state.workspace?.environments]);
    if (now !== shown) fill(place, state.path && [workspaces(), environments(), isProtected() && badge("protected", "bad")]);
    element.classList.toggle("protected", isProtected());
    shown = now;
  });
  return element;
}

function workspaces() {
  const paths = [...new Set([...state.status.workspaces, state.path])];
  /** @param {string} path */
  const label = (path) => (paths.filter((other) => folderName(other) === folderName(path)).length > 1 ? path : folderName(path));
  const attributes = { "aria-label": "Workspace", "data-key": "workspace", title: state.path, onchange: () => enter(element.value) };
  const element = select(paths.map((path) => [path, label(path)]), state.path, attributes);
  return element;
}

function environments() {
  const all = state.workspace?.environments ?? [];
  const onchange = async () => {
    const wanted = all.find((it) => it.slug === element.value);
    const text = "Its servers may be production ones. Nothing connects by itself there, and each check, watch and call asks first.";
    if (!wanted?.protected || (await confirm(`Switch to ${wanted.name}, which is protected?`, text, "Switch"))) enter(state.path, element.value);
    else element.value = state.environment;
  };
  /** @type {[string, string][]} */
  const options = all.map((it) => [it.slug, it.protected ? `${it.name} (protected)` : it.name]);
  const element = select([["", "No environment"], ...options], state.environment, { "aria-label": "Environment", "data-key": "environment", onchange });
  return element;
}

function themeButton() {
  /** @param {string} theme */
  const apply = (theme) => {
    localStorage.setItem("theme", theme);
    document.documentElement.dataset.theme = theme;
    element.title = `Theme: ${theme}`;
    element.setAttribute("aria-label", element.title);
  };
  const next = () => THEMES[(THEMES.indexOf(document.documentElement.dataset.theme ?? "") + 1) % THEMES.length] ?? "system";
  const element = button("", () => apply(next()), { class: "quiet theme" });
  apply(localStorage.getItem("theme") ?? "system");
  return element;
}
