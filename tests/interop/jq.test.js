// An agent's jq filters, beside jq itself. Each line of jq-filters.txt gives the same in jq 1.6 and 1.8.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";

import { connectAgent } from "./agent.js";
import { World } from "./world.js";

const FILTERS = readFileSync(new URL("jq-filters.txt", import.meta.url), "utf8").trim().split("\n");
const BODY = JSON.stringify({
  items: [
    { id: 1, name: 'Tea, "green"', price: 2.5, tags: ["a", "b"], note: null, ok: true, at: "2024-03-01T10:00:00Z" },
    { id: 2, name: "Café\tcrème\\", price: 4, tags: [], note: "x\ny", ok: false, at: "2024-03-02T11:30:00Z" },
    { id: 3, name: "Bun", price: 1.5, tags: ["b"], ok: true, at: "2023-12-31T23:59:59Z" },
  ],
  meta: { next: null, total: 3, by: { a: 1, b: 2 } },
});

test("a filter gives what jq gives", async (t) => {
  const [world, api] = [new World(t), createServer((_, response) => response.end(BODY))];
  t.after(() => api.close().closeAllConnections());
  await once(api.listen(0, "127.0.0.1"), "listening");
  world.run("init", world.workspace);
  world.write("requests/items.req.toml", `url = "http://127.0.0.1:${api.address().port}"`);
  const { client, send } = await connectAgent(t, world);
  const { handle } = await send({ path: "items" });

  for (const jq of FILTERS) {
    const [{ text }] = (await client.callTool({ name: "query_response", arguments: { handle, jq } })).content;
    const theirs = execFileSync("jq", [`[${jq}]`], { input: BODY, encoding: "utf8" });
    assert.deepEqual(JSON.parse(text).matches, JSON.parse(theirs), `${jq} gave ${text}`);
  }
});
