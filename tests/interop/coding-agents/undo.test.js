// `setup --undo` takes out all that `setup` has put into a client's files, and nothing else.

import assert from "node:assert/strict";
import { globSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { CLIENTS, Machine, READ, SERVER_NAME } from "./machine.js";

/** What a person has set before, in a layout of their own. */
const OWN_SETTINGS = {
  claude: `{
    "permissions": { "allow": ["Bash(git status)"], "deny": ["Read(./.env)"] },
    "sandbox": { "excludedCommands": ["docker"] },
    "env": { "EDITOR": "vi" }
}
`,
  codex: `# My settings.
model_reasoning_effort = "low"  # It is cheaper.

[shell_environment_policy]
exclude = ["AWS_*"]
`,
};
const SKILLS = [".claude/skills/**", ".agents/skills/**"];

/** The files in which a client keeps its settings, servers and skills, each with its content. */
function clientFiles(machine, client) {
  const names = globSync([client.settingsFile, ...SKILLS], { cwd: machine.home });
  const files = names.filter((name) => statSync(join(machine.home, name)).isFile());
  const contents = Object.fromEntries(files.map((name) => [name, readFileSync(join(machine.home, name), "utf8")]));
  if (client.command === "claude") {
    // Claude Code writes its own state into this file at each run, so only the servers can be compared.
    const { mcpServers, projects = {} } = JSON.parse(readFileSync(join(machine.home, ".claude.json"), "utf8"));
    contents.servers = JSON.stringify({ ...mcpServers, ...projects[machine.project]?.mcpServers });
  }
  return contents;
}

for (const client of CLIENTS) {
  for (const options of [[], ["--sandbox"]]) {
    test(`${client.name}'s files are as before after \`${["setup", ...options].join(" ")}\` and \`--undo\``, async (t) => {
      const machine = await Machine.start(t, client);
      machine.writeFile(join(machine.home, client.settingsFile), OWN_SETTINGS[client.command]);
      for (const folder of [".claude", ".agents"]) {
        machine.writeFile(join(machine.home, folder, "skills/own/SKILL.md"), "---\nname: own\ndescription: Mine.\n---\n");
      }
      const scope = client.command === "claude" ? ["--scope", "user"] : [];
      machine.run(client.command, "mcp", "add", ...scope, "other", "--", "true");
      const before = clientFiles(machine, client);

      machine.setUp(...options);
      const afterSetup = clientFiles(machine, client);
      machine.setUp(...options);
      assert.deepEqual(clientFiles(machine, client), afterSetup);
      assert.match(machine.run(client.command, "mcp", "list"), new RegExp(SERVER_NAME));
      const agent = await machine.startAgent();
      assert.match(await agent.tool(SERVER_NAME, "send_request", { path: READ }), /Hello \[REDACTED\]/);
      assert.match(agent.model.received[0], /\becholot[\w-]*: /, "The client has told the model of our skill.");
      await agent.end();

      machine.run("echolot", "setup", "--undo", "--yes");
      assert.deepEqual(clientFiles(machine, client), before);
      const servers = machine.run(client.command, "mcp", "list");
      assert.match(servers, /other/);
      assert.doesNotMatch(servers, new RegExp(SERVER_NAME));
    });
  }
}
