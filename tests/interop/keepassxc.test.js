// `echolot secret` on a real KeePassXC that, as by default, asks before it gives an item.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";

import { Keyring } from "./keyring.js";
import { World, eventually } from "./world.js";

const [FIRST, SECOND] = ["first-key-3d81f0", "second-key-a7c254"];
const COLLECTION = ["--dest=org.freedesktop.secrets", "/org/freedesktop/secrets/aliases/default"];

/** An empty database, whose root group is offered to the Secret Service. */
const DATABASE = `<KeePassFile>
  <Meta><DatabaseName>shop</DatabaseName><CustomData><Item>
    <Key>FDO_SECRETS_EXPOSED_GROUP</Key><Value>{01010101-0101-0101-0101-010101010101}</Value>
  </Item></CustomData></Meta>
  <Root><Group><UUID>AQEBAQEBAQEBAQEBAQEBAQ==</UUID><Name>Root</Name></Group></Root>
</KeePassFile>`;

/** A deletion gets no second dialog, which could take the key press that was meant for the first. */
const SETTINGS = `[General]
SingleInstance=false
UpdateCheckMessageShown=true
[GUI]
CheckForUpdates=false
[FdoSecrets]
Enabled=true
ConfirmDeleteItem=false
`;

/**
 * Starts KeePassXC on a screen and a bus of the world's own.
 * @param {World} world
 * @returns {Promise<(title: string, keys: string) => Promise<void>>} Waits for a dialog, and presses keys in it.
 */
async function startKeePassXC(world) {
  await Keyring.onNewBus(world);
  const [, screen] = await world.start("Xvfb", ["-displayfd", "1", "-nolisten", "tcp"], /^(\d+)\n/m);
  const env = { ...world.env, DISPLAY: `:${screen}`, LANG: "C.UTF-8" };
  const run = (program, ...args) =>
    execFileSync(program, args, { cwd: world.folder, env, encoding: "utf8", stdio: "pipe" });
  const write = (name, text) => writeFileSync(join(world.folder, name), text);
  write("shop.xml", DATABASE);
  write("shop.key", "any text makes a key");
  write("keepassxc.ini", SETTINGS);
  run("keepassxc-cli", "import", "--set-key-file", "shop.key", "shop.xml", "shop.kdbx");
  const options = ["--config", "keepassxc.ini", "--keyfile", "shop.key", "--pw-stdin", "shop.kdbx"];
  world.spawn("keepassxc", options, env).stdin.end("\n");
  const isLocked = ["org.freedesktop.DBus.Properties.Get", "string:org.freedesktop.Secret.Collection", "string:Locked"];
  await eventually(() => run("dbus-send", "--session", "--print-reply", ...COLLECTION, ...isLocked).includes("false"));

  return async (title, keys) => {
    const find = () => run("xdotool", "search", "--onlyvisible", "--name", title).trim();
    await eventually(find);
    run("xdotool", "windowfocus", "--sync", find(), "key", keys);
  };
}

test("a keyring that asks before it gives an item is asked to unlock it", async (t) => {
  const [world, received] = [new World(t), []];
  const api = createServer((request, response) => response.end(String(received.push(request.url))));
  t.after(() => api.close().closeAllConnections());
  await once(api.listen(0, "127.0.0.1"), "listening");
  world.run("init", world.workspace);
  world.write("workspace.toml", 'variables = [{name = "one", secret = true}, {name = "two", secret = true}]');
  world.write("requests/me.req.toml", `url = "http://127.0.0.1:${api.address().port}/{{one}}/{{two}}"`);
  const answer = await startKeePassXC(world);
  const [ASKS, ALLOW, DENY] = ["Access Request", "Return", "Escape"];
  const ends = async (attempt, wanted) => {
    const { code, stderr } = await attempt;
    assert.equal(code, wanted, stderr);
    return stderr;
  };
  await ends(world.attempt(["secret", "set", "one"], FIRST), 0);
  await ends(world.attempt(["secret", "set", "two"], FIRST), 0);
  const replacing = world.attempt(["secret", "set", "two"], SECOND);
  await answer(ASKS, ALLOW);
  await ends(replacing, 0);

  await world.startDaemon();
  const denied = world.attempt(["send", "me"]);
  await answer(ASKS, DENY);
  assert.match(await ends(denied, 1), /keyring is locked[^]*allow access/);
  // One dialog covers both items, and the daemon does not ask again.
  const allowed = world.attempt(["send", "me"]);
  await answer(ASKS, ALLOW);
  await ends(allowed, 0);
  await ends(world.attempt(["send", "me"]), 0);
  assert.deepEqual(received, [`/${FIRST}/${SECOND}`, `/${FIRST}/${SECOND}`]);

  const removing = world.attempt(["secret", "remove", "two"]);
  await answer(ASKS, ALLOW);
  await ends(removing, 0);
  const items = ["org.freedesktop.DBus.Properties.Get", "string:org.freedesktop.Secret.Collection", "string:Items"];
  const listed = execFileSync("dbus-send", ["--session", "--print-reply", ...COLLECTION, ...items], { env: world.env });
  assert.equal(String(listed).match(/object path/g).length, 1);
});
