// `echolot mcp check` and `call` on servers built with the official SDKs. A sound server must raise no alarm.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { World } from "./world.js";

const here = (path) => join(import.meta.dirname, path);
const node = (...args) => [process.execPath, ...args];
const python = (name) => [here(`.venv/${name}/bin/python`), here("servers/shop.py")];

const SDK_1 = node(here("servers/sdk1.js"));
const SDK_2 = node(here("servers/sdk2.js"));
const EVERYTHING = node(
  "--import",
  here("servers/loopback.js"),
  here("node_modules/@modelcontextprotocol/server-everything/dist/index.js"),
);

/** Starts the server unless it speaks stdio, and returns a function that runs `echolot mcp` on it. */
async function reach(context, [program, ...args], transport) {
  const world = new World(context);
  const start = () => world.start(program, [...args, transport], /http:\/\/127\.0\.0\.1:\d+\/(mcp|sse)/);
  const target = transport === "stdio" ? ["--", program, ...args] : ["--url", (await start())[0]];
  return (...words) => JSON.parse(world.run("mcp", ...words, ...target));
}

function assertSound(report, version, transport) {
  assert.deepEqual([report.protocol.version, report.protocol.transport], [version, transport]);
  assert.deepEqual(report.warnings, []);
  const passed = report.steps.filter((step) => step.status === "passed");
  assert.equal(passed.length, 7, "all but the one step that does not apply to the transport");
}

const SHOPS = [
  ["the TypeScript SDK 1.x", SDK_1, "2025-11-25", ["stdio", "http", "sse"]],
  ["the TypeScript SDK 2.x", SDK_2, "2026-07-28", ["stdio", "http"]],
  ["Python mcp 1.6.0", python("mcp-1.6"), "2024-11-05", ["stdio", "sse"]],
  ["FastMCP", python("fastmcp"), "2026-07-28", ["stdio", "http"]],
];

for (const [name, command, version, transports] of SHOPS) {
  for (const transport of transports) {
    test(`a server on ${name} is checked and called over ${transport}`, async (context) => {
      const mcp = await reach(context, command, transport);
      const report = mcp("check", "--json", "--strict");
      assertSound(report, version, transport);
      assert.deepEqual(report.quality.findings.filter((finding) => finding.severity !== "note"), []);

      assert.equal(mcp("call", "--tool", "total", "-a", "prices=1.5,2", "-a", "tip=1").content[0].text, "4.5");
      assert.equal(mcp("call", "--resource", "shop://menu").contents[0].text, "soup");
      assert.equal(mcp("call", "--prompt", "greet", "-a", "name=you").messages[0].content.text, "Greet you");
      if (command === SDK_1 || command === SDK_2) {
        assert.equal(mcp("call", "--tool", "book", "--answer", '{"seats": 4}').content[0].text, "accept 4");
      }
    });
  }
}

for (const [argument, transport] of [["stdio", "stdio"], ["streamableHttp", "http"], ["sse", "sse"]]) {
  test(`server-everything is checked and called over ${transport}`, async (context) => {
    const mcp = await reach(context, EVERYTHING, argument);
    const report = mcp("check", "--json", "--strict");
    assertSound(report, "2025-11-25", transport);
    assert.ok(report.tools.length > 10 && report.resourceTemplates.length > 0 && report.prompts.length > 0);

    const call = (tool, ...words) => mcp("call", "--tool", tool, ...words);
    assert.match(call("get-sum", "-a", "a=2", "-a", "b=3").content[0].text, /\b5\b/);
    assert.ok("temperature" in call("get-structured-content", "-a", "location=Chicago").structuredContent);
    const sampled = call("trigger-sampling-request", "-a", "prompt=Hi", "--answer", '"a scripted reply"');
    assert.match(sampled.content[0].text, /a scripted reply/);
    assert.match(JSON.stringify(call("trigger-elicitation-request", "--answer", '{"name": "Leek"}')), /Name: Leek/);
    const page = ["-a", "url=https://pay.example", "-a", "errorPath=true", "--answer", "true"];
    assert.match(JSON.stringify(call("trigger-url-elicitation", ...page)), /accept/);
  });
}

for (const [name, command] of [["the TypeScript SDK 2.x", SDK_2], ["FastMCP", python("fastmcp")]]) {
  test(`a server on ${name} that starts slowly is still stateless`, async (context) => {
    const mcp = await reach(context, ["sh", "-c", 'sleep 2.5; exec "$@"', "sh", ...command], "stdio");
    assertSound(mcp("check", "--json"), "2026-07-28", "stdio");
  });
}
