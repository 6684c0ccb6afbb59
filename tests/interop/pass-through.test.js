// Eight servers that others wrote answer through `serve` as they do directly, for two projects at once.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ListRootsRequestSchema, ResourceUpdatedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

import { ECHOLOT, eventually, World } from "./world.js";

const fromNpm = (file, ...args) => [process.execPath, join(import.meta.dirname, "node_modules", file), ...args];
const official = (name, ...args) => fromNpm(`@modelcontextprotocol/server-${name}/dist/index.js`, ...args);
const fromPypi = (program, ...args) => [join(import.meta.dirname, ".venv/servers/bin", program), ...args];

/** Each server's command, and the calls that are compared. */
const serversFor = (project, site) => ({
  files: {
    command: official("filesystem"),
    calls: [["list_allowed_directories", {}], ["read_text_file", { path: join(project, "note.txt") }], ["read_text_file", { path: "/etc/hostname" }]],
  },
  git: { command: fromPypi("mcp-server-git", "--repository", project), calls: [["git_status", { repo_path: project }]] },
  memory: {
    command: official("memory"),
    env: (folder) => ({ MEMORY_FILE_PATH: `${folder}/memory.jsonl` }),
    calls: [["read_graph", {}], ["search_nodes", { query: "Tern" }]],
  },
  browser: {
    command: fromNpm("@playwright/mcp/cli.js", "--headless", "--isolated", "--no-sandbox", "--executable-path", "/usr/bin/chromium"),
    calls: [["browser_navigate", { url: site }], ["browser_evaluate", { function: "() => document.title" }]],
  },
  all: {
    command: official("everything", "stdio"),
    calls: [["get-structured-content", { location: "Chicago" }], ["get-tiny-image", {}], ["get-resource-links", { count: 2 }], ["get-sum", { a: "x" }]],
  },
  thinking: {
    command: official("sequential-thinking"),
    calls: [1, 2].map((thoughtNumber) => ["sequentialthinking", { thought: "Tides", thoughtNumber, totalThoughts: 2, nextThoughtNeeded: true }]),
  },
  time: { command: fromPypi("mcp-server-time", "--local-timezone", "UTC"), calls: [["get_current_time", { timezone: "Nowhere/Land" }]] },
  fetch: { command: fromPypi("mcp-server-fetch", "--ignore-robots-txt"), calls: [["fetch", { url: site, raw: true }]] },
});

async function connect(context, [command, ...args], env, project) {
  const client = new Client({ name: "interop-client", version: "1.0.0" }, { capabilities: { roots: {}, sampling: {}, elicitation: { form: {}, url: {} } } });
  client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: pathToFileURL(project).href }] }));
  await client.connect(new StdioClientTransport({ command, args, env, cwd: project, stderr: "ignore" }));
  context.after(() => client.close());
  return client;
}

function makeProject(world, name) {
  const project = join(world.folder, name);
  mkdirSync(project);
  writeFileSync(join(project, "note.txt"), `The note of ${name}.`);
  writeFileSync(join(project, "memory.jsonl"), JSON.stringify({ type: "entity", name: "Tern", entityType: name, observations: [] }));
  execFileSync("git", ["init", "--quiet", "--initial-branch", name], { cwd: project, env: world.env });
  return project;
}

/** What a model gets of a tool, but for its name. Echolot lists no output schema, since a masked result would break it. */
const described = ({ title, description, inputSchema, annotations = {}, icons, _meta }) => ({ title, description, inputSchema, annotations, icons, _meta });
/** The browser names the files that it writes by the time. */
const withoutTimes = (value) => JSON.parse(JSON.stringify(value).replace(/\d{4}-\d\d-\d\dT[\d-]+Z/g, "TIME"));
const leaves = (value) => (typeof value === "object" && value !== null ? Object.values(value).flatMap(leaves) : [String(value)]);

async function compareTools(slug, calls, direct, through) {
  const own = (await direct.listTools()).tools;
  const passed = (await through.listTools()).tools.filter((tool) => tool.name.startsWith(`${slug}_`));
  assert.deepEqual(passed.map(described), own.map(described), slug);
  for (const [name, input] of calls) {
    const expected = await direct.callTool({ name, arguments: input });
    const got = await through.callTool({ name: `${slug}_${name.replaceAll("-", "_")}`, arguments: input });
    assert.deepEqual(withoutTimes(got.content.slice(0, expected.content.length)), withoutTimes(expected.content), name);
    assert.equal(got.isError ?? false, expected.isError ?? false, name);
    const text = got.content.map((block) => block.text).join();
    assert.ok(leaves(expected.structuredContent ?? {}).every((leaf) => text.includes(leaf)), name);
    assert.ok(got.content.length <= expected.content.length + (expected.structuredContent ? 1 : 0), JSON.stringify(got));
  }
}

async function compareTheRest(direct, through) {
  assert.ok(through.getInstructions().includes(direct.getInstructions().slice(0, 500)));
  const { resources } = await direct.listResources();
  const isOwn = (resource) => (resource.uri ?? resource.uriTemplate).startsWith("demo://");
  assert.deepEqual((await through.listResources()).resources.filter(isOwn), resources);
  const { resourceTemplates } = await direct.listResourceTemplates();
  assert.deepEqual((await through.listResourceTemplates()).resourceTemplates.filter(isOwn), resourceTemplates);
  const { uri } = resources[0];
  assert.deepEqual(await through.readResource({ uri }), await direct.readResource({ uri }));
  const [blob] = (await through.readResource({ uri: "demo://resource/dynamic/blob/7" })).contents;
  assert.match(Buffer.from(blob.blob, "base64").toString(), /Resource 7/);

  const renamed = (await direct.listPrompts()).prompts.map((prompt) => ({ ...prompt, name: `all_${prompt.name}` }));
  assert.deepEqual((await through.listPrompts()).prompts.filter((prompt) => prompt.name.startsWith("all_")), renamed);
  const prompt = (client, name) => client.getPrompt({ name, arguments: { city: "Kiel" } });
  assert.deepEqual(await prompt(through, "all_args-prompt"), await prompt(direct, "args-prompt"));
  const complete = (client, name) => client.complete({ ref: { type: "ref/prompt", name }, argument: { name: "department", value: "E" } });
  assert.deepEqual(await complete(through, "all_completable-prompt"), await complete(direct, "completable-prompt"));

  const updated = [];
  through.setNotificationHandler(ResourceUpdatedNotificationSchema, ({ params }) => updated.push(params.uri));
  await through.subscribeResource({ uri });
  await through.callTool({ name: "all_toggle_subscriber_updates", arguments: {} });
  await eventually(() => updated.includes(uri));
}

test("eight servers have the same lists and results through Echolot, in two projects", { timeout: 600_000 }, async (context) => {
  const world = new World(context);
  const server = createServer((_, response) => response.setHeader("content-type", "text/html").end("<title>Tides</title><p>High at noon"));
  context.after(() => server.close().closeAllConnections());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const site = `http://127.0.0.1:${server.address().port}/`;
  const projects = ["north", "south"].map((name) => makeProject(world, name));
  await world.startDaemon();
  world.run("init", world.workspace);
  for (const [slug, { command, env }] of Object.entries(serversFor("{{$project}}", site))) {
    const variables = Object.entries(env?.("{{$project}}") ?? {}).flatMap(([name, value]) => ["-e", `${name}=${value}`]);
    world.run("mcp", "add", slug, "--agent-tools", ...variables, "--", ...command);
  }
  world.decide("rules", "add", "allow", "*");

  for (const project of projects) {
    const through = await connect(context, [ECHOLOT, "mcp", "serve", world.workspace, "--tools", "plugins"], world.env, project);
    await eventually(async () => {
      const { plugins } = JSON.parse((await through.callTool({ name: "echolot_describe", arguments: {} })).content[0].text);
      return plugins.every((plugin) => plugin.tools > 0);
    });
    for (const [slug, { command, env, calls }] of Object.entries(serversFor(project, site))) {
      const direct = await connect(context, command, { ...world.env, ...env?.(project) }, project);
      await compareTools(slug, calls, direct, through);
      // Instructions are fixed at the handshake, so only the second agent has those of a server that was new.
      if (slug === "all" && project === projects[1]) await compareTheRest(direct, through);
      await direct.close();
    }
  }
});
