// One question of an agent, with the answers that the terminal has too.

import { button, fill, h } from "../lib/dom.js";
import { folderName } from "../lib/format.js";
import { badge, problem, prose } from "../lib/parts.js";
import { call } from "../lib/rpc.js";
import { state } from "../lib/state.js";

/** @import {Question} from "../lib/types.js" */

/** A click that was meant for what stood there before is no answer. */
const ARMING_MS = 700;
const GRAVE = ["destructive", "protected-send", "new-host", "new-script"];

/**
 * Shows `questions` in `container`. One that is there already keeps its place in the page, its focus and its scrolling.
 * @param {HTMLElement} container
 * @param {Question[]} questions
 */
export function showQuestions(container, questions) {
  const [before, after] = [[...container.children].map((it) => it.id), questions.map((it) => `question-${it.id}`)];
  for (const gone of [...container.children].filter((it) => !after.includes(it.id))) gone.remove();
  questions.filter((_, index) => !before.includes(after[index] ?? "")).forEach((it) => container.append(question(it)));
  [...container.children].filter((it, index) => it.id !== before[index]).forEach(arm);
}

/** @param {Element} element */
function arm(element) {
  const answers = element.querySelector("fieldset");
  answers?.toggleAttribute("disabled", true);
  clearTimeout(Number(answers?.dataset.timer));
  answers?.setAttribute("data-timer", String(setTimeout(() => (answers.disabled = false), ARMING_MS)));
}

/** @param {Question} asked */
function question(asked) {
  const failure = h("div");
  /** @param {string} answer */
  const give = (answer) => () => call("approvals.answer", { id: asked.id, answer }).catch((error) => fill(failure, problem(error)));
  const place = [folderName(asked.workspace), asked.environment].filter(Boolean).join(" · ");
  return h("article", { class: "card question", id: `question-${asked.id}`, "aria-label": `${asked.client} asks` },
    h("header", {}, h("h2", {}, `${asked.client} asks`), h("span", { class: "muted", title: asked.workspace }, place), h("div", "tools", timeLeft(asked))),
    h("div", "stack",
      h("p", "summary", asked.actions.map((action) => badge(action, GRAVE.includes(action) ? "bad" : "caution")), h("strong", {}, asked.summary)),
      h("pre", { class: "request", tabindex: 0 }, detail(asked)),
      h("div", "muted", asked.reasons.map((reason) => h("p", {}, prose(reason)))),
      failure,
      h("fieldset", "row",
        button("Allow once", give("once"), { class: "primary" }),
        asked.actions.some((action) => action !== "consent") &&
          button("For this connection", give("session"), { title: "Also the same again, until this agent disconnects" }),
        asked.can_always && button("Always", give("always"), { title: "This saved request, for every agent, until the request changes" }),
        button("Deny", give("deny"), { class: "danger last" }))));
}

/** @param {Question} asked */
function detail({ detail, actions }) {
  if (!actions.includes("workspace-write")) return detail;
  /** @param {string} line */
  const tone = (line) => (/^(\+\+\+|---|@@) /.test(line) ? "muted" : ({ "+": "added", "-": "removed" }[line.charAt(0)] ?? ""));
  return detail.split("\n").map((line) => h("span", `line ${tone(line)}`, line || " "));
}

/** @param {Question} asked */
function timeLeft({ expires_in_seconds }) {
  const [element, deadline] = [h("span", { class: "muted numbers", role: "timer" }), state.statusAt + 1000 * expires_in_seconds];
  const show = () => {
    const seconds = Math.max(0, Math.round((deadline - Date.now()) / 1000));
    element.textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")} left`;
  };
  const timer = setInterval(() => (element.isConnected ? show() : clearInterval(timer)), 1000);
  show();
  return element;
}
