// Turns values into the text that the page shows.

/** JSON that is nested deeper than this is indented no further. */
const MAX_INDENT = 40;
/** A string, an empty object or array, a punctuation mark, or white space. */
const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[[{]\s*[\]}]|[[\]{},:]|\s+/g;

/**
 * A number with its noun, such as `1 tool` or `2 tools`.
 * @param {number} number
 * @param {string} noun
 */
export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {number} bytes */
export function formatSize(bytes) {
  if (bytes < 1e3) return `${bytes} B`;
  if (bytes < 1e6) return `${(bytes / 1e3).toFixed(1)} kB`;
  return `${(bytes / 1e6).toFixed(1)} MB`;
}

/**
 * The time of day, and the date too unless it is today.
 * @param {string} utc
 */
export function formatTime(utc) {
  const time = new Date(utc);
  const timeOfDay = time.toLocaleTimeString(undefined, { hourCycle: "h23" });
  if (time.toDateString() === new Date().toDateString()) return timeOfDay;
  return `${time.toLocaleDateString(undefined, { month: "short", day: "numeric" })} ${timeOfDay}`;
}

/**
 * Cuts a text to at most `limit` characters, the last being `…` when some were left out.
 * @param {string} text
 * @param {number} limit
 */
export function shorten(text, limit) {
  return text.length > limit ? `${text.slice(0, limit - 1)}…` : text;
}

/**
 * The name of a workspace's folder, without the ending `.echolot`.
 * @param {string} path
 */
export function folderName(path) {
  const name = path.slice(path.lastIndexOf("/") + 1);
  return name.replace(/\.echolot$/, "");
}

/**
 * A workspace with its environment, such as `shop · staging`.
 * @param {string} path
 * @param {string | null} environment
 */
export function workspaceLabel(path, environment) {
  return [folderName(path), environment].filter(Boolean).join(" · ");
}

/**
 * Who sent a request or started a run: "you", or the name of an agent's client.
 * @param {string} sender
 */
export function senderName(sender) {
  return sender === "person" ? "you" : sender.replace(/^agent:/, "");
}

/**
 * Any value as text. A string stays as it is, a missing value is empty, and all else is JSON.
 * @param {unknown} value
 */
export function asText(value) {
  if (typeof value === "string") return value;
  if (value === undefined || value === null) return "";
  return JSON.stringify(value);
}

/**
 * Indents JSON, and leaves other text as it is. Only white space changes: parsing would round numbers and reorder keys.
 * @param {string} text
 */
export function indentJson(text) {
  let depth = 0;
  const lineBreak = () => `\n${"  ".repeat(Math.min(depth, MAX_INDENT))}`;

  /** @param {string} token */
  function respace(token) {
    switch (token) {
      case "{":
      case "[":
        depth += 1;
        return token + lineBreak();
      case "}":
      case "]":
        depth -= 1;
        return lineBreak() + token;
      case ",":
        return token + lineBreak();
      case ":":
        return ": ";
      default:
        return token.startsWith('"') ? token : token.replace(/\s+/, "");
    }
  }

  try {
    if (typeof JSON.parse(text) !== "object") return text;
    return text.replace(JSON_TOKEN, respace);
  } catch {
    return text;
  }
}
