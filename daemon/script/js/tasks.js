// The event loop: requests to send, and timers.

import { call } from "./host.js";

/** @typedef {{due: number, every: number | null, run: () => void}} Task */

/** @type {Map<number, Task>} */
const waiting = new Map();
let lastId = 0;
/** Milliseconds spent waiting for timers. Their order then does not depend on the machine's speed. */
let now = 0;

/** @type {(repeats: boolean) => (callback: Function, delay?: unknown, ...values: unknown[]) => number} */
const schedule =
  (repeats) =>
  (callback, delay, ...values) => {
    if (typeof callback !== "function") throw new TypeError("A timer needs a function");
    const wait = Math.max(Math.ceil(Number(delay)) || 0, 1);
    waiting.set(++lastId, { due: now + wait, every: repeats ? wait : null, run: () => callback(...values) });
    return lastId;
  };

/** @param {number} id */
const cancel = (id) => void waiting.delete(id);

/** @type {(callback: Function, ...values: unknown[]) => number} */
export function soon(callback, ...values) {
  waiting.set(++lastId, { due: now, every: null, run: () => callback(...values) });
  return lastId;
}

export const timers = {
  setTimeout: schedule(false),
  setInterval: schedule(true),
  setImmediate: soon,
  clearTimeout: cancel,
  clearInterval: cancel,
  clearImmediate: cancel,
};

export const clear = () => waiting.clear();

/** Waits for the next task and runs it. False if there is none. */
export function next() {
  if (waiting.size === 0) return false;
  const [id, task] = [...waiting].reduce((first, other) => (other[1].due < first[1].due ? other : first));
  if (task.due > now) call("sleep", { milliseconds: Math.min(task.due - now, 2 ** 31) });
  now = task.due;
  if (task.every === null) waiting.delete(id);
  else task.due += task.every;
  task.run();
  return true;
}
