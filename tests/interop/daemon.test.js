// Other people's clients and servers, while the daemon holds connections, watches, dies and comes back.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { ECHOLOT, World } from "./world.js";

const here = (path) => join(import.meta.dirname, path);
const EVERYTHING = ["--import", here("servers/loopback.js"), here("node_modules/@modelcontextprotocol/server-everything/dist/index.js")];

/** Adds the server as `it`, and has the daemon keep a watch of it. */
async function watched(context, args, transport) {
  const world = new World(context);
  world.run("init");
  await world.startDaemon();
  const start = () => world.start(process.execPath, [...args, transport], /http:\/\/127\.0\.0\.1:\d+\/(mcp|sse)/);
  world.run("mcp", "add", "it", ...(transport === "stdio" ? ["--", process.execPath, ...args] : ["--url", (await start())[0]]));
  assert.match(world.run("mcp", "watch", "it", "--keep"), /watching: \d+ tools/);
  return world;
}

async function hears(world, pattern) {
  const heard = () => world.run("mcp", "log", "it", "-n", "2000").split("\n").filter((line) => line.includes(" · ")).join("\n");
  for (let tries = 0; tries < 300 && !pattern.test(heard()); tries++) await sleep(100);
  assert.match(heard(), pattern);
  assert.doesNotMatch(heard(), /warning: (Not everything|The server)|disconnected/);
}

for (const transport of ["stdio", "streamableHttp", "sse"]) {
  test(`server-everything is watched over ${transport}`, async (context) => {
    const world = await watched(context, EVERYTHING, transport);
    const call = (tool, ...words) => world.run("mcp", "call", "it", "--tool", tool, ...words);
    call("toggle-subscriber-updates");
    await hears(world, /resource updated: demo:/);
    call("toggle-simulated-logging");
    await hears(world, /level.message/i);
    call("gzip-file-as-resource", "-a", "name=new.gz", "-a", "data=data:text/plain,hello");
    await hears(world, /resources changed {2}\+ \S+new\.gz/);
  });
}

for (const transport of ["stdio", "http"]) {
  test(`a stateless server on the TypeScript SDK 2.x is watched over ${transport}`, async (context) => {
    const world = await watched(context, [here("servers/sdk2.js")], transport);
    world.run("mcp", "call", "it", "--tool", "add_special");
    await hears(world, /tools changed {2}\+ special/);
  });
}

test("Claude Code connects to serve --http, with the daemon and after it was killed", async (context) => {
  const world = new World(context);
  world.run("init", "--example");
  await world.startDaemon();
  const [, url, token] = await world.start(ECHOLOT, ["mcp", "serve", "--http", "0"], /at (\S+) .*\n.*Bearer (\S+)\n/);
  const env = { ...world.env, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" };
  const program = [here("node_modules/@anthropic-ai/claude-code/cli-wrapper.cjs"), "mcp"];
  const claude = (...args) => execFileSync(process.execPath, [...program, ...args], { cwd: world.folder, env, encoding: "utf8" });
  claude("add", "--transport", "http", "marina", url, "--header", `Authorization: Bearer ${token}`);
  assert.match(claude("get", "marina"), /Status: \S+ Connected/);
  const status = JSON.parse(world.run("daemon", "status", "--json"));
  assert.equal(status.agents[0].client, "claude-code");
  process.kill(status.pid, "SIGKILL");
  assert.match(claude("get", "marina"), /Status: \S+ Connected/);
});
