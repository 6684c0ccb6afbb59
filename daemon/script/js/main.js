// What every script finds around it. The scripts of one request share one global object.

import { call, extend, lazily, load, world } from "./host.js";
import { forbidLocales, localeCompare } from "./locales.js";
import * as status from "./status.js";
import * as tasks from "./tasks.js";
import * as testing from "./testing.js";
import { Variables } from "./variables.js";

export { next } from "./tasks.js";

const LEGACY = /** @type {const} */ ([
  "postman",
  "request",
  "environment",
  "globals",
  "data",
  "iteration",
  "responseBody",
  "responseCode",
  "responseHeaders",
  "responseTime",
  "responseCookies",
]);
const MODULES = { _: "lodash", cheerio: "cheerio", xml2Json: "xml2js" };

/** @type {import("./request.js").Request | undefined} */
let request;

/** @type {(level: string) => (...values: unknown[]) => void} */
const logger =
  (level) =>
  (...values) =>
    call("log", { level, text: load("show").line(values).toWellFormed() });

world.Error.stackTraceLimit = 30;
Object.assign(world, tasks.timers, {
  console: {
    ...Object.fromEntries(["log", "info", "debug", "warn", "error"].map((it) => [it, logger(it)])),
    clear() {},
  },
  require: (/** @type {string} */ name) => load("libraries").require(name),
});
lazily(world, {
  atob: () => load("crypto").atob,
  btoa: () => load("crypto").btoa,
  CryptoJS: () => load("crypto").CryptoJS,
  Buffer: () => load("libraries").Buffer,
  tv4: () => load("libraries").tv4,
  ...Object.fromEntries(Object.entries(MODULES).map(([name, module]) => [name, () => world.require(module)])),
});
extend(String.prototype, "has", String.prototype.includes);
extend(String.prototype, "localeCompare", localeCompare);
for (const name of ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"]) forbidLocales(Date.prototype, name);
forbidLocales(Number.prototype, "toLocaleString");

/** @param {import("./host.js").Scene} scene */
export function begin(scene) {
  if (!scene.mayEval) forbidEval();
  request = undefined;
  tasks.clear();
  testing.clear();
  const pm = {
    info: scene.info,
    variables: new Variables(null),
    environment: Object.assign(new Variables("environment"), { name: scene.environment ?? undefined }),
    collectionVariables: new Variables("collection"),
    globals: new Variables("global"),
    iterationData: new Variables("data"),
    test: testing.test,
    sendRequest,
    require: world.require,
    visualizer: { set() {}, clear() {} },
    execution: {
      location: Object.assign([...scene.location], { current: scene.location.at(-1) }),
      setNextRequest: (/** @type {unknown} */ name) => call("next", { name: name == null ? null : String(name) }),
      ...(scene.response ? {} : { skipRequest: () => call("skip") }),
    },
  };
  world.pm = lazily(pm, {
    expect: () => load("expect").expect,
    request: () => (request = new (load("request").Request)(scene.request)),
    response: () => (scene.response ? status.watch(new (load("response").Response)(scene.response)) : undefined),
    cookies: () => load("cookies").ofRequest(),
  });
  world.tests = {};
  lazily(world, Object.fromEntries(LEGACY.map((name) => [name, () => load("legacy").makers[name](pm)])));
}

/** The request as the script left it, or null if it never looked at it. */
export function end() {
  testing.finish(world.tests);
  return request?.toData() ?? null;
}

/**
 * @param {unknown} description
 * @param {(error: unknown, response?: unknown) => void} [callback]
 * @returns {Promise<unknown> | undefined}
 */
function sendRequest(description, callback) {
  if (typeof callback !== "function") {
    return new Promise((resolve, reject) =>
      sendRequest(description, (error, it) => (error ? reject(error) : resolve(it))),
    );
  }
  const request = load("request").describe(description);
  tasks.soon(() => {
    const { response, error } = call("send", { request });
    if (error) callback(Object.assign(new Error(error.message), { code: error.code }));
    else callback(null, new (load("response").Response)(response));
  });
}

/** Code in a variable or a response is not a script that anyone has reviewed. */
function forbidEval() {
  world.eval = function () {
    throw new EvalError("eval and Function do not work in an agent's send. Move that code into a script file");
  };
  for (const sample of [function () {}, async function () {}, function* () {}, async function* () {}]) {
    const prototype = Object.getPrototypeOf(sample);
    const value = Object.assign(
      function () {
        world.eval();
      },
      { prototype },
    );
    Object.defineProperty(prototype, "constructor", { value });
  }
  world.Function = forbidEval.constructor;
}
