// `pm.request`, and the requests that `pm.sendRequest` takes.

import { load } from "./host.js";
import { List, headerList } from "./list.js";
import { Parameters, Url } from "./url.js";

/** @typedef {import("./host.js").RequestData} RequestData */

/** @param {string} text */
const encode = (text) =>
  encodeURIComponent(text).replace(/[!'()*]/g, (it) => `%${it.charCodeAt(0).toString(16).toUpperCase()}`);

/** @param {string} text */
const encodeAroundVariables = (text) =>
  text
    .split(/(\{\{.*?\}\})/)
    .map((part, index) => (index % 2 ? part : encode(part)))
    .join("");

/** @param {string} text */
function decode(text) {
  try {
    return decodeURIComponent(text.replaceAll("+", " "));
  } catch {
    return text;
  }
}

/** @param {unknown} value */
const asText = (value) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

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

  /** @param {any} body As in Postman, it does not inherit the language of the body that it replaces. */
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
    for (const field of this.urlencoded.all())
      Object.assign(field, { key: decode(field.key), value: decode(field.value ?? "") });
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

  /** @param {(text: string) => string} escape */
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

  /** Only what a script has set, since the saved auth holds secrets. */
  get auth() {
    return this.#auth;
  }

  set auth(auth) {
    // It throws now for what cannot be sent, so that the error has the script's line.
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

  /** @param {(text: string) => string} escape */
  written(escape) {
    const [headers, value] = [new List(this.headers, { ignoresCase: true }), authorization(this.#auth)];
    if (value !== undefined) headers.upsert({ key: "Authorization", value });
    return {
      method: String(this.method).toUpperCase(),
      url: String(this.url),
      headers: headers.enabled().map(({ key, value }) => ({ name: String(key), value: String(value ?? "") })),
      body: this.body.toData(escape),
    };
  }

  /** What the script did not change goes back as it came, since reading and writing it is not exact. */
  toData() {
    const now = this.written(encodeAroundVariables);
    /** @param {"url" | "body"} part */
    const kept = (part) => (asText(now[part]) === asText(this.#unchanged[part]) ? this.#given[part] : now[part]);
    return { ...now, url: kept("url"), body: kept("body"), replacesAuth: this.#auth !== undefined };
  }
}

/**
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

/** @param {any} auth */
function authorization(auth) {
  if (!auth || auth.type === "noauth") return undefined;
  const { token, username = "", password = "" } = new List(auth[auth.type]).toObject();
  if (auth.type === "bearer") return `Bearer ${token}`;
  if (auth.type === "basic" && /\{\{.*\}\}/.test(`${username}:${password}`))
    throw new TypeError("Basic auth from a script takes no {{variables}}. Use pm.variables.get");
  if (auth.type === "basic")
    return `Basic ${load("libraries").Buffer.from(`${username}:${password}`).toString("base64")}`;
  throw new TypeError(`A script can set bearer and basic auth, and not ${auth.type}. Set the header yourself`);
}
