import { button, fill, h } from "./dom.js";
import { problem, prose } from "./parts.js";

/** @import {Child} from "./dom.js" */

/**
 * @typedef {object} Choice
 * @property {string} label
 * @property {() => unknown} [run] Its result is the dialog's. If it fails, the dialog shows why and stays.
 * @property {"primary" | "danger"} [tone] The primary one is what Enter does.
 */

/**
 * Resolves with `undefined` when it is dismissed.
 * @param {string} title
 * @param {Child} content
 * @param {Choice[]} choices
 * @param {AbortSignal} [signal] Closes it.
 * @returns {Promise<any>}
 */
export function dialog(title, content, choices, signal) {
  return new Promise((resolve) => {
    const failure = h("div");
    const buttons = h("fieldset", "row end");
    /** @param {Choice | undefined} choice */
    const choose = async (choice) => {
      if (!choice || buttons.disabled) return;
      buttons.disabled = true;
      try {
        resolve(await choice.run?.());
        element.close();
      } catch (error) {
        fill(failure, problem(/** @type {any} */ (error)));
      }
      buttons.disabled = false;
    };
    /** @param {Event} event */
    const onsubmit = (event) => {
      event.preventDefault();
      choose(choices.find((choice) => choice.tone === "primary"));
    };
    fill(buttons, choices.map((choice) =>
      choice.tone === "primary" ? h("button", "primary", choice.label) : button(choice.label, () => choose(choice), { class: choice.tone })));
    const onclose = () => {
      element.remove();
      resolve(undefined);
    };
    const form = h("form", { onsubmit }, h("h2", {}, title), h("div", "stack", content, failure), buttons);
    const element = h("dialog", { "aria-label": title, onclose }, form);
    signal?.addEventListener("abort", () => element.close());
    document.body.append(element);
    element.showModal();
  });
}

/**
 * @param {string} title
 * @param {string} text
 * @param {string} label
 * @returns {Promise<boolean | undefined>}
 */
export function confirm(title, text, label) {
  return dialog(title, h("p", {}, prose(text)), [{ label: "Cancel" }, { label, tone: "danger", run: () => true }]);
}

/** @param {any} failure */
export function showFailure(failure) {
  if (failure.code !== "cancelled") dialog("That did not work", problem(failure), [{ label: "Close", tone: "primary" }]);
}
