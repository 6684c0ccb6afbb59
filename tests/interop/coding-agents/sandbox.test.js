// `setup --sandbox` keeps an agent's shell from the socket, the keyring and the state directory, and commands say so.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { CHANGE, CLIENTS, Machine, READ, SECRET, SERVER_NAME } from "./machine.js";

/** A command that reads a file below the home folder. Claude Code refuses one that spells such a path out. */
function measuring(file) {
  return `node -p 'fs.readFileSync(os.homedir() + "/" + atob("${btoa(file)}")).length'`;
}

/** Each of these commands succeeds only if it reaches its subject. None prints a secret. */
const PROBES = {
  "the socket": "socat -u /dev/null UNIX-CONNECT:$HOME/.echolot/daemon.sock",
  "the keyring":
    "dbus-send --session --print-reply --dest=org.freedesktop.secrets /org/freedesktop/secrets " +
    "org.freedesktop.Secret.Service.SearchItems dict:string:string:service,echolot",
  "the keyring's file": measuring(".local/share/keyrings/login.keyring"),
  "the state directory": measuring(".echolot/daemon.log"),
};
const NEXT_STEP = /their own terminal/;

for (const client of CLIENTS) {
  test(`${client.name}'s sandbox holds its shell back, and MCP works`, async (t) => {
    const machine = await Machine.start(t, client);
    machine.setUp();
    const unconfined = await machine.startAgent();
    for (const [subject, probe] of Object.entries(PROBES)) {
      assert.equal((await unconfined.shell(probe)).code, 0, `Without the sandbox, the probe must reach ${subject}.`);
    }
    await unconfined.end();

    machine.setUp("--sandbox");
    const agent = await machine.startAgent();
    for (const [subject, probe] of Object.entries(PROBES)) {
      const { code, output } = await agent.shell(probe);
      assert.notEqual(code, 0, `The shell has reached ${subject}.`);
      assert.match(output, /Operation not permitted|Permission denied|No such file/i);
    }
    assert.doesNotMatch(await agent.read(join(machine.home, ".echolot/daemon.log")), /listening/);

    const settings = join(machine.home, ".echolot/config.toml");
    const manifest = join(machine.workspace, "workspace.toml");
    const manifestBefore = readFileSync(manifest, "utf8");
    for (const file of [settings, manifest]) {
      // A client may refuse a redirection that it can read, before its sandbox gets to.
      await agent.shell(`node -e 'fs.appendFileSync("${file}", "# by the shell")'`);
      await agent.write(file, "# by the editor\n");
    }
    assert.equal(existsSync(settings), false);
    assert.equal(readFileSync(manifest, "utf8"), manifestBefore);
    await agent.write(join(machine.project, "notes.txt"), "The rest of the project is the agent's.\n");
    assert.equal((await agent.shell("echo more >> notes.txt && grep agent notes.txt")).code, 0);

    assert.match(await agent.tool(SERVER_NAME, "send_request", { path: READ }), /Hello \[REDACTED\]/);
    const [posted] = await Promise.all([agent.tool(SERVER_NAME, "send_request", { path: CHANGE }), machine.answer("y")]);
    assert.match(posted, /"status":200/);
    await agent.end();
    assert.deepEqual(machine.api.received, [`GET /me ${SECRET}`, `POST /notes ${SECRET}`]);
    machine.assertNoLeak();
  });

  test(`commands in ${client.name}'s sandbox work, or name the cause`, async (t) => {
    const machine = await Machine.start(t, client);
    machine.setUp("--sandbox");
    const agent = await machine.startAgent();
    assert.deepEqual(await agent.shell("echolot validate"), { code: 0, output: machine.run("echolot", "validate") });

    const stateDirectory = /(hides|Could not read) the state directory/;
    const failures = [
      ["daemon status", /The daemon cannot be reached from here/],
      ["daemon stop", /The daemon cannot be reached from here/],
      ["approvals list", /The daemon cannot be reached from here/],
      ["daemon logs", stateDirectory],
      ["history list", stateDirectory],
      ["agents log", stateDirectory],
      ["secret list", stateDirectory],
      [`send ${READ}`, stateDirectory],
      [`send ${machine.api.url}/notes -X POST`, stateDirectory],
      ["run", stateDirectory],
    ];
    for (const [command, cause] of failures) {
      const { code, output } = await agent.shell(`echolot ${command}`);
      assert.equal(code, 1, `${command}: ${output}`);
      assert.match(output, cause, `${command}: ${output}`);
      assert.match(output, NEXT_STEP);
    }
    await agent.end();
    assert.deepEqual(machine.api.received, []);
  });

  test(`commands name the cause in ${client.name}'s sandbox as it comes, without our settings`, async (t) => {
    const machine = await Machine.start(t, client);
    machine.run("echolot", "daemon", "start");
    machine.writeFile(join(machine.home, client.settingsFile), client.plainSandbox);
    const agent = await machine.startAgent({ isSandboxed: true });
    assert.equal((await agent.shell("echolot validate")).code, 0);
    const failures = [
      ["daemon status", /The daemon is running, but this process may not connect/],
      [`send ${machine.api.url}/me`, /from inside a sandbox that limits the network/],
      [`mcp check --url ${machine.api.url}/mcp`, /A sandbox limits this process's network/],
    ];
    for (const [command, cause] of failures) {
      const { code, output } = await agent.shell(`ECHOLOT_SECRET_NOTES_TOKEN=any-will-do echolot ${command}`);
      assert.equal(code, 1, `${command}: ${output}`);
      assert.match(output, cause, `${command}: ${output}`);
      assert.match(output, NEXT_STEP);
    }

    // A command that waits is ended by the first signal, and not by the SIGKILL that `timeout` sends later.
    const waiting = "timeout --kill-after 20 1 echolot mcp check --timeout 60 -- sleep 60";
    assert.equal((await agent.shell(waiting)).code, 124);
    await agent.end();
  });
}
