import { showFailure } from "../lib/dialog.js";
import { button, fill, h } from "../lib/dom.js";
import { count, folderName, when } from "../lib/format.js";
import { card, empty, problem, table } from "../lib/parts.js";
import { call } from "../lib/rpc.js";
import { on, state } from "../lib/state.js";
import { latestOnly } from "../lib/latest.js";
import { showQuestions } from "./question.js";

/** @import {Standing} from "../lib/types.js" */

/** @param {AbortSignal} signal */
export function approvalsView(signal) {
  const [nothing, questions, standing] = [h("div"), h("div", "stack"), h("div")];
  const readStanding = latestOnly(() => call("approvals.standing"), (all) => fill(standing, always(all)), (failure) => fill(standing, problem(failure)));
  on(["status"], () => {
    const text = "When an agent wants to change something, its question shows here, on every other view, and in the tab's title.";
    fill(nothing, state.status.questions.length === 0 && empty("Nothing is waiting", text));
    showQuestions(questions, state.status.questions);
    readStanding();
  }, signal);
  return h("div", "page narrow", nothing, questions, standing);
}

/** @param {Standing[]} all */
function always(all) {
  /** @param {Standing} it */
  const row = ({ id, path, address, workspace, environment, time }) =>
    h("tr", {},
      h("td", "mono", path),
      h("td", "mono", address),
      h("td", { title: workspace }, [folderName(workspace), environment].filter(Boolean).join(" · ")),
      h("td", "muted numbers", when(time)),
      h("td", "end", button("Revoke", () => call("approvals.revoke", { id }).catch(showFailure), { "data-key": id })));
  return all.length > 0 && card("Allowed until the request changes", null, table(["Request", "Address", "Workspace", "Since", ""], all.map(row)));
}

/** The oldest question, on every view but that of approvals. It takes no focus: the person may be typing. */
export function tray() {
  const [questions, more] = [h("div"), h("a", { href: "#approvals" })];
  on(["status"], () => {
    const others = state.status.questions.length - 1;
    showQuestions(questions, state.status.questions.slice(0, 1));
    fill(more, others > 0 && `${count(others, "more question")}`);
  });
  return h("aside", { class: "tray", "aria-label": "Waiting question", "aria-live": "polite" }, questions, more);
}
