// Sets up the globals that every script finds. The scripts of one request share one global object.

import { call, extend, lazily, load, world } from "./host.js";
import { forbidLocales, localeCompare } from "./locales.js";
import * as status from "./status.js";
import * as tasks from "./tasks.js";
import * as testing from "./testing.js";
import { Variables } from "./variables.js";

export { next } from "./tasks.js";

const LEGACY_GLOBALS = /** @type {const} */ ([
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
/** The globals that stand for a module, each with that module's name. */
const GLOBAL_MODULES = { _: "lodash", cheerio: "cheerio", xml2Json: "xml2js" };

/**
 * `pm.request`, once the running script has read it.
 * @type {import("./request.js").Request | undefined}
 */
let request;

/**
 * Makes a method of `console`.
 * @type {(level: string) => (...values: unknown[]) => void}
 */
function logger(level) {
  return (...values) => call("log", { level, text: load("show").line(values).toWellFormed() });
}

world.Error.stackTraceLimit = 30;
Object.assign(world, tasks.timers, {
  console: {
    ...Object.fromEntries(["log", "info", "debug", "warn", "error"].map((level) => [level, logger(level)])),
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
  ...Object.fromEntries(Object.entries(GLOBAL_MODULES).map(([name, module]) => [name, () => world.require(module)])),
});
extend(String.prototype, "has", String.prototype.includes);
extend(String.prototype, "localeCompare", localeCompare);
for (const name of ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"]) forbidLocales(Date.prototype, name);
forbidLocales(Number.prototype, "toLocaleString");

/**
 * Gives the next script a new `pm`. The host calls this before each script.
 * @param {import("./host.js").ScriptInput} input
 */
export function begin(input) {
  if (!input.mayEval) forbidEval();
  request = undefined;
  tasks.clear();
  testing.clear();
  const pm = {
    info: input.info,
    variables: new Variables(null),
    environment: Object.assign(new Variables("environment"), { name: input.environment ?? undefined }),
    collectionVariables: new Variables("collection"),
    globals: new Variables("global"),
    iterationData: new Variables("data"),
    test: testing.test,
    sendRequest,
    require: world.require,
    visualizer: { set() {}, clear() {} },
    execution: {
      location: Object.assign([...input.location], { current: input.location.at(-1) }),
      setNextRequest: (/** @type {unknown} */ name) => call("next", { name: name == null ? null : String(name) }),
      ...(input.response ? {} : { skipRequest: () => call("skip") }),
    },
  };
  world.pm = lazily(pm, {
    expect: () => load("expect").expect,
    request() {
      const { Request } = load("request");
      request = new Request(input.request);
      return request;
    },
    response() {
      if (!input.response) return undefined;
      const { Response } = load("response");
      return status.watch(new Response(input.response));
    },
    cookies: () => load("cookies").ofRequest(),
  });
  world.tests = {};
  lazily(world, Object.fromEntries(LEGACY_GLOBALS.map((name) => [name, () => load("legacy").makers[name](pm)])));
}

/** Reports the open tests, and returns the request as the script left it, or null if it never looked at it. */
export function end() {
  testing.finish(world.tests);
  return request?.toData() ?? null;
}

/**
 * Queues a request. Its response goes to `callback`, or without one to the promise that is returned.
 * @param {unknown} description
 * @param {(error: unknown, response?: unknown) => void} [callback]
 * @returns {Promise<unknown> | undefined}
 */
function sendRequest(description, callback) {
  if (typeof callback !== "function") {
    return new Promise((resolve, reject) =>
      sendRequest(description, (error, response) => (error ? reject(error) : resolve(response))),
    );
  }
  const request = load("request").describe(description);
  tasks.soon(() => {
    const { response, error } = call("send", { request });
    if (error) callback(Object.assign(new Error(error.message), { code: error.code }));
    else callback(null, new (load("response").Response)(response));
  });
}

/** Takes away the ways to run text as code, since nobody has reviewed the code in a variable or a response. */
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
  // The loop has replaced the constructor of every plain function, this one included.
  world.Function = forbidEval.constructor;
}
