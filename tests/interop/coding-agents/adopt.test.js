// Claude Code uses its own servers behind Echolot after `setup --adopt`, and directly again after `--undo`.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { claudeCode } from "./claude-code.js";
import { Machine, SECRET } from "./machine.js";

const server = (name) => join(import.meta.dirname, `../node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);

test("Claude Code uses adopted servers, and after `--undo` uses them directly again", async (t) => {
  const machine = await Machine.start(t, claudeCode);
  const servers = () => {
    const { mcpServers, projects } = JSON.parse(readFileSync(join(machine.home, ".claude.json"), "utf8"));
    return [mcpServers, projects[machine.project].mcpServers];
  };
  const note = join(machine.project, "note.txt");
  machine.writeFile(note, "High tide at noon.");
  machine.writeFile(join(machine.home, claudeCode.settingsFile), JSON.stringify({ permissions: { allow: ["mcp__all", "mcp__files"] } }));
  machine.run("claude", "mcp", "add", "--scope", "user", "all", "-e", `SHOP_TOKEN=${SECRET}`, "--", "node", server("everything"));
  machine.run("claude", "mcp", "add", "files", "--", "node", server("filesystem"));
  const before = servers();

  assert.doesNotMatch(machine.run("echolot", "setup", "--adopt", "--yes"), new RegExp(`${SECRET}|fails its check`));
  assert.deepEqual(servers().map(Object.keys), [["echolot-servers"], ["echolot-local"]]);
  let agent = await machine.startAgent();
  assert.match(await agent.tool("echolot-servers", "all_get_env", {}), /SHOP_TOKEN\W+REDACTED/);
  assert.match(await agent.tool("echolot-local", "files_read_text_file", { path: note }), /High tide/);
  const writing = agent.tool("echolot-local", "files_write_file", { path: note, content: "Low tide." });
  assert.match(await machine.answer("y"), /write_file/);
  await writing;
  assert.equal(readFileSync(note, "utf8"), "Low tide.");
  await agent.end();
  // Claude Code keeps copies of its own file, which still have the token.
  machine.run("rm", "-rf", join(machine.home, ".claude/backups"), join(machine.home, ".claude.json.backup"));
  machine.assertNoLeak();

  machine.run("echolot", "setup", "--undo", "--yes");
  assert.deepEqual(servers(), before);
  agent = await machine.startAgent();
  assert.match(await agent.tool("all", "get-env", {}), new RegExp(SECRET));
  assert.match(await agent.tool("files", "read_text_file", { path: note }), /Low tide/);
  await agent.end();
});
