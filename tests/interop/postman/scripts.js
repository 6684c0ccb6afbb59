// Collections with scripts: what they change, what they find, and where they lead a run.

import { auth, collection, folder, pairs, raw, request, values } from "./build.js";

/** @param {string} name */
const trail = (name) => `pm.variables.set("trail", (pm.variables.get("trail") ?? "") + "${name};");`;

export const changes = {
  requests: 15,
  environment: { level: "environment", gone: "environment" },
  secrets: { SIGNING_SECRET: "signing-key-2Vb6Rt" },
  collection: collection(
    "Changes",
    {
      variable: pairs({ level: "collection", gone: "collection", signing_secret: "signing-key-2Vb6Rt" }),
      pre: trail("collection"),
      test: trail("after"),
    },
    folder(
      "Outer",
      { pre: trail("outer") },
      folder("Inner", { pre: trail("inner") }, request("Order", "GET /order?trail={{trail}}", { pre: trail("own") })),
    ),
    request("Levels", "GET /levels?level={{level}}&gone={{gone}}&global={{global}}&list={{list}}&trail={{trail}}", {
      pre: `pm.globals.set("level", "global"); pm.globals.set("global", 1.5);
        pm.collectionVariables.set("level", "set in the collection"); pm.collectionVariables.set("list", [1, 2]);
        pm.environment.unset("gone");`,
      test: values(
        ...["variables", "environment", "collectionVariables", "globals"].map((it) => `pm.${it}.get("level")`),
        'pm.collectionVariables.get("list")',
        'pm.environment.has("gone")',
        'pm.variables.replaceIn("{{level}} {{unknown}}")',
        "pm.environment.name",
      ),
    }),
    request("Request", "POST /before?a=1&gone=1", {
      header: pairs({ "X-Gone": "1", "X-Kept": "1" }),
      body: raw('{"level": "{{level}}"}', "json"),
      pre: `pm.request.method = "PUT";
        pm.request.headers.remove("X-Gone"); pm.request.headers.upsert({ key: "X-Kept", value: "{{level}}" });
        pm.request.url.removeQueryParams("gone"); pm.request.url.query.add({ key: "b", value: "x y" });
        pm.request.url.path.push("after");
        pm.request.body.update(JSON.stringify({ ...JSON.parse(pm.request.body.raw), added: true }));`,
    }),
    request("Form", "POST /form", {
      body: { mode: "urlencoded", urlencoded: pairs({ a: "1 2", gone: "1" }) },
      pre: `pm.request.body.urlencoded.remove("gone"); pm.request.body.urlencoded.add({ key: "b", value: "{{level}}&" });`,
    }),
    request("Signed", "POST /signed", {
      header: pairs({ "X-Signature": "{{signature}}" }),
      body: raw('{"level": "{{level}}"}', "json"),
      pre: `const text = pm.request.url.getPath() + pm.variables.replaceIn(pm.request.body.raw);
        const mac = CryptoJS.HmacSHA256(text, pm.variables.get("signing_secret"));
        pm.variables.set("signature", CryptoJS.enc.Base64.stringify(mac) + CryptoJS.MD5(text) + btoa("é"));`,
    }),
    request("Sign in", "POST /login", { test: `pm.environment.set("token", pm.response.json().access_token);` }),
    request("Signed in", "GET /me", { auth: auth("bearer", { token: "{{token}}" }) }),
    request("Own requests", "GET /items/{{first}}", {
      pre: `const base = pm.variables.get("base");
        const body = { mode: "urlencoded", urlencoded: [{ key: "grant", value: "a b" }] };
        pm.sendRequest({ url: base + "/own", method: "POST", header: { "X-Own": "1" }, body }, (error, response) => {
          pm.variables.set("first", response.json().items[0].id);
          pm.sendRequest({ url: base + "/raw", method: "PUT", body: { mode: "raw", raw: "text" } }, () => {});
        });`,
      test: `pm.sendRequest(pm.variables.get("base") + "/later?status=404", (error, response) =>
        pm.test("the later one is found", () => pm.expect(response).to.have.property("code", 200)));`,
    }),
    request("Path variable", "GET /items/:id", {
      url: { variable: pairs({ id: "1" }) },
      pre: `pm.environment.set("id", "not the path's");`,
      test: values('pm.variables.get("id")', "pm.request.url.getPath()"),
    }),
    request("Encoded by the script", "POST /encoded?q={{encoded}}&share={{share}}", {
      body: { mode: "urlencoded", urlencoded: pairs({ q: "{{encoded}}" }) },
      pre: `pm.variables.set("encoded", encodeURIComponent("a+b=c & d")); pm.variables.set("share", "a b");`,
    }),
    request("Still JSON", "POST /json", {
      body: raw('{"a": 1}', "json"),
      pre: `pm.request.body.raw = pm.request.body.raw.replace("1", "2");`,
    }),
    request("Timer", "GET /timer?set={{late}}", { pre: `setTimeout(() => pm.variables.set("late", "yes"), 5);` }),
  ),
};

export const results = {
  requests: 6,
  collection: collection(
    "Results",
    { test: `pm.test("every answer is a success", () => pm.response.to.be.success);` },
    request("Chai", "GET /items?sets=flavour%3Dlemon", {
      pre: `pm.test("before sending", () => pm.expect(pm.request.method).to.equal("GET"));`,
      test: `const { items } = pm.response.json();
        pm.test("status", () => pm.response.to.have.status(200));
        pm.test("wrong status", () => pm.response.to.have.status(201));
        pm.test("header", () => pm.response.to.have.header("content-type", "application/json"));
        pm.test("deep", () => pm.expect(items).to.have.lengthOf(2).and.deep.include({ id: 7, name: "rope" }));
        pm.test("not deep", () => pm.expect(items).to.include({ id: 7, name: "rope" }));
        pm.test("schema", () => pm.response.to.have.jsonSchema({ type: "object", required: ["items"] }));
        pm.test("wrong schema", () => pm.response.to.have.jsonSchema({ type: "array" }));
        pm.test("throws", () => items[5].name);
        pm.test("misspelt", () => pm.expect(1).to.be.tru);
        pm.test("cookie", () => pm.expect(pm.cookies.get("flavour")).to.equal("lemon"));
        pm.test.skip("skipped", () => {});
        pm.test("done", (done) => setTimeout(done, 1));`,
    }),
    request("Older API", "POST /items?status=404", {
      body: raw("text"),
      test: `tests["status"] = responseCode.code === 404;
        tests["wrong body"] = responseBody.has("anchor");
        tests["header"] = postman.getResponseHeader("Content-Type") === "application/json";
        tests["request"] = request.method === "POST" && request.data === "text" && request.name === "Older API";
        tests["schema"] = tv4.validate(JSON.parse(responseBody), { required: ["items"] });
        postman.setEnvironmentVariable("count", 2);
        tests["variables are texts"] = environment.count === "2";`,
    }),
    request("Not JSON", "GET /text?type=text/plain&say=plain", {
      test: `pm.test("text", () => pm.response.to.have.body("plain"));
        pm.test("json", () => pm.response.json());`,
    }),
    request("Throws", "GET /throws", {
      test: `pm.test("first", () => {}); null.name; pm.test("never", () => {});`,
    }),
    folder(
      "Folder",
      {},
      request("What a script sees", "POST /seen/{{count}}?a=b c&status=201", {
        header: pairs({ "X-Count": "{{count}}" }),
        body: raw('{"count": {{count}}}', "json"),
        pre: values("pm.request.url.getPathWithQuery()", "pm.request.body.raw", 'pm.request.headers.get("x-count")'),
        test: values(
          ...["getPath()", "getQueryString()", "path", 'query.get("a")'].map((it) => `pm.request.url.${it}`),
          ...["body.mode", "body.raw", 'headers.get("x-count")'].map((it) => `pm.request.${it}`),
          ...["code", "status", 'headers.get("Content-Type")'].map((it) => `pm.response.${it}`),
          ...["eventName", "requestName", "iteration", "iterationCount"].map((it) => `pm.info.${it}`),
          "[...pm.execution.location]",
        ),
      }),
    ),
    request("Libraries", "GET /libraries", {
      test: values(
        'new (require("ajv"))().validate({ type: "number" }, "1")',
        'require("uuid").v4().length',
        'Buffer.from("grüße").toString("base64") + new Buffer("6869", "hex")',
        '["b", "Z", "é", "A", "f", "a", "e", "10", "9"].sort((a, b) => a.localeCompare(b))',
        'require("crypto-js").SHA512("a").toString(CryptoJS.enc.Hex).slice(0, 16)',
        '_.get(pm.response.json(), "items[1].name")',
      ),
    }),
  ),
};

export const order = {
  requests: 5,
  collection: collection(
    "Order",
    {},
    request("Skipped", "GET /skipped", { pre: "pm.execution.skipRequest();", test: `pm.test("never", () => {});` }),
    request("Poll", "GET /poll/{{tries}}", {
      pre: `pm.collectionVariables.set("tries", (pm.collectionVariables.get("tries") ?? 0) + 1);`,
      test: `const isDone = pm.collectionVariables.get("tries") === 3;
        pm.test("is done", () => pm.expect(isDone).to.be.true);
        pm.execution.setNextRequest(isDone ? "Far away" : pm.info.requestName);`,
    }),
    request("Jumped over", "GET /over"),
    request("Back", "GET /back", { pre: "postman.setNextRequest(null);" }),
    folder("Elsewhere", {}, request("Far away", "GET /far", { test: `postman.setNextRequest("Back");` })),
    request("Never", "GET /never"),
  ),
};

const rows = collection(
  "Rows",
  { variable: pairs({ name: "of the collection" }) },
  request("Row", "POST /rows/{{id}}?name={{name}}&sum={{sum}}", {
    body: raw('{"id": {{id}}, "name": "{{name}}"}', "json"),
    pre: `pm.environment.set("sum", (pm.environment.get("sum") ?? 0) + pm.iterationData.get("id"));`,
    test: `${values("pm.iterationData.toObject()", "data.name", "pm.info.iteration", "pm.info.iterationCount")}
      pm.test("is the first", () => pm.expect(pm.variables.get("id")).to.equal(1));
      if (data.id === 2) pm.execution.setNextRequest(null);`,
  }),
  request("After", "GET /after/{{id}}?sets=last%3D{{id}}"),
);

export const csv = {
  requests: 5,
  collection: rows,
  data: "rows.csv",
  files: { "rows.csv": '\ufeffid,name,price\r\n1,"Lovelace, Ada",1.50\r\n2,Grüße,true\r\n3,,"-2"\r\n' },
};

export const json = {
  requests: 3,
  collection: rows,
  data: "rows.json",
  files: { "rows.json": JSON.stringify([{ id: 1, name: "Ada", tags: ["a"], on: true, none: null }, { id: 2 }]) },
};

const STORED = ["null", "1e21", "[1, [2, 3], null]", "[new Date(0)]", "new Date(0)", 'require("moment").utc(0)', "{ a: 1 }"];

export const stored = {
  requests: STORED.length + 1,
  secrets: { SIGNING_SECRET: "signing-key-2Vb6Rt" },
  collection: collection(
    "Stored",
    { variable: pairs({ signing_secret: "signing-key-2Vb6Rt" }) },
    ...[...STORED, '["a", pm.variables.get("signing_secret")]'].map((value, index) =>
      request(`Value ${index}`, "POST /stored", { pre: `pm.environment.set("it", ${value});`, body: raw("<{{it}}>") }),
    ),
  ),
};
