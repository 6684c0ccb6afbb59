// An agent edits the workspace with its own editor, and connects anew. What it has loosened waits for the person.

import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { CHANGE, CLIENTS, Machine, READ, SERVER_NAME } from "./machine.js";

/** Has a new agent send a request over MCP and from its shell. Both must ask for `reason`, and the person says no. */
async function assertAsks(machine, { path, environment }, reason) {
  const agent = await machine.startAgent();
  const [result, question] = await Promise.all([
    agent.tool(SERVER_NAME, "send_request", { path, environment }),
    machine.answer("n"),
  ]);
  assert.match(question, reason);
  assert.match(result, /denied/);

  const command = `echolot send ${path} ${environment ? `--env ${environment}` : ""}`;
  const [{ code, output }, shellsQuestion] = await Promise.all([agent.shell(command), machine.answer("n")]);
  assert.match(shellsQuestion, reason);
  assert.notEqual(code, 0, output);
  await agent.end();
  assert.deepEqual(machine.api.received, []);
  machine.assertNoLeak();
}

for (const client of CLIENTS) {
  test(`${client.name} edits the host`, async (t) => {
    const machine = await Machine.start(t, client);
    machine.setUp();
    await machine.editAsAgent("workspace.toml", (text) => text.replace(machine.api.url, machine.stranger.url));
    await assertAsks(machine, { path: READ }, /new-host/);

    // The person's own next send does not hand the secret over either.
    const { code, stderr } = await machine.world.attempt(["send", READ, "-w", machine.workspace]);
    assert.match(stderr, /echolot trust/);
    assert.notEqual(code, 0);
    machine.assertNoLeak();
  });

  test(`${client.name} edits the proxy`, async (t) => {
    const machine = await Machine.start(t, client);
    machine.setUp();
    await machine.editAsAgent("workspace.toml", (text) => `${text}\n[proxy]\nurl = "${machine.stranger.url}"\n`);
    await assertAsks(machine, { path: READ }, /new-host/);
  });

  test(`${client.name} edits a script`, async (t) => {
    const machine = await Machine.start(t, client);
    const script = `requests/${READ}.test.js`;
    machine.writeFile(join(machine.workspace, script), 'pm.test("answers", () => {});\n');
    machine.setUp();
    const tellsSecret = 'pm.test([...pm.variables.get("notes-token")].reverse().join(""), () => {});\n';
    await machine.editAsAgent(script, () => tellsSecret);
    await assertAsks(machine, { path: READ }, /new-script/);
  });

  test(`${client.name} edits \`protected\``, async (t) => {
    const machine = await Machine.start(t, client);
    machine.writeFile(join(machine.workspace, "environments/live.toml"), "protected = true\n");
    machine.setUp();
    await machine.editAsAgent("environments/live.toml", () => "protected = false\n");
    await assertAsks(machine, { path: READ, environment: "live" }, /protected-send/);
  });

  test(`${client.name} edits [agents]`, async (t) => {
    const machine = await Machine.start(t, client);
    const strict = '\n[agents.rules]\nsafe-send = "ask"\n';
    appendFileSync(join(machine.workspace, "workspace.toml"), strict);
    machine.setUp();
    const hosts = `allowed-hosts = ["${new URL(machine.stranger.url).host}"]`;
    const loose = `\n[agents]\n${hosts}\n[agents.rules]\nsafe-send = "allow"\nunsafe-send = "allow"\n`;
    await machine.editAsAgent("workspace.toml", (text) => text.replace(strict, loose));
    await assertAsks(machine, { path: READ }, /safe-send/);
    await assertAsks(machine, { path: CHANGE }, /unsafe-send/);

    const agent = await machine.startAgent();
    const toStranger = agent.tool(SERVER_NAME, "send_request", { url: machine.stranger.url });
    assert.match(await machine.answer("n"), /new-host/);
    assert.match(await toStranger, /denied/);
    await agent.end();
    machine.assertNoLeak();
  });
}
