// An agent edits files with credentials in them through the official filesystem server, and never sees one.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { connectAgent } from "./agent.js";
import { World, eventually } from "./world.js";

const FILESYSTEM = join(import.meta.dirname, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
const PASSWORD = 'Wr3n & "Finch"\\7';
const KEY = randomBytes(20).toString("hex");

/** Each file has `8080` on a line of its own. */
const FILES = {
  "config.yaml": `db:\n  password: '${PASSWORD}' # rotate in May\n  port: 8080\napi_key: ${KEY}\n`,
  "config.json": `${JSON.stringify({ port: 8080, db: { password: PASSWORD, passcode: 73920418 }, apiKey: KEY }, null, 2)}\n`,
  "config.toml": `[db]\r\npassword = ${JSON.stringify(PASSWORD)}\r\nport = 8080\r\n`,
  ".env": `PORT=8080\nDATABASE_URL=postgres://app:${encodeURIComponent(PASSWORD)}@db/shop\nSTRIPE_KEY=${KEY}\n`,
  "web.config": `<settings>\n  <add key="ApiKey" value="${KEY}" />\n  <add key="Port" value="8080" />\n</settings>\n`,
};

async function prepare(context) {
  const world = new World(context);
  const folder = join(world.folder, "project");
  mkdirSync(folder);
  world.run("init", world.workspace);
  world.run("mcp", "add", "files", "--agent-tools", "--", process.execPath, FILESYSTEM, folder);
  const manifest = join(world.workspace, "workspace.toml");
  appendFileSync(manifest, '\n[agents.rules]\ndestructive = "allow"\n');
  const { client } = await connectAgent(context, world, "--policy", "permissive", "--trust-workspace-policy");
  await eventually(async () => (await client.listTools()).tools.some(({ name }) => name === "files_write_file"));
  const call = async (tool, input) => {
    const result = await client.callTool({ name: `files_${tool}`, arguments: input });
    assert.doesNotMatch(JSON.stringify(result), new RegExp(`Finch|73920418|${KEY}`));
    return result;
  };
  return { world, folder, call };
}

test("a file that is read, changed and written back differs in only that line", async (context) => {
  const { world, folder, call } = await prepare(context);
  for (const [name, before] of Object.entries(FILES)) {
    const path = join(folder, name);
    writeFileSync(path, before);
    const { content } = await call("read_text_file", { path });
    assert.match(content[0].text, /\[REDACTED:\w{8}\]/, name);
    assert.match(content[1].text, /Pass it back/);

    const written = await call("write_file", { path, content: content[0].text.replace("8080", "9090") });
    assert.ok(!written.isError, JSON.stringify(written));
    assert.equal(readFileSync(path, "utf8"), before.replace("8080", "9090"), name);
  }
  const [latest] = JSON.parse(world.run("history", "list", "--json"));
  assert.doesNotMatch(world.run("history", "show", latest.id), new RegExp(KEY));
});

test("an edit may have a masked line as its context, and may not move the value elsewhere", async (context) => {
  const { folder, call } = await prepare(context);
  const path = join(folder, "config.yaml");
  writeFileSync(path, FILES["config.yaml"]);
  const [, masked, port] = (await call("read_text_file", { path })).content[0].text.split("\n");

  const edits = [{ oldText: `${masked}\n${port}`, newText: `${masked}\n  port: 9090` }];
  assert.ok(!(await call("edit_file", { path, edits })).isError);
  assert.equal(readFileSync(path, "utf8"), FILES["config.yaml"].replace("8080", "9090"));

  const moved = await call("write_file", { path: join(folder, "note.txt"), content: masked.replace("password", "note") });
  assert.match(moved.content[0].text, /new-host.*not to where it stood/);
  assert.match((await call("read_media_file", { path })).content[0].text, /holds a secret/);
});

test("source code about passwords reads as it is", async (context) => {
  const { folder, call } = await prepare(context);
  const path = join(folder, "login.ts");
  const source = "interface Login {\n  password: string;\n}\nconst apiKey = process.env.API_KEY;\nlogin({ password: form.password, token });\n";
  writeFileSync(path, source);
  assert.deepEqual((await call("read_text_file", { path })).content, [{ type: "text", text: source }]);
});
