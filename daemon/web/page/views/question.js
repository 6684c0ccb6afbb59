// One question of an agent, with the answers that the terminal has too.

import { button, fill, h } from "../lib/dom.js";
import { workspaceLabel } from "../lib/format.js";
import { badge, errorNotice, prose } from "../lib/parts.js";
import { call } from "../lib/rpc.js";
import { state } from "../lib/state.js";

/** @import {Action, Answer, Question} from "../lib/wire.js" */

/** How long a question that has appeared or moved takes no answer. A click may be meant for what stood there before. */
const ANSWER_DELAY_MS = 700;
/** @type {Action[]} */
const GRAVE_ACTIONS = ["destructive", "protected-send", "new-host", "new-script"];

/**
 * Shows `questions` in `container`. One that is there already keeps its place in the page, its focus and its scrolling.
 * @param {HTMLElement} container
 * @param {Question[]} questions
 */
export function showQuestions(container, questions) {
  const idsBefore = [...container.children].map((element) => element.id);
  const idsAfter = questions.map(elementId);
  for (const element of [...container.children]) {
    if (!idsAfter.includes(element.id)) element.remove();
  }
  for (const question of questions) {
    if (!idsBefore.includes(elementId(question))) container.append(questionCard(question));
  }
  for (const [index, element] of [...container.children].entries()) {
    if (element.id !== idsBefore[index]) delayAnswers(element);
  }
}

/** @param {Question} question */
function elementId(question) {
  return `question-${question.id}`;
}

/**
 * Disables the buttons of a question's card for a moment.
 * @param {Element} card
 */
function delayAnswers(card) {
  const answers = card.querySelector("fieldset");
  if (!answers) return;
  answers.disabled = true;
  clearTimeout(Number(answers.dataset.timer));
  const timer = setTimeout(() => {
    answers.disabled = false;
  }, ANSWER_DELAY_MS);
  answers.dataset.timer = String(timer);
}

/** @param {Question} question */
function questionCard(question) {
  const title = `${question.client} asks`;
  const failure = h("div");
  const workspace = workspaceLabel(question.workspace, question.environment);
  /** @param {Answer} answer */
  const give = (answer) =>
    call("approvals.answer", { id: question.id, answer, any: [], reason: null }).catch((error) => fill(failure, errorNotice(error)));

  return h("article", { class: "card question", id: elementId(question), "aria-label": title },
    h("header", {},
      h("h2", {}, title),
      h("span", { class: "muted", title: question.workspace }, workspace),
      h("div", "tools", countdown(question))),
    h("div", "stack",
      h("p", "summary", question.actions.map(actionBadge), h("strong", {}, question.summary)),
      h("pre", { class: "request", tabindex: 0 }, questionDetail(question)),
      question.is_folded && unfoldedDetail(question),
      h("div", "muted", [...question.reasons, ...coverage(question)].map((line) => h("p", {}, prose(line)))),
      failure,
      answerButtons(question, give)));
}

/**
 * A sentence for each thing that a lasting answer would cover.
 * @param {Question} question
 */
function coverage({ session_covers, always_covers }) {
  return [
    ...session_covers.map((line) => `“For this connection” would cover ${line}`),
    ...always_covers.map((line) => `“Always” would cover ${line}`),
  ];
}

/**
 * All that a folded question leaves out.
 * @param {Question} question
 */
function unfoldedDetail({ effects }) {
  const texts = effects.flatMap(({ address, headers, body, difference }) =>
    [address, ...headers.map(({ name, value }) => `${name}: ${value}`), body, difference]);
  return h("details", {},
    h("summary", {}, "Show all of it"),
    h("pre", { class: "request", tabindex: 0 }, texts.filter(Boolean).join("\n")));
}

/** @param {Action} action */
function actionBadge(action) {
  return badge(action, GRAVE_ACTIONS.includes(action) ? "bad" : "caution");
}

/**
 * @param {Question} question
 * @param {(answer: Answer) => unknown} give
 */
function answerButtons(question, give) {
  const canSession = question.session_covers.length > 0;
  return h("fieldset", "row",
    button("Allow once", () => give("once"), { class: "primary" }),
    canSession && button("For this connection", () => give("session")),
    question.can_always && button("Always", () => give("always")),
    button("Deny", () => give("deny"), { class: "danger last" }));
}

/**
 * The requests that would go out as plain text, or a write's difference with its lines coloured.
 * @param {Question} question
 */
function questionDetail({ detail, actions }) {
  if (!actions.includes("workspace-write")) return detail;
  return detail.split("\n").map((line) => h("span", `line ${diffLineTone(line)}`, line || " "));
}

/** @param {string} line */
function diffLineTone(line) {
  if (/^(\+\+\+|---|@@) /.test(line)) return "muted";
  if (line.startsWith("+")) return "added";
  if (line.startsWith("-")) return "removed";
  return "";
}

/**
 * The time that a question has left, which counts down for as long as it is in the page.
 * @param {Question} question
 */
function countdown({ expires_in_seconds }) {
  const element = h("span", { class: "muted numbers", role: "timer" });
  const deadline = state.statusAt + 1000 * expires_in_seconds;
  const timer = setInterval(() => {
    if (element.isConnected) showTimeLeft();
    else clearInterval(timer);
  }, 1000);
  showTimeLeft();
  return element;

  function showTimeLeft() {
    const seconds = Math.max(0, Math.round((deadline - Date.now()) / 1000));
    element.textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")} left`;
  }
}
