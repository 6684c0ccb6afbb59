import { parse } from "./rpc.js";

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
 * Indents JSON, and leaves other text as it is.
 * @param {string} text
 */
export function indented(text) {
  try {
    return /^\s*[[{]/.test(text) ? JSON.stringify(parse(text), null, 2) : text;
  } catch {
    return text;
  }
}
