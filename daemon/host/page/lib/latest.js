/** @import {Failure} from "./types.js" */

/**
 * Makes a function that reads something anew. Only one reading runs at a time, and one more if it was asked for
 * meanwhile. What has not changed is not shown again, so that a selection or a tooltip stays.
 * @template Value
 * @param {() => Promise<Value>} read
 * @param {(value: Value) => unknown} show
 * @param {(failure: Failure) => unknown} fail Not called when the daemon is gone, which the page says elsewhere.
 */
export function latestOnly(read, show, fail) {
  let [isReading, isDue, shown] = [false, false, ""];
  return async () => {
    isDue = true;
    while (isDue && !isReading) {
      [isReading, isDue] = [true, false];
      try {
        const value = await read();
        if (shown !== (shown = JSON.stringify(value))) show(value);
      } catch (error) {
        const failure = /** @type {Failure} */ (error);
        shown = "";
        if (failure.code !== "no-daemon") fail(failure);
      }
      isReading = false;
    }
  };
}
