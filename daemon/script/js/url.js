// A URL that may still hold `{{variables}}`. Its parts are kept as they were written.

import { List } from "./list.js";

/** Splits a URL into its protocol, user info, host, port, path, query and hash. */
const PARTS =
  /^(?:([^:/?#]+):\/\/)?(?:([^/?#]*)@)?([^/?#]*?)(?::(\d+|\{\{[^}]*\}\}))?(\/[^?#]*)?(?:\?([^#]*))?(?:#(.*))?$/s;

/** The parameters of a query or a form, as in `a=1&b`. */
export class Parameters extends List {
  /** @param {any} entries */
  populate(entries) {
    super.populate(typeof entries === "string" ? entries.split("&").filter(Boolean) : entries);
  }

  /** @param {any} given */
  entry(given) {
    if (typeof given !== "string") return super.entry(given);
    const [key, ...value] = given.split("=");
    return { key, value: value.length > 0 ? value.join("=") : null };
  }

  /** @param {(text: string) => string} [escape] */
  toString(escape = (text) => text.replace(/[&#]/g, encodeURIComponent)) {
    const pairs = this.enabled().map(({ key, value }) => (value == null ? [key] : [key, value]));
    const written = pairs.map((pair) => pair.map((part) => escape(String(part))).join("="));
    return written.join("&");
  }
}

/**
 * Postman's `url.variables`, which refuses to be used. An import has turned path variables into plain variables or into
 * the path's own text, so a change here would be lost.
 */
class PathVariables extends List {
  /** @returns {never} */
  one() {
    throw new TypeError("url.variables is not supported. `:id` is imported as {{id}}: use pm.variables or url.path");
  }

  entry() {
    return this.one();
  }
}

/** Postman's `Url`, in which `host` and `path` are lists of their parts. */
export class Url {
  /** @type {string | undefined} */ protocol;
  /** @type {string | undefined} */ userInfo;
  /** @type {string[] | string} */ host = [];
  /** @type {string | undefined} */ port;
  /** @type {string[] | string | undefined} */ path;
  /** @type {string | undefined} */ hash;
  query = new Parameters([]);
  variables = new PathVariables([]);

  /** @param {any} url */
  constructor(url) {
    this.update(url);
  }

  /** @param {any} url A text, or an object with these parts. */
  update(url) {
    if (url instanceof Url) url = String(url);
    if (typeof url !== "string" && url?.host) {
      const { protocol, host, port, path, hash } = url;
      Object.assign(this, { protocol, host, port, path, hash, query: new Parameters(url.query) });
      return;
    }
    const [, protocol, userInfo, host, port, path, query, hash] = PARTS.exec(url?.raw ?? url ?? "") ?? [];
    Object.assign(this, { protocol, userInfo, port, hash, query: new Parameters(query) });
    this.host = host.match(/(?:\{\{.*?\}\}|[^.])+/g) ?? [];
    this.path = path?.slice(1).split("/");
  }

  getHost() {
    return [this.host].flat().join(".");
  }

  getRemote() {
    return this.getHost() + (this.port ? `:${this.port}` : "");
  }

  getPath() {
    return typeof this.path === "string" ? this.path.replace(/^\/?/, "/") : `/${(this.path ?? []).join("/")}`;
  }

  getQueryString() {
    return (this.query instanceof Parameters ? this.query : new Parameters(this.query)).toString();
  }

  getPathWithQuery() {
    return this.getPath() + prefixed("?", this.getQueryString());
  }

  /** @param {any} parameters */
  addQueryParams(parameters) {
    this.query.populate(parameters?.key === undefined ? parameters : [parameters]);
  }

  /** @param {any} parameters */
  removeQueryParams(parameters) {
    for (const parameter of [parameters].flat()) this.query.remove(parameter.key ?? parameter);
  }

  toString() {
    const start = (this.protocol ? `${this.protocol}://` : "") + (this.userInfo ? `${this.userInfo}@` : "");
    const path = this.path === undefined ? "" : this.getPath();
    return start + this.getRemote() + path + prefixed("?", this.getQueryString()) + prefixed("#", this.hash);
  }

  toJSON() {
    const { protocol, host, port, path, query, hash } = this;
    return { protocol, host, port, path, query, hash };
  }
}

/**
 * Returns a text after its mark, or nothing if there is no text.
 * @type {(mark: string, text: string | undefined) => string}
 */
const prefixed = (mark, text) => (text ? mark + text : "");
