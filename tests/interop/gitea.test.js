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
