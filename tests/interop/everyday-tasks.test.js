// Six everyday tasks on a real Gitea and a real Meilisearch, with the calls that a model made for them. The model had
// only the server's instructions, tools and results.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { connectAgent } from "./agent.js";
import { OWNER, startGitea } from "./gitea.js";
import { SEARCH_SPEC, startMeilisearch } from "./meilisearch.js";
import { eventually, World } from "./world.js";

const ABOUT_RUDDER = [4, 41, 77, 102, 150, 199, 228];

const pairs = (values) => Object.entries(values).map(([name, value]) => ({ name, value }));
const inRepository = (repo, more = {}) => pairs({ owner: OWNER, repo, ...more });

function importSpec(world, source, secret, ...options) {
  const report = JSON.parse(world.run("import", source, ...options, "-w", world.workspace, "--json"));
  world.env[`ECHOLOT_SECRET_${report.secrets[0].name.toUpperCase().replaceAll("-", "_")}`] = secret;
}

async function startServers(world) {
  const gitea = await startGitea(world);
  await gitea.api("/user/repos", { name: "boatyard" });
  for (let number = 1; number <= 230; number++) {
    const body = ABOUT_RUDDER.includes(number) ? "The rudder is loose." : "The paint is flaking.";
    await gitea.api(`/repos/${OWNER}/boatyard/issues`, { title: `Job ${number} in the yard`, body });
  }
  importSpec(world, `${gitea.url}/swagger.v1.json`, gitea.token);

  const search = await startMeilisearch(world);
  const titles = ["Harbour", "Storm", "Silent", "Northern"].flatMap((first) =>
    ["Light", "Watch", "Crossing", "Tide", "Island", "Voyage"].map((second) => `${first} ${second}`),
  );
  const films = titles.map((title, id) => ({ id, title, overview: "A long story. ".repeat(20) }));
  const { taskUid } = await search.api("/indexes/films/documents", films);
  await eventually(async () => (await search.api(`/tasks/${taskUid}`)).status === "succeeded");
  writeFileSync(join(world.folder, "search.json"), JSON.stringify(SEARCH_SPEC));
  importSpec(world, "search.json", search.key, "--base-url", search.url);
  return gitea;
}

test("six everyday tasks take 17 calls and under 35,000 characters", async (context) => {
  const world = new World(context);
  const gitea = await startServers(world);
  const plan = randomBytes(3000);
  world.project = join(world.folder, "project");
  mkdirSync(world.project);
  writeFileSync(join(world.project, "plan.pdf"), plan);
  const { client } = await connectAgent(context, world, "--policy", "permissive");
  const texts = [];
  const call = async (name, args) => {
    const { text } = (await client.callTool({ name, arguments: args })).content[0];
    texts.push(text);
    return JSON.parse(text);
  };
  const find = async (query) => (await call("list_requests", { query })).requests[0].path;
  const send = (args) => call("send_request", args);

  const harbour = inRepository("harbour");
  await send({ path: await find("create repository for current user"), body: '{"name":"harbour"}', jq: "{full_name}" });
  const label = await send({ path: await find("create label"), variables: harbour, body: '{"name":"bug","color":"#ff0000"}', jq: ".id" });
  const createIssue = await find("create issue");
  const three = ["Pier light is out", "Crane squeaks", "Gate sticks"].map((title) => ({ body: { title, labels: label.matches } }));
  await send({ path: createIssue, variables: harbour, each: three, jq: "{number,title}" });
  const created = await gitea.api(`/repos/${OWNER}/harbour/issues`);
  assert.deepEqual(created.map((issue) => issue.labels[0].name), ["bug", "bug", "bug"]);

  const found = await send({
    path: await find("list repository issues"),
    variables: inRepository("boatyard", { state: "all", type: "issues", limit: "50" }),
    pages: 50,
    jq: 'map(select(.title + " " + .body | test("rudder"; "i")) | .number) | sort',
  });
  assert.deepEqual([found.pages, found.matches[0]], [5, ABOUT_RUDDER]);

  const seven = { variables: inRepository("boatyard"), each: ABOUT_RUDDER.map((index) => ({ index })) };
  await send({ ...seven, path: await find("add comment to issue"), body: '{"body":"Fixed in the spring refit."}', jq: ".body" });
  await send({ ...seven, path: await find("close issue"), body: '{"state":"closed"}', jq: "{number,state}" });
  const closed = await gitea.api(`/repos/${OWNER}/boatyard/issues?state=closed`);
  assert.deepEqual(closed.map((issue) => [issue.number, issue.comments]).reverse(), ABOUT_RUDDER.map((number) => [number, 1]));

  const attached = await send({
    path: "gitea-api/issue/issue-create-issue-attachment",
    variables: inRepository("harbour", { index: "1" }),
    files: [{ name: "attachment", path: "plan.pdf" }],
    jq: ".browser_download_url",
  });
  assert.deepEqual(Buffer.from(await (await fetch(attached.matches[0])).arrayBuffer()), plan);

  const refused = await send({ path: createIssue, variables: harbour, body: '{"body":"no title yet"}' });
  assert.equal(refused.status, 422);
  assert.match(refused.warnings.join(), /"title" is a required property/);

  const search = await find("meilisearch search index");
  const queries = ["storm", "harbour light", "voyage"].map((q) => ({ q }));
  const searched = await send({ path: search, variables: pairs({ index_uid: "films" }), each: queries, jq: "[.hits[].title]" });
  assert.deepEqual(searched.results.map((result) => result.matches[0].length), [20, 6, 4]);
  const rest = await send({ path: search, variables: pairs({ index_uid: "films", q: "storm", offset: "20" }), jq: "[.hits[].title]" });
  assert.equal(rest.matches[0].length, 4);

  assert.equal(texts.length, 17);
  assert.ok(texts.join("").length < 35_000, `${texts.join("").length} characters`);
});
