const MAX_INDENT = 40;

/** @type {(number: number, noun: string) => string} */
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** @type {(size: number) => string} */
export const bytes = (size) => (size < 1e3 ? `${size} B` : size < 1e6 ? `${(size / 1e3).toFixed(1)} kB` : `${(size / 1e6).toFixed(1)} MB`);

/** @type {(text: string, limit: number) => string} */
export const shorten = (text, limit) => (text.length > limit ? `${text.slice(0, limit - 1)}…` : text);

/** @type {(path: string) => string} */
export const folderName = (path) => path.split("/").at(-1)?.replace(/\.echolot$/, "") ?? path;

/** @type {(value: unknown) => string} */
export const asText = (value) => (typeof value === "string" ? value : value === undefined || value === null ? "" : JSON.stringify(value));

/**
 * The time of day, and the date too unless it is today.
 * @param {string} utc
 */
export function when(utc) {
  const time = new Date(utc);
  const day = time.toDateString() === new Date().toDateString() ? "" : time.toLocaleDateString(undefined, { month: "short", day: "numeric" });
  return `${day} ${time.toLocaleTimeString(undefined, { hourCycle: "h23" })}`.trim();
}

/**
 * Indents JSON, and leaves other text as it is. Only white space changes: parsing would round numbers and reorder keys.
 * @param {string} text
 */
export function indented(text) {
  try {
    if (typeof JSON.parse(text) !== "object") return text;
    let depth = 0;
    const line = () => `\n${"  ".repeat(Math.min(depth, MAX_INDENT))}`;
    return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|[[{]\s*[\]}]|[[\]{},:]|\s+/g, (token) => {
      if (token.startsWith('"')) return token;
      if (token === "{" || token === "[") return (depth++, token + line());
      if (token === "}" || token === "]") return (depth--, line() + token);
      return token === "," ? token + line() : token === ":" ? ": " : token.replace(/\s+/, "");
    });
  } catch {
    return text;
  }
}
