// Headers, query parameters, form fields and cookies: lists of `{key, value}` in which a key can repeat.

/** @typedef {{key: string, value: any, disabled?: boolean, [other: string]: any}} Entry */

/** Postman's `PropertyList`, whose method names it keeps. */
export class List {
  /** @type {Entry[]} */
  members = [];
  #normalizeKey;

  /**
   * @param {any} entries
   * @param {{ignoresCase?: boolean}} [options]
   */
  constructor(entries, { ignoresCase = false } = {}) {
    this.#normalizeKey = (/** @type {unknown} */ key) => (ignoresCase ? String(key).toLowerCase() : String(key));
    this.populate(entries);
  }

  /** @param {any} entries A list, an object of values, or lines of `key: value`. */
  populate(entries) {
    if (typeof entries === "string") entries = entries.split("\n").filter((line) => line.trim());
    if (entries instanceof List) entries = entries.all();
    if (!Array.isArray(entries)) entries = Object.entries(entries ?? {}).map(([key, value]) => ({ key, value }));
    for (const entry of entries) this.add(entry);
  }

  /** @param {any} entries */
  repopulate(entries) {
    this.clear();
    this.populate(entries);
  }

  /**
   * Makes an entry of an object, or of a line `key: value`.
   * @param {any} given
   * @returns {Entry}
   */
  entry(given) {
    if (typeof given !== "string") return { ...given, key: given.key ?? given.name };
    const [key, ...value] = given.split(":");
    return { key: key.trim(), value: value.join(":").trim() };
  }

  /** @param {unknown} given */
  add(given) {
    if (given != null) this.members.push(this.entry(given));
  }

  /** @param {unknown} given */
  append(given) {
    this.add(given);
  }

  /** @param {unknown} given */
  prepend(given) {
    this.members.unshift(this.entry(given));
  }

  /**
   * Changes the last entry with the same key, or adds a new one. Returns whether it has added one.
   * @param {unknown} given
   */
  upsert(given) {
    const entry = this.entry(given);
    const present = this.one(entry.key);
    if (present) Object.assign(present, entry);
    else this.add(entry);
    return !present;
  }

  /** @param {string | Entry | ((entry: Entry) => unknown)} unwanted */
  remove(unwanted) {
    const matcher = typeof unwanted === "string" ? this.#named(unwanted) : unwanted;
    const isUnwanted = typeof matcher === "function" ? matcher : (/** @type {Entry} */ entry) => entry === matcher;
    this.members = this.members.filter((entry) => !isUnwanted(entry));
  }

  clear() {
    this.members = [];
  }

  /**
   * Returns the last entry with this key.
   * @param {string} key
   */
  one(key) {
    return this.members.findLast(this.#named(key));
  }

  /** @param {string} key */
  get(key) {
    return this.one(key)?.value;
  }

  /**
   * @param {string} key
   * @param {unknown[]} value
   */
  has(key, ...value) {
    return this.members.filter(this.#named(key)).some((entry) => value.length === 0 || entry.value === value[0]);
  }

  /** @param {number} index */
  idx(index) {
    return this.members[index];
  }

  /** @param {string} key */
  indexOf(key) {
    return this.members.findLastIndex(this.#named(key));
  }

  all() {
    return [...this.members];
  }

  enabled() {
    return this.members.filter((entry) => !entry.disabled);
  }

  count() {
    return this.members.length;
  }

  /** @param {(entry: Entry) => void} visit */
  each(visit) {
    this.all().forEach(visit);
  }

  /** @param {(entry: Entry) => unknown} change */
  map(change) {
    return this.members.map(change);
  }

  /** @param {(entry: Entry) => unknown} wanted */
  filter(wanted) {
    return this.members.filter(wanted);
  }

  /** @param {(entry: Entry) => unknown} wanted */
  find(wanted) {
    return this.members.find(wanted);
  }

  /** @type {<T>(add: (sum: T, entry: Entry) => T, first: T) => T} */
  reduce(add, first) {
    return this.members.reduce(add, first);
  }

  /** Returns the entries as an object, in which a repeated key has a list of its values. */
  toObject(excludeDisabled = false, keepCase = false) {
    const entries = excludeDisabled ? this.enabled() : this.members;
    const groups = Map.groupBy(entries, ({ key }) => (keepCase ? key : this.#normalizeKey(key)));
    const members = [...groups].map(([key, group]) => {
      const values = group.map((entry) => entry.value);
      return [key, values.length > 1 ? values : values[0]];
    });
    return Object.fromEntries(members);
  }

  toJSON() {
    return this.all();
  }

  /**
   * Returns a test for the entries with this key.
   * @param {string} key
   */
  #named(key) {
    return (/** @type {Entry} */ entry) => this.#normalizeKey(entry.key) === this.#normalizeKey(key);
  }
}

/** @param {import("./host.js").Pair[]} pairs */
export function headerList(pairs) {
  const entries = pairs.map(({ name, value }) => ({ key: name, value }));
  return new List(entries, { ignoresCase: true });
}
