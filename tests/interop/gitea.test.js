// From the spec that a real Gitea serves to an agent that makes issues and closes the right one.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { connectAgent } from "./agent.js";
import { OWNER, startGitea } from "./gitea.js";
import { World } from "./world.js";

const ISSUES = "gitea-api/issue";
const SECRET = "gitea-api-authorization-header-token";
const SECRET_VARIABLE = "ECHOLOT_SECRET_GITEA_API_AUTHORIZATION_HEADER_TOKEN";

/** @param {Record<string, string>} more */
const inRepository = (more = {}) =>
  Object.entries({ owner: OWNER, repo: "notes", ...more }).map(([name, value]) => ({ name, value }));

/**
 * Imports Gitea's own spec. That offers several ways to sign in, of which the import takes the token by itself.
 * @param {World} world
 * @param {{url: string, token: string}} gitea
 */
function importSpec(world, { url, token }) {
  const report = JSON.parse(world.run("import", `${url}/swagger.v1.json`, "-w", world.workspace, "--json"));
  assert.ok(report.requests > 400, JSON.stringify(report));
  assert.deepEqual(report.secrets.map((secret) => secret.name), [SECRET]);
  world.env[SECRET_VARIABLE] = token;
}

test("Gitea's spec, as a file without a host, needs only --base-url and --auth", async (context) => {
  const world = new World(context);
  const { url, token } = await startGitea(world);
  writeFileSync(join(world.folder, "gitea.json"), await (await fetch(`${url}/swagger.v1.json`)).text());
  world.run("import", "gitea.json", "--base-url", url, "--auth", "AuthorizationHeaderToken", "-w", world.workspace);
  world.env[SECRET_VARIABLE] = token;

  assert.equal(JSON.parse(world.run("send", "gitea-api/user/user-get-current")).login, OWNER);
  assert.equal(JSON.parse(world.run("send", `${url}/api/v1/user`)).login, OWNER);
  const { send } = await connectAgent(context, world);
  assert.equal((await send({ url: `${url}/api/v1/user` })).body.login, OWNER);
  assert.match(world.run("spec", "check", "gitea-api"), /in step/);
  assert.deepEqual(world.filesWith([token]), []);
});

for (const mode of ["headless", "with the daemon"]) {
  test(`an agent makes issues in Gitea and closes the right one, ${mode}`, async (context) => {
    const world = new World(context);
    const gitea = await startGitea(world);
    if (mode === "with the daemon") await world.startDaemon();
    importSpec(world, gitea);
    const { client, send } = await connectAgent(context, world, "--policy", "permissive");
    const states = async () => {
      const issues = await gitea.api(`/repos/${OWNER}/notes/issues?state=all`);
      return Object.fromEntries(issues.map((issue) => [issue.title, issue.state]));
    };

    const repository = await send({ path: "gitea-api/repository/create-current-user-repo", body: '{"name": "notes"}' });
    assert.equal(repository.status, 201, JSON.stringify(repository));
    const create = (title) =>
      send({ path: `${ISSUES}/issue-create-issue`, variables: inRepository(), body: JSON.stringify({ title }) });
    await create("First");
    const second = await create("Second");
    assert.equal(second.body.number, 2);
    // Gitea gives null for an issue's assignee, which its spec does not allow.
    assert.match(second.warnings.join(), /departs from its spec/);

    const close = (given) =>
      send({ path: `${ISSUES}/issue-edit-issue`, variables: inRepository(given), body: '{"state": "closed"}' });
    assert.match((await close({ number: "2" })).error.message, /a value for `index`.*`number`/);
    assert.deepEqual(await states(), { First: "open", Second: "open" });
    assert.equal((await close({ index: "2" })).body.state, "closed");
    assert.deepEqual(await states(), { First: "open", Second: "closed" });

    const read = async (index) => {
      const step = `step("${ISSUES}/issue-get-issue").with({ owner: "${OWNER}", repo: "notes", index: ${index} })`;
      const source = `import { workflow, step } from "echolot"; export default workflow("Read").run([${step}])`;
      const result = await client.callTool({ name: "echolot_run", arguments: { source } });
      return JSON.parse(result.content[0].text).status;
    };
    assert.deepEqual([await read(1), await read(404)], ["completed", "failed"]);

    // With these values, a run of everything would find its issue to close and its repository to delete.
    await world.attempt(["run", "--var", `owner=${OWNER}`, "--var", "repo=notes"]);
    const history = JSON.parse(world.run("history", "list", "person", "-n", "1000", "--json"));
    assert.deepEqual([...new Set(history.map((exchange) => exchange.method))], ["GET"]);
    assert.deepEqual(await states(), { First: "open", Second: "closed" });
    assert.deepEqual(world.filesWith([gitea.token]), []);
  });
}

test("an agent comments on and closes seven issues with two answers, and is asked for all else", async (context) => {
  const world = new World(context);
  const gitea = await startGitea(world);
  await world.startDaemon();
  writeFileSync(join(world.env.ECHOLOT_HOME, "config.toml"), "[approvals]\nwait-seconds = 0\n");
  importSpec(world, gitea);
  const numbers = ["1", "2", "3", "4", "5", "6", "7"];
  const byPerson = await connectAgent(context, world, "--policy", "permissive");
  for (const repo of ["notes", "other", "scratch"]) {
    await byPerson.send({ path: "gitea-api/repository/create-current-user-repo", body: JSON.stringify({ name: repo }) });
    for (const title of repo === "notes" ? numbers : ["1"]) {
      await byPerson.send({ path: `${ISSUES}/issue-create-issue`, variables: inRepository({ repo }), body: JSON.stringify({ title }) });
    }
  }

  const { client, send } = await connectAgent(context, world);
  const covered = [];
  const sendAndAnswer = async (args, answer) => {
    let result = await send(args);
    if (!result.pending) return result;
    covered.push(JSON.parse(world.run("approvals", "list", "--json"))[0].session_covers[0].split("): ")[1]);
    world.decide("approvals", ...answer.split(" "), result.pending);
    while (result.pending) {
      result = JSON.parse((await client.callTool({ name: "await_approval", arguments: { id: result.pending } })).content[0].text);
    }
    return result;
  };
  const comment = (given) =>
    ({ path: `${ISSUES}/issue-create-comment`, variables: inRepository(given), body: JSON.stringify({ body: `Done: ${given.index}` }) });
  const close = (given) => ({ path: `${ISSUES}/issue-edit-issue`, variables: inRepository(given), body: '{"state": "closed"}' });
  for (const index of numbers) {
    assert.equal((await sendAndAnswer(comment({ index }), "allow --session")).status, 201);
    assert.equal((await sendAndAnswer(close({ index }), "allow --session")).status, 201);
  }
  assert.deepEqual(covered.splice(0), Array(2).fill("any `index` and body, for `owner=dev`, `repo=notes`"));
  const closed = await gitea.api(`/repos/${OWNER}/notes/issues?state=closed`);
  assert.deepEqual(closed.map((issue) => issue.comments), Array(7).fill(1));

  assert.equal((await sendAndAnswer(close({ repo: "other", index: "1" }), "deny")).error.code, "denied");
  const remove = (repo) => ({ path: "gitea-api/repository/repo-delete", variables: inRepository({ repo }) });
  assert.equal((await sendAndAnswer(remove("scratch"), "allow --session")).status, 204);
  assert.equal((await sendAndAnswer(remove("other"), "deny")).error.code, "denied");
  assert.deepEqual(covered.slice(1), ["only for `owner=dev`, `repo=scratch`", "only for `owner=dev`, `repo=other`"]);
  assert.deepEqual((await gitea.api("/user/repos")).map((repo) => repo.name).sort(), ["notes", "other"]);
});
