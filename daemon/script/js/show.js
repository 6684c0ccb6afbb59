// Shows values for the console and for failed tests. No string is cut here: half a secret could not be masked.

const MAX_DEPTH = 6;
const MAX_ITEMS = 100;

/**
 * Returns a value as text, much as Node's console shows it.
 * @param {any} value
 * @param {unknown[]} [outer] The objects around the value, so that a cycle ends.
 * @returns {string}
 */
export function show(value, outer = []) {
  if (typeof value === "string") return `'${value}'`;
  if (typeof value === "function") return `[Function${value.name ? ` ${value.name}` : ""}]`;
  if (Object.is(value, -0)) return "-0";
  if (typeof value === "bigint") return `${value}n`;
  if (value === null || typeof value !== "object" || value instanceof RegExp || value instanceof Error) {
    return String(value);
  }
  if (value instanceof Date) return value.toJSON() ?? "Invalid Date";
  if (outer.includes(value)) return "[Circular]";
  if (outer.length >= MAX_DEPTH) return "…";
  /** @param {unknown} item */
  const inner = (item) => show(item, [...outer, value]);
  if (Array.isArray(value)) return list("[]", value, inner);
  if (value instanceof Set) return `Set${list("{}", [...value], inner)}`;
  if (value instanceof Map) return `Map${list("{}", [...value], ([key, item]) => `${inner(key)} => ${inner(item)}`)}`;
  if (typeof value.toJSON === "function") return inner(value.toJSON());
  return list("{}", Object.keys(value), (key) => `${/^\w+$/.test(key) ? key : inner(key)}: ${inner(value[key])}`);
}

/**
 * Shows items between a pair of brackets.
 * @type {<T>(brackets: string, items: T[], each: (item: T) => string) => string}
 */
function list(brackets, items, each) {
  const shown = items.slice(0, MAX_ITEMS).map((item) => each(item));
  if (items.length > MAX_ITEMS) shown.push(`…${items.length - MAX_ITEMS} more`);
  return shown.length === 0 ? brackets : `${brackets[0]} ${shown.join(", ")} ${brackets[1]}`;
}

/**
 * Returns the line that `console.log` writes for its arguments.
 * @param {unknown[]} values
 */
export const line = (values) => values.map((value) => (typeof value === "string" ? value : show(value))).join(" ");
