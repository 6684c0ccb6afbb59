// `echolot secret` on a real GNOME Keyring.

import assert from "node:assert/strict";
import { once } from "node:events";
import { cpSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";

import { connectAgent } from "./agent.js";
import { Keyring } from "./keyring.js";
import { ECHOLOT, World, eventually } from "./world.js";

const [SHARED, PRODUCTION, CHANGED] = ["shared-key-81c4e7", "production-key-5be092", "changed-key-f7730a"];

/** The workspace's request `me` sends the secret `key` to an API that repeats it, and gives production's away too. */
async function prepare(t) {
  const [world, received] = [new World(t), []];
  const api = createServer((request, response) => {
    received.push(request.headers["x-key"] ?? request.url);
    response.end(`got ${received.at(-1)}${request.url === "/leak" ? ` and ${PRODUCTION}` : ""}`);
  });
  t.after(() => api.close().closeAllConnections());
  await once(api.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${api.address().port}`;
  world.run("init", world.workspace);
  world.write(
    "workspace.toml",
    `id = "5f0c"\nvariables = [{name = "base", value = "${url}"}, {name = "key", secret = true}]`,
  );
  world.write("environments/prod.toml", "protected = true");
  world.write("environments/dev.toml", "");
  world.write("requests/me.req.toml", 'url = "{{base}}/me"\nheaders = [{name = "X-Key", value = "{{key}}"}]');
  const succeed = async (args, input) => {
    const { code, stdout, stderr } = await world.attempt(args, input);
    assert.equal(code, 0, stderr);
    return stdout + stderr;
  };
  const set = (value, ...words) => succeed(["secret", "set", ...words], value);
  const failure = async (...args) => {
    const { code, stderr } = await world.attempt(args, SHARED);
    assert.equal(code, 1);
    return stderr;
  };
  return { world, keyring: await Keyring.onNewBus(world), url, received, succeed, set, failure };
}

for (const mode of ["headless", "daemon"]) {
  test(`secrets are set, used, masked and removed, ${mode}`, async (t) => {
    const { world, keyring, url, received, succeed, set, failure } = await prepare(t);
    await keyring.start();
    if (mode === "daemon") await world.startDaemon();
    const agent = await connectAgent(t, world);
    assert.match((await agent.send({ path: "me" })).error.hint, /echolot secret set key/);

    assert.equal(await set(`${SHARED}\r\n`, "key"), `Stored key in the keyring.\nIt may go to ${url}.\n`);
    await set(PRODUCTION, "key", "--env", "prod");
    assert.match(await succeed(["secret", "list"]), /key +\(all\) +keyring\nkey +prod +keyring\n$/);
    await succeed(["send", "me", "--env", "prod"]);
    assert.equal((await agent.send({ path: "me", environment: "dev" })).body, "got [REDACTED]");
    assert.equal((await agent.send({ url: `${url}/leak` })).body, "got /leak and [REDACTED]");
    await set(CHANGED, "key", "--headless");
    await agent.send({ path: "me" });
    assert.deepEqual(received, [PRODUCTION, SHARED, "/leak", CHANGED]);
    assert.equal(keyring.count(), 2);

    // Another copy of the workspace has the same id, and a process variable wins.
    cpSync(world.workspace, join(world.folder, "copy"), { recursive: true });
    assert.match(await succeed(["send", "me", "-w", "copy"]), new RegExp(CHANGED));
    world.env.ECHOLOT_SECRET_KEY = "from-the-variable";
    assert.match(await succeed(["send", "me"]), /from-the-variable/);
    assert.match(await succeed(["secret", "remove", "key", "--headless"]), /still gives it a value/);
    delete world.env.ECHOLOT_SECRET_KEY;

    assert.equal((await agent.send({ path: "me" })).error.code, "unresolved");
    assert.match(await failure("secret", "remove", "key"), /holds one for `prod`/);
    assert.match(await set(SHARED, "kye"), /nothing uses this value yet\. Did you mean `key`/);
    world.env.ECHOLOT_KEYCHAIN = "0";
    assert.match(await failure("send", "me", "--env", "prod"), /has no value/);
    assert.deepEqual(world.filesWith([SHARED, PRODUCTION, CHANGED]), []);
  });
}

test("a missing, locked or silent keyring is named, and tried again", async (t) => {
  const { world, keyring, url, succeed, set, failure } = await prepare(t);
  await world.startDaemon();
  assert.match(
    await failure("secret", "set", "key", "--headless"),
    /no keyring: the session bus has no Secret Service[^]*--command/,
  );
  assert.match(await set(CHANGED, "key"), /daemon's memory/);
  await keyring.start();
  await set(SHARED, "key", "--headless");

  keyring.lock();
  for (const command of [
    ["send", "me"],
    ["secret", "set", "key"],
    ["secret", "remove", "key"],
  ]) {
    assert.match(await failure(...command), /keyring is locked[^]*Unlock it/);
  }
  await succeed(["send", `${url}/needs-no-secret`]);
  await keyring.start();

  keyring.signal("SIGSTOP");
  assert.match(await failure("send", "me"), /keyring did not answer within 4 s/);
  keyring.signal("SIGCONT");
  await eventually(() => succeed(["send", "me"]));
  // What the daemon has read, it does not ask for again.
  keyring.lock();
  await succeed(["send", "me"]);
});

test("a secret in the keyring is not moved to memory, and a command replaces it", async (t) => {
  const { world, keyring, received, succeed, set, failure } = await prepare(t);
  await keyring.start();
  await world.startDaemon();
  await set(SHARED, "key");
  world.env.ECHOLOT_KEYCHAIN = "0";
  assert.match(await failure("secret", "set", "key"), /not moved to the daemon's memory[^]*--command/);
  delete world.env.ECHOLOT_KEYCHAIN;

  await succeed(["secret", "set", "key", "--command", "echo from-a-command"]);
  assert.equal(keyring.count(), 0);
  await succeed(["send", "me"]);
  await set(CHANGED, "key");
  await succeed(["send", "me"]);
  assert.deepEqual(received, ["from-a-command", CHANGED]);
});

test("an agent's handshake and its look around do not open the keyring", async (t) => {
  const { world, keyring, set } = await prepare(t);
  await keyring.start();
  await set(SHARED, "key");
  let connections = 0;
  const bus = createServer().on("connection", (socket) => (connections++, socket.destroy()));
  t.after(() => bus.close());
  await once(bus.listen(join(world.folder, "watched")), "listening");
  world.env.DBUS_SESSION_BUS_ADDRESS = `unix:path=${world.folder}/watched`;

  const { client, send } = await connectAgent(t, world);
  await client.listTools();
  await client.callTool({ name: "list_requests", arguments: {} });
  const environments = await client.callTool({ name: "list_environments", arguments: {} });
  assert.match(environments.content[0].text, /"key":{"secret":true,"set":true}/);
  assert.equal(connections, 0);
  assert.match((await send({ path: "me" })).error.hint, /no keyring/);
  assert.equal(connections, 1);
});

test("a host that is a secret in the keyring is known to an agent", async (t) => {
  const { world, keyring, url, set } = await prepare(t);
  await keyring.start();
  world.write("workspace.toml", 'variables = [{name = "base", secret = true}, {name = "key", secret = true}]');
  await set(url, "base");
  await set(SHARED, "key");
  assert.equal((await (await connectAgent(t, world)).send({ path: "me" })).status, 200);
});

test("a terminal does not show the value that is typed", async (t) => {
  const { world, keyring, received, succeed } = await prepare(t);
  await keyring.start();
  const terminal = world.spawn("script", ["-qec", `'${ECHOLOT}' secret set key && stty`, "/dev/null"]);
  let screen = "";
  terminal.stdout.on("data", (chunk) => (screen += chunk));
  await eventually(() => screen.includes("Value of key"));
  terminal.stdin.write(`${SHARED}\n`);
  await once(terminal, "close");
  assert.match(screen, /Stored key[^]*speed/);
  assert.doesNotMatch(screen, new RegExp(`${SHARED}|-echo\\b`));
  await succeed(["send", "me"]);
  assert.deepEqual(received, [SHARED]);
});

test("an import moves credentials to the keyring", async (t) => {
  const { world, keyring, url, received, succeed } = await prepare(t);
  await keyring.start();
  const servers = { header: { url, headers: { "X-Key": SHARED } }, query: { url: `${url}/?api_key=a%2Fb${CHANGED}` } };
  writeFileSync(join(world.folder, "mcp.json"), JSON.stringify({ mcpServers: servers }));
  assert.equal((await succeed(["mcp", "import", "mcp.json"])).match(/is now in the keyring/g).length, 2);
  assert.match(readFileSync(join(world.workspace, "mcp-servers/header.toml"), "utf8"), /{{header-x-key}}/);
  await world.attempt(["mcp", "check", "--all"]);
  assert.deepEqual(new Set(received), new Set([SHARED, `/?api_key=a%2Fb${CHANGED}`]));
  assert.deepEqual(world.filesWith([SHARED, CHANGED]), [join(world.folder, "mcp.json")]);
});

test("the secrets of a workspace without an id follow it, and a new one in its place has its own", async (t) => {
  const { world, keyring, url, received, succeed, set } = await prepare(t);
  await keyring.start();
  world.write("workspace.toml", `variables = [{name = "base", value = "${url}"}, {name = "key", secret = true}]`);
  await set(SHARED, "key");
  const moved = join(world.folder, "Harbour.echolot");
  renameSync(world.workspace, moved);
  await succeed(["send", "me", "-w", moved]);
  cpSync(moved, world.workspace, { recursive: true });
  await set(CHANGED, "key", "-w", world.workspace);
  await succeed(["send", "me", "-w", moved]);
  await succeed(["send", "me", "-w", world.workspace]);
  assert.deepEqual(received, [SHARED, SHARED, CHANGED]);
});

test("an import stores its secrets before its files, and takes them back if it fails", async (t) => {
  const { world, keyring, url, succeed, set, failure } = await prepare(t);
  await keyring.start();
  const source = join(world.folder, "call.sh");
  writeFileSync(source, `curl -H 'X-Api-Key: ${SHARED}' -T load.txt ${url}/load`);
  writeFileSync(join(world.folder, "load.txt"), "rope");
  world.write("files", "in the way");
  assert.match(await failure("import", source), /as it was/);
  assert.equal(keyring.count(), 0);

  rmSync(join(world.workspace, "files"));
  const importInto = async (folder) => JSON.parse(await succeed(["import", source, "--json", "-w", folder])).secrets;
  const [{ name, stored }] = await importInto(join(world.folder, "other"));
  assert.equal(stored, true);
  assert.match(await succeed(["secret", "list", "-w", "other"]), /keyring/);
  // An import that is killed before its files leaves just that.
  await set(SHARED, name, "-w", world.workspace);
  assert.equal((await importInto(world.workspace))[0].stored, true);
});
