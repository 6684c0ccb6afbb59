// Keeps a part of a view up to date with what the daemon has.

/** @import {Failure} from "./wire.js" */

/**
 * Makes a function that reads something anew and shows it. Only one reading runs at a time, and one more if it was
 * asked for meanwhile. What has not changed is not shown again, so that a selection or a tooltip stays.
 * @template Value
 * @param {() => Promise<Value>} read
 * @param {(value: Value) => unknown} show
 * @param {(failure: Failure) => unknown} fail It is not called when the daemon is gone, which the page says elsewhere.
 */
export function createRefresher(read, show, fail) {
  let isReading = false;
  let isDue = false;
  let shownJson = "";

  async function readAndShow() {
    try {
      const value = await read();
      const json = JSON.stringify(value);
      if (json === shownJson) return;
      shownJson = json;
      show(value);
    } catch (error) {
      const failure = /** @type {Failure} */ (error);
      shownJson = "";
      if (failure.code !== "no-daemon") fail(failure);
    }
  }

  return async function refresh() {
    isDue = true;
    if (isReading) return;
    isReading = true;
    while (isDue) {
      isDue = false;
      await readAndShow();
    }
    isReading = false;
  };
}
