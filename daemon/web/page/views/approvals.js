// The view of the questions that wait and the approvals for always, and the tray that shows a question on other views.

import { showFailure } from "../lib/dialog.js";
import { button, fill, h } from "../lib/dom.js";
import { count, formatTime, workspaceLabel } from "../lib/format.js";
import { card, emptyState, errorNotice, prose, table } from "../lib/parts.js";
import { createRefresher } from "../lib/refresh.js";
import { call } from "../lib/rpc.js";
import { state, subscribe } from "../lib/state.js";
import { showQuestions } from "./question.js";

/** @import {PersistentApproval} from "../lib/wire.js" */

const NOTHING_WAITS =
  "When an agent wants to change something, its question shows here, on every other view, and in the tab's title.";

/** @param {AbortSignal} signal */
export function approvalsView(signal) {
  const placeholder = h("div");
  const questionList = h("div", "stack");
  const approvalList = h("div");
  const refreshApprovals = createRefresher(
    () => call("approvals.standing", {}),
    (approvals) => fill(approvalList, approvals.length > 0 && persistentApprovalsCard(approvals)),
    (failure) => fill(approvalList, errorNotice(failure)));

  subscribe(["status"], () => {
    const { questions } = state.status;
    fill(placeholder, questions.length === 0 && emptyState("Nothing is waiting", NOTHING_WAITS));
    showQuestions(questionList, questions);
    refreshApprovals();
  }, signal);
  return h("div", "page narrow", placeholder, questionList, approvalList);
}

/** The oldest question, on every view but that of approvals. It takes no focus, since the person may be typing. */
export function questionTray() {
  const oldest = h("div");
  const linkToOthers = h("a", { href: "#approvals" });
  subscribe(["status"], () => {
    const { questions } = state.status;
    showQuestions(oldest, questions.slice(0, 1));
    fill(linkToOthers, questions.length > 1 && count(questions.length - 1, "more question"));
  });
  return h("aside", { class: "tray", "aria-label": "Waiting question", "aria-live": "polite" }, oldest, linkToOthers);
}

/** @param {PersistentApproval[]} approvals */
function persistentApprovalsCard(approvals) {
  const headings = ["Request", "Covers", "Workspace", "Since", ""];
  return card("Allowed until the request changes", null, table(headings, approvals.map(approvalRow)));
}

/** @param {PersistentApproval} approval */
function approvalRow({ id, path, address, covers, workspace, environment, time }) {
  const revoke = () => call("approvals.revoke", { id }).catch(showFailure);
  return h("tr", {},
    h("td", "mono", path),
    h("td", { title: address }, prose(covers)),
    h("td", { title: workspace }, workspaceLabel(workspace, environment)),
    h("td", "muted numbers", formatTime(time)),
    h("td", "end", button("Revoke", revoke, { "data-key": id })));
}
