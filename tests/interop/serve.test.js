// The official TypeScript clients use `echolot mcp serve`. They validate every message against the specification.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport as Stdio2 } from "@modelcontextprotocol/client/stdio";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as Stdio1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as Http1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import { API_KEY, ECHOLOT, World } from "./world.js";

const INFO = { name: "interop-client", version: "1.0.0" };
const TRANSPORTS_2 = { Stdio: Stdio2, Http: v2.StreamableHTTPClientTransport };
const call2 = (client, params, options) => client.callTool(params, options);

const CLIENTS = {
  "1.x": {
    make: () => new Client1(INFO),
    call: (client, params, options) => client.callTool(params, undefined, options),
    Stdio: Stdio1,
    Http: Http1,
  },
  "2.x with a session": { make: () => new v2.Client(INFO), call: call2, version: "2025-11-25", ...TRANSPORTS_2 },
  "2.x stateless": {
    make: () => new v2.Client(INFO, { versionNegotiation: { mode: "auto" } }),
    call: call2,
    version: "2026-07-28",
    ...TRANSPORTS_2,
  },
};

async function openTransport(world, sdk, kind) {
  const args = ["mcp", "serve", world.workspace];
  if (kind === "stdio") return new sdk.Stdio({ command: ECHOLOT, args, env: world.env, stderr: "ignore" });
  const [, url, token] = await world.start(ECHOLOT, [...args, "--http", "0"], /at (\S+) .*\n.*Bearer (\S+)\n/);
  return new sdk.Http(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${token}` } } });
}

async function waitForQuestions(world, count) {
  for (let tries = 0; tries < 1000; tries++) {
    const questions = JSON.parse(world.run("approvals", "list", "--json"));
    if (questions.length === count) return questions;
    await sleep(20);
  }
  assert.fail(`there were never ${count} questions`);
}

async function useEverything(client, tool) {
  assert.equal(client.getServerVersion().name, "echolot");
  assert.match(client.getInstructions(), /list_requests/);
  assert.ok((await client.listTools()).tools.some((each) => each.name === "send_request"));

  const account = await tool("send_request", { path: "account/show" });
  assert.deepEqual([account.status, account.body.signed_in_with], [200, "[REDACTED]"]);
  const { handle } = await tool("send_request", { path: "soundings/list" });
  assert.deepEqual((await tool("query_response", { handle, jsonpath: "$.soundings.length" })).matches, [50000]);
  assert.equal((await tool("send_request", { path: 7 })).isError, true);
  await assert.rejects(tool("no_such_tool", {}), /no tool/);

  assert.equal((await client.listPrompts()).prompts.length, 2);
  const prompt = await client.getPrompt({ name: "debug_request", arguments: { path: "berths/list" } });
  assert.match(prompt.messages[0].content.text, /berths\/list/);
  const { uri } = (await client.listResources()).resources.find((it) => it.name === "policies");
  assert.equal(JSON.parse((await client.readResource({ uri })).contents[0].text).policy, "standard");
}

async function meetThePerson(world, tool) {
  const post = ["send_request", { path: "bookings/create" }];
  const progress = [];
  const held = tool(...post, { onprogress: (each) => progress.push(each.message) });
  const [question] = await waitForQuestions(world, 1);
  assert.equal(question.client, INFO.name);
  while (progress.length === 0) await sleep(10);
  world.run("approvals", "deny", question.id);
  assert.equal((await held).error.code, "denied");
  assert.match(progress[0], /Waiting for a person/);

  const controller = new AbortController();
  const cancelled = assert.rejects(tool(...post, { signal: controller.signal }));
  await waitForQuestions(world, 1);
  controller.abort();
  await cancelled;
  await waitForQuestions(world, 0);
}

async function outliveTheDaemon(world, tool) {
  const open = tool("send_request", { path: "bookings/create" });
  await waitForQuestions(world, 1);
  process.kill(JSON.parse(world.run("daemon", "status", "--json")).pid, "SIGKILL");
  assert.equal((await open).error.code, "outcome-unknown");
  assert.equal((await tool("send_request", { path: "bookings/create" })).error.code, "refused");
  await world.startDaemon();
  await meetThePerson(world, tool);
}

for (const [name, sdk] of Object.entries(CLIENTS)) {
  for (const kind of ["stdio", "http"]) {
    for (const mode of ["headless", "daemon"]) {
      test(`client ${name} over ${kind}, ${mode}`, { timeout: 120_000 }, async (t) => {
        const world = new World(t);
        await world.startExample();
        if (mode === "daemon") await world.startDaemon();
        const client = sdk.make();
        const tool = async (name, args, options) => {
          const { content, isError } = await sdk.call(client, { name, arguments: args }, options);
          assert.ok(!content[0].text.includes(API_KEY));
          return { isError, ...JSON.parse(content[0].text) };
        };
        await client.connect(await openTransport(world, sdk, kind));
        try {
          if (sdk.version) assert.equal(client.getNegotiatedProtocolVersion(), sdk.version);
          await useEverything(client, tool);
          if (mode === "daemon") await meetThePerson(world, tool);
          else assert.equal((await tool("send_request", { path: "bookings/create" })).error.code, "refused");
          if (mode === "daemon") await outliveTheDaemon(world, tool);
          assert.ok((await tool("send_request", { path: "berths/list" })).body.berths.every((berth) => berth.free));
        } finally {
          await client.close();
        }
      });
    }
  }
}
