// The top bar: the views, and the workspace and environment that they show.

import { confirm } from "../lib/dialog.js";
import { button, fill, h } from "../lib/dom.js";
import { folderName } from "../lib/format.js";
import { badge, select } from "../lib/parts.js";
import { isProtected, selectWorkspace, state, subscribe } from "../lib/state.js";

/** @import {LabelledValue} from "../lib/parts.js" */

const THEMES = ["system", "light", "dark"];
const PROTECTED_WARNING =
  "Its servers may be production ones. Nothing connects by itself there, and each check, watch and call asks first.";

/** @param {string[]} views The names of the views, in the order of their tabs. */
export function topBar(views) {
  const waitingCount = h("span");
  const selectors = h("div", "row place");
  const element = h("header", "bar",
    h("span", "brand", h("img", { src: "/icon.svg", alt: "" }), "Echolot"),
    h("nav", {}, views.map(tab)),
    selectors,
    themeButton());
  /** What the selectors were last built from, as JSON. */
  let builtFrom = "";

  subscribe(["status"], showWaitingCount);
  subscribe(["status", "workspace", "selection"], showSelectors);
  return element;

  /**
   * @param {string} name
   * @param {number} index
   */
  function tab(name, index) {
    const label = name.charAt(0).toUpperCase() + name.slice(1);
    return h("a", { href: `#${name}`, title: `Key: ${index + 1}` }, label, name === "approvals" && waitingCount);
  }

  function showWaitingCount() {
    const waiting = state.status.questions.length;
    fill(waitingCount, waiting > 0 && badge(String(waiting), "caution"));
  }

  function showSelectors() {
    element.classList.toggle("protected", isProtected());
    // An open list would close if it were built anew for every call of an agent.
    const { status, path, environment, workspace } = state;
    const inputs = JSON.stringify([status.workspaces, path, environment, workspace?.environments]);
    if (inputs === builtFrom) return;
    builtFrom = inputs;
    fill(selectors, path && [workspaceSelector(), environmentSelector(), isProtected() && badge("protected", "bad")]);
  }
}

function workspaceSelector() {
  const paths = [...new Set([...state.status.workspaces, state.path])];
  /** @type {LabelledValue[]} */
  const options = [];
  for (const path of paths) {
    const isNameShared = paths.some((other) => other !== path && folderName(other) === folderName(path));
    options.push([path, isNameShared ? path : folderName(path)]);
  }
  const element = select(options, state.path, {
    "aria-label": "Workspace",
    "data-key": "workspace",
    title: state.path,
    onchange: () => selectWorkspace(element.value),
  });
  return element;
}

function environmentSelector() {
  const environments = state.workspace?.environments ?? [];
  /** @type {LabelledValue[]} */
  const options = [["", "No environment"]];
  for (const environment of environments) {
    options.push([environment.slug, environment.protected ? `${environment.name} (protected)` : environment.name]);
  }
  const attributes = { "aria-label": "Environment", "data-key": "environment", onchange };
  const element = select(options, state.environment, attributes);
  return element;

  async function onchange() {
    const wanted = environments.find((environment) => environment.slug === element.value);
    if (wanted?.protected) {
      const isConfirmed = await confirm(`Switch to ${wanted.name}, which is protected?`, PROTECTED_WARNING, "Switch");
      if (!isConfirmed) {
        element.value = state.environment;
        return;
      }
    }
    selectWorkspace(state.path, element.value);
  }
}

/** A button that goes through the themes. */
function themeButton() {
  const element = button("", applyNextTheme, { class: "quiet theme" });
  applyTheme(localStorage.getItem("theme") ?? "system");
  return element;

  function applyNextTheme() {
    const current = THEMES.indexOf(document.documentElement.dataset.theme ?? "");
    applyTheme(THEMES[(current + 1) % THEMES.length]);
  }

  /** @param {string} theme */
  function applyTheme(theme) {
    localStorage.setItem("theme", theme);
    document.documentElement.dataset.theme = theme;
    element.title = `Theme: ${theme}`;
    element.setAttribute("aria-label", element.title);
  }
}
