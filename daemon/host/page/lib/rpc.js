// Calls the daemon's methods, the same that the command line uses. Each call has a WebSocket of its own, and closing
// that cancels it.

/** @import {Failure} from "./types.js" */

const KEY = "echolot-key";
/** Past this, the daemon closes the socket without a word. */
const MAX_CALL_MIB = 16;

/** Moves the key that came with the link out of the address. Unlike a cookie, it is not sent to other ports. */
export function adoptKey() {
  const key = /^#key=(\w+)$/.exec(location.hash)?.[1];
  if (!key) return;
  localStorage.setItem(KEY, key);
  history.replaceState(null, "", `/${location.search}`);
}

/** Whether the daemon is there, and knows this browser. */
export async function probe() {
  const response = await fetch("/session", { headers: { "X-Echolot-Key": localStorage.getItem(KEY) ?? "" } }).catch(() => null);
  return response ? (response.ok ? "known" : "unknown") : "down";
}

/**
 * Rejects with a {@link Failure}.
 * @param {string} method
 * @param {object} params
 * @param {{onEvent?: (event: any) => void, signal?: AbortSignal}} options
 * @returns {Promise<any>}
 */
export function call(method, params = {}, { onEvent, signal } = {}) {
  const line = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
  if (new Blob([line]).size > MAX_CALL_MIB << 20) {
    const message = `This is larger than the page's limit of ${MAX_CALL_MIB} MiB, so nothing was sent.`;
    return Promise.reject({ code: "limit", message, hint: "Shorten the arguments." });
  }
  return new Promise((resolve, reject) => {
    const socket = new WebSocket(`ws://${location.host}/call`, ["echolot", `key.${localStorage.getItem(KEY)}`]);
    let wasSent = false;
    const cancel = () => {
      reject({ code: "cancelled", message: "Cancelled." });
      socket.close();
    };
    signal?.addEventListener("abort", cancel, { once: true });
    socket.onopen = () => {
      wasSent = true;
      socket.send(line);
    };
    socket.onmessage = ({ data }) => {
      const frame = parse(data);
      if (frame.method === "event") return onEvent?.(frame.params.event);
      if (frame.error) reject(frame.error.data);
      else resolve(frame.result);
      socket.close();
    };
    socket.onclose = () => {
      signal?.removeEventListener("abort", cancel);
      const message = wasSent ? "The connection to the daemon was lost, so the outcome is unknown." : "The daemon does not answer.";
      reject({ code: "no-daemon", message, hint: wasSent ? "Nothing was repeated." : "Start it with `echolot daemon start`." });
    };
  });
}

/**
 * Where the browser can, a number that JavaScript would round keeps its digits for `JSON.stringify`.
 * @param {string} text
 * @returns {any}
 */
export function parse(text) {
  const raw = /** @type {any} */ (JSON).rawJSON;
  if (!raw || !/[\d.]{16}|\de\+?\d{3}/i.test(text)) return JSON.parse(text);
  /** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
  const keep = (_, value, context) =>
    typeof value === "number" && context?.source && isRounded(value, context.source) ? raw(context.source) : value;
  return JSON.parse(text, keep);
}

/**
 * No double takes more than 17 digits to write, so the daemon's own numbers stay numbers.
 * @param {number} value
 * @param {string} source
 */
function isRounded(value, source) {
  const digits = source.replace(/e.*/i, "").replace(/\D/g, "").replace(/^0+/, "");
  return !Number.isFinite(value) || (Number.isInteger(value) && !Number.isSafeInteger(value)) || digits.length > 17;
}
