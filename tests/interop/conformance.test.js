// The official conformance suite: its client requirements against `echolot mcp`, and the server scenarios that
// need no fixture tools against `echolot mcp serve --http`.

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, globSync, readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";

import { CLIENT, NEED_FIXTURE_TOOLS, REFUSALS, SERVER } from "./conformance/expected.js";
import { ECHOLOT, World } from "./world.js";

const here = (path) => join(import.meta.dirname, path);
const SUITE = here("node_modules/@modelcontextprotocol/conformance");

/** The client's path goes in a variable, since the suite hands its command to a shell. */
async function runSuite(world, ...args) {
  const program = ["--import", here("conformance/loopback.js"), join(SUITE, "dist/index.js"), ...args];
  const env = { CLIENT: here("conformance/client.js"), CARGO_TARGET_DIR: dirname(dirname(ECHOLOT)) };
  const suite = world.spawn(process.execPath, program, env);
  const [stdout, stderr, [code]] = await Promise.all([text(suite.stdout), text(suite.stderr), once(suite, "exit")]);
  return { code, output: stderr + stdout };
}

/** What the suite wrote about a scenario. Checks that it repeats for every request count once. */
function results(world, folder, scenario) {
  const files = globSync(`${folder}/${scenario}-[0-9][0-9][0-9][0-9]-*/checks.json`, { cwd: world.folder });
  assert.equal(files.length, 1, `${scenario} ran ${files.length} times`);
  const [file, stderr] = ["checks.json", "stderr.txt"].map((name) => join(world.folder, dirname(files[0]), name));
  const checks = JSON.parse(readFileSync(file, "utf8"));
  return {
    succeeded: new Set(checks.filter((it) => it.status === "SUCCESS").map((it) => `${it.id} ${it.name}`)).size,
    complaints: checks.filter((it) => ["FAILURE", "WARNING"].includes(it.status)),
    stderr: existsSync(stderr) ? readFileSync(stderr, "utf8") : "",
  };
}

function requiredOfClients(revision) {
  const [, list] = readFileSync(join(SUITE, `requirements/${revision}.yaml`), "utf8").match(
    /^client:\n((?: {2}- .*\n)+)/m,
  );
  return list.match(/(?<=- )\S+/g);
}

for (const [revision, scenarios] of [
  ["2026-07-28", 32],
  ["2025-11-25", 18],
]) {
  test(`client requirements of ${revision}: ${scenarios} of ${scenarios}`, { timeout: 600_000 }, async (t) => {
    const [world, expected] = [new World(t), CLIENT[revision]];
    assert.deepEqual(Object.keys(expected), requiredOfClients(revision));
    assert.equal(Object.keys(expected).length, scenarios);
    // The suite starts all its clients at once, and one scenario measures a delay. So they take turns.
    const options = ["--command", 'flock turn node "$CLIENT"', "--timeout", "500000", "--output-dir", "results"];
    const { code, output } = await runSuite(world, "client", "--requirements", revision, ...options);
    for (const [scenario, count] of Object.entries(expected)) {
      await t.test(`${scenario}: ${count} checks`, () => {
        const { succeeded, complaints, stderr } = results(world, "results", scenario);
        assert.deepEqual(complaints, [], stderr);
        // The suite takes any failure for a refusal, a crash too.
        assert.match(stderr.trimEnd().split("\n").at(-1), REFUSALS[scenario] ?? /^Done\.$/);
        assert.equal(succeeded, count);
      });
    }
    assert.equal(code, 0, output);
  });
}

/** The suite cannot send a header, so this adds the token. Like any reverse proxy, it maps its own address. */
async function startProxy(t, target, token) {
  const proxy = createServer((incoming, outgoing) => {
    const own = `127.0.0.1:${proxy.address().port}`;
    const headers = [
      ...incoming.rawHeaders.map((it) => it.replace(own, target.host)),
      "Authorization",
      `Bearer ${token}`,
    ];
    const forwarded = request(target, { method: incoming.method, headers }, (answer) => {
      outgoing.writeHead(answer.statusCode, answer.rawHeaders).flushHeaders();
      answer.pipe(outgoing);
    });
    forwarded.on("error", () => outgoing.destroy());
    outgoing.on("close", () => forwarded.destroy());
    incoming.pipe(forwarded);
  });
  t.after(() => proxy.close().closeAllConnections());
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${proxy.address().port}${target.pathname}`;
}

for (const mode of ["headless", "daemon"]) {
  test(`server scenarios, ${mode}`, { timeout: 600_000 }, async (t) => {
    const world = new World(t);
    await world.startExample();
    if (mode === "daemon") await world.startDaemon();
    const [, served, token] = await world.start(
      ECHOLOT,
      ["mcp", "serve", "--http", "0"],
      /at (\S+) .*\n.*Bearer (\S+)\n/,
    );
    const url = await startProxy(t, new URL(served), token);
    for (const [revision, expected] of Object.entries(SERVER)) {
      for (const [scenario, count] of Object.entries(expected)) {
        await t.test(`${revision} ${scenario}: ${count} checks`, async () => {
          const options = ["--scenario", scenario, "--spec-version", revision, "--output-dir", revision];
          const { output } = await runSuite(world, "server", "--url", url, ...options);
          const { succeeded, complaints } = results(world, revision, `server-${scenario}`);
          const untestable = complaints.map((it) => (it.details?.untestable || it.status === "WARNING" ? it.id : it));
          assert.deepEqual(untestable, NEED_FIXTURE_TOOLS[scenario] ?? [], output);
          assert.equal(succeeded, count);
        });
      }
    }
  });
}
