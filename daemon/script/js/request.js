// `pm.request`, and the requests that `pm.sendRequest` takes.

import { load } from "./host.js";
import { List, headerList } from "./list.js";
import { Parameters, Url } from "./url.js";

/** @typedef {import("./host.js").RequestData} RequestData */

/**
 * Percent-encodes all but the unreserved characters of RFC 3986.
 * @param {string} text
 */
function encode(text) {
  const escape = (/** @type {string} */ character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(text).replace(/[!'()*]/g, escape);
}

/**
 * Percent-encodes a text, and leaves its `{{variables}}` as they are.
 * @param {string} text
 */
function encodeAroundVariables(text) {
  // The variables are at the odd indexes.
  const parts = text.split(/(\{\{.*?\}\})/);
  return parts.map((part, index) => (index % 2 ? part : encode(part))).join("");
}

/**
 * Decodes a form's key or value, and leaves one with a broken escape as it is.
 * @param {string} text
 */
function decode(text) {
  try {
    return decodeURIComponent(text.replaceAll("+", " "));
  } catch {
    return text;
  }
}

/** @param {unknown} value */
const asText = (value) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

/** Postman's `RequestBody`. `mode` names the member that has the content. */
class Body {
  /** @type {string | undefined} */ mode;
  /** @type {any} */ raw;
  /** @type {any} */ urlencoded;
  /** @type {any} */ formdata;
  /** @type {any} */ graphql;
  /** @type {any} */ file;
  /** @type {any} */ options;
  disabled = false;

  /** @param {any} body */
  constructor(body) {
    this.#take(body);
  }

  /**
   * Replaces the body. As in Postman, the new one does not inherit the language of the old.
   * @param {any} body
   */
  update(body) {
    this.#take(body);
    this.options ??= { raw: { language: "text" } };
  }

  /** @param {any} body */
  #take(body) {
    const { mode, raw, urlencoded, formdata, graphql, file, options } =
      typeof body === "string" ? { mode: "raw", raw: body } : (body ?? {});
    Object.assign(this, { mode, raw, graphql, file, options, formdata: formdata && new List(formdata) });
    this.urlencoded = urlencoded === undefined ? undefined : new Parameters(urlencoded);
    if (typeof urlencoded !== "string") return;
    for (const field of this.urlencoded.all()) {
      field.key = decode(field.key);
      field.value = decode(field.value ?? "");
    }
  }

  isEmpty() {
    return this.mode === "raw" ? !this.raw : !this.mode;
  }

  toString() {
    if (this.mode === "urlencoded") return new Parameters(this.urlencoded).toString();
    return this.mode === "raw" ? String(this.raw ?? "") : "";
  }

  toJSON() {
    return this.mode ? { mode: this.mode, [this.mode]: Reflect.get(this, this.mode) } : {};
  }

  /**
   * Returns the body as the host takes it. `escape` encodes the keys and values of a form.
   * @param {(text: string) => string} escape
   */
  toData(escape) {
    const mode = this.disabled ? undefined : this.mode;
    switch (mode) {
      case "raw":
        return { mode, raw: asText(this.raw), language: this.options?.raw?.language };
      case "urlencoded":
        return { mode, urlencoded: new Parameters(this.urlencoded).toString(escape) };
      case "formdata":
        return {
          mode,
          formdata: new List(this.formdata).enabled().map((part) => ({ ...part, value: String(part.value ?? "") })),
        };
      case "graphql":
        return { mode, graphql: { query: String(this.graphql.query), variables: asText(this.graphql.variables) } };
      case "file":
        return { mode, file: { src: String(this.file?.src ?? this.file) } };
      default:
        return null;
    }
  }
}

export class Request {
  #url;
  #body;
  #given;
  /** @type {any} */ #auth;
  #unchanged;

  /** @param {RequestData} data */
  constructor(data) {
    this.method = data.method;
    this.headers = headerList(data.headers);
    this.#url = new Url(data.url);
    this.#body = new Body(data.body);
    this.#given = data;
    this.#unchanged = this.written(encodeAroundVariables);
  }

  get url() {
    return this.#url;
  }

  set url(url) {
    this.#url = new Url(url);
  }

  get body() {
    return this.#body;
  }

  set body(body) {
    this.#body = new Body(body);
  }

  /** Returns only the auth that a script has set, since the saved auth holds secrets. */
  get auth() {
    return this.#auth;
  }

  set auth(auth) {
    // This throws now for what cannot be sent, so that the error has the script's line.
    authorization(auth);
    this.#auth = auth;
  }

  get [Symbol.for("echolot.name")]() {
    return "the request";
  }

  get to() {
    return load("response").assertionsOn(this);
  }

  /** @param {unknown} header */
  addHeader(header) {
    this.headers.add(header);
  }

  /** @param {unknown} header */
  upsertHeader(header) {
    this.headers.upsert(header);
  }

  /** @param {any} header */
  removeHeader(header) {
    this.headers.remove(header.key ?? header);
  }

  getHeaders({ ignoreCase = false, enabled = false } = {}) {
    return this.headers.toObject(enabled, !ignoreCase);
  }

  /** @param {unknown} parameters */
  addQueryParams(parameters) {
    this.url.addQueryParams(parameters);
  }

  /** @param {unknown} parameters */
  removeQueryParams(parameters) {
    this.url.removeQueryParams(parameters);
  }

  /** @param {any} parts */
  update({ url, method, header, body, auth }) {
    if (url !== undefined) this.url = url;
    if (method !== undefined) this.method = method;
    if (header !== undefined) this.headers.repopulate(header);
    if (body !== undefined) this.body = body;
    if (auth !== undefined) this.auth = auth;
  }

  toJSON() {
    return { url: this.url, method: this.method, header: this.headers, body: this.body };
  }

  /**
   * Returns the request as the host takes it, written anew from its parts.
   * @param {(text: string) => string} escape
   */
  written(escape) {
    const headers = new List(this.headers, { ignoresCase: true });
    const value = authorization(this.#auth);
    if (value !== undefined) headers.upsert({ key: "Authorization", value });
    return {
      method: String(this.method).toUpperCase(),
      url: String(this.url),
      headers: headers.enabled().map(({ key, value }) => ({ name: String(key), value: String(value ?? "") })),
      body: this.body.toData(escape),
    };
  }

  /**
   * Returns the request for the host. What the script did not change goes back as it came, since reading and writing it
   * is not exact.
   */
  toData() {
    const now = this.written(encodeAroundVariables);
    /** @param {"url" | "body"} part */
    const kept = (part) => (asText(now[part]) === asText(this.#unchanged[part]) ? this.#given[part] : now[part]);
    return { ...now, url: kept("url"), body: kept("body"), replacesAuth: this.#auth !== undefined };
  }
}

/**
 * Returns the request that an argument of `pm.sendRequest` describes.
 * @param {any} description A URL, a `Request`, or its parts.
 * @returns {RequestData}
 */
export function describe(description) {
  const parts = typeof description === "string" ? { url: description } : description;
  if (!parts?.url) throw new TypeError("pm.sendRequest needs a URL, or a request that has one");
  const header = parts instanceof Request ? parts.headers : parts.header;
  const request = new Request({ method: "GET", url: "", headers: [], body: null });
  request.update({ url: parts.url, method: parts.method, header, body: parts.body, auth: parts.auth });
  return request.written(encode);
}

/**
 * Returns the value of the `Authorization` header for a script's auth, or nothing if it has none.
 * @param {any} auth
 */
function authorization(auth) {
  if (!auth || auth.type === "noauth") return undefined;
  const { token, username = "", password = "" } = new List(auth[auth.type]).toObject();
  if (auth.type === "bearer") return `Bearer ${token}`;
  if (auth.type !== "basic") {
    throw new TypeError(`A script can set bearer and basic auth, and not ${auth.type}. Set the header yourself`);
  }
  const credentials = `${username}:${password}`;
  if (/\{\{.*\}\}/.test(credentials)) {
    throw new TypeError("Basic auth from a script takes no {{variables}}. Use pm.variables.get");
  }
  return `Basic ${load("libraries").Buffer.from(credentials).toString("base64")}`;
}
