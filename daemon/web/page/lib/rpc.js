// Calls the daemon's methods, the same that the command line uses. Each call has a WebSocket of its own, and closing
// that cancels it.

/** @import {Failure, Methods} from "./wire.js" */

/** @typedef {Record<string, any>} JsonObject An object as a server sent it, so any part may be missing or odd. */

/**
 * A method's parameters, of which those that may be `null` can be left out.
 * @template All
 * @typedef {Partial<All> & {[Key in keyof All as null extends All[Key] ? never : Key]: All[Key]}} Params
 */

const KEY_STORAGE_NAME = "echolot-key";
/** The longest call. Past this, the daemon closes the socket without a word. */
const MAX_CALL_MIB = 16;
/** A double never takes more digits than this to write. */
const MAX_DOUBLE_DIGITS = 17;

/** @type {Failure} */
const TOO_LARGE = {
  code: "limit",
  message: `This is larger than the page's limit of ${MAX_CALL_MIB} MiB, so nothing was sent.`,
  hint: "Shorten the arguments.",
};
/** @type {Failure} */
const CANCELLED = { code: "cancelled", message: "Cancelled.", hint: null };
/** @type {Failure} */
const NO_ANSWER = {
  code: "no-daemon",
  message: "The daemon does not answer.",
  hint: "Start it with `echolot daemon start`.",
};
/** @type {Failure} */
const CONNECTION_LOST = {
  code: "no-daemon",
  message: "The connection to the daemon was lost, so the outcome is unknown.",
  hint: "Nothing was repeated.",
};

/**
 * Calls a method of the daemon. It rejects with a {@link Failure}.
 * @template {keyof Methods} Name
 * @param {Name} method
 * @param {Params<Methods[Name]["params"]>} params
 * @param {{onEvent?: (event: Methods[Name]["event"]) => void, signal?: AbortSignal}} options
 * @returns {Promise<Methods[Name]["output"]>}
 */
export function call(method, params, { onEvent, signal } = {}) {
  const line = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
  // Each rejection is an object of its own, since a view tells a new failure from the last by its identity.
  if (new Blob([line]).size > MAX_CALL_MIB << 20) return Promise.reject({ ...TOO_LARGE });
  return new Promise((resolve, reject) => {
    const key = localStorage.getItem(KEY_STORAGE_NAME);
    const socket = new WebSocket(`ws://${location.host}/call`, ["echolot", `key.${key}`]);
    let wasSent = false;
    const cancel = () => {
      reject({ ...CANCELLED });
      socket.close();
    };
    signal?.addEventListener("abort", cancel, { once: true });
    socket.onopen = () => {
      wasSent = true;
      socket.send(line);
    };
    socket.onmessage = ({ data }) => {
      const frame = parseJson(data);
      if (frame.method === "event") {
        onEvent?.(frame.params.event);
        return;
      }
      if (frame.error) reject(frame.error.data);
      else resolve(frame.result);
      socket.close();
    };
    socket.onclose = () => {
      signal?.removeEventListener("abort", cancel);
      reject(wasSent ? { ...CONNECTION_LOST } : { ...NO_ANSWER });
    };
  });
}

/** Moves the key that came with the link out of the address. Unlike a cookie, it is not sent to other ports. */
export function adoptKey() {
  const key = /^#key=(\w+)$/.exec(location.hash)?.[1];
  if (!key) return;
  localStorage.setItem(KEY_STORAGE_NAME, key);
  history.replaceState(null, "", `/${location.search}`);
}

/** Whether the daemon is there and does not know this browser. A refused WebSocket does not tell that. */
export async function isBrowserRefused() {
  const headers = { "X-Echolot-Key": localStorage.getItem(KEY_STORAGE_NAME) ?? "" };
  try {
    const response = await fetch("/session", { headers });
    return !response.ok;
  } catch {
    return false;
  }
}

/**
 * Parses JSON. Where the browser can, a number that JavaScript would round keeps its digits for `JSON.stringify`.
 * @param {string} text
 * @returns {any}
 */
export function parseJson(text) {
  const rawJson = /** @type {any} */ (JSON).rawJSON;
  const mayHaveLongNumber = /[\d.]{16}|\de\+?\d{3}/i.test(text);
  if (!rawJson || !mayHaveLongNumber) return JSON.parse(text);

  /** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
  const keepDigits = (_key, value, context) => {
    const source = context?.source;
    if (typeof value === "number" && source && isRounded(value, source)) return rawJson(source);
    return value;
  };
  return JSON.parse(text, keepDigits);
}

/**
 * Whether parsing `source` has lost something. It never has for a double, so the daemon's own numbers stay numbers.
 * @param {number} value
 * @param {string} source
 */
function isRounded(value, source) {
  if (!Number.isFinite(value)) return true;
  if (Number.isInteger(value) && !Number.isSafeInteger(value)) return true;
  const mantissa = source.replace(/e.*/i, "");
  const significantDigits = mantissa.replace(/\D/g, "").replace(/^0+/, "");
  return significantDigits.length > MAX_DOUBLE_DIGITS;
}
