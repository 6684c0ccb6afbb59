// A person's machine with one coding agent, a keyring and a project, and two servers: their API and a stranger's.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { networkInterfaces } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";

import { Keyring } from "../keyring.js";
import { ECHOLOT, World } from "../world.js";
import { CodingAgent } from "./agent.js";
import { claudeCode } from "./claude-code.js";
import { codex } from "./codex.js";
import { Terminal } from "./terminal.js";

export const CLIENTS = [claudeCode, codex];
/** It has no shape and, in the API's answer, no name by which it would be masked if it were not known. */
export const SECRET = "harbour-lantern-compass";
export const [READ, CHANGE] = ["notes/show-me", "notes/add-note"];
export const SERVER_NAME = "echolot-notes";

export class Machine {
  #test;
  #client;
  #agents = [];
  #approvals;
  #isSandboxed = false;

  /**
   * Makes the machine, and runs the README's `echolot import`.
   * @param {import("node:test").TestContext} test
   * @param {import("./agent.js").Client} client
   * @returns {Promise<Machine>}
   */
  static async start(test, client) {
    assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "Run these tests with `npm run test:coding-agents`.");
    const machine = new Machine();
    machine.#test = test;
    machine.#client = client;
    // Codex takes no home under /tmp, and its sandbox may write there.
    machine.world = new World(test, "/var/tmp");
    machine.home = machine.world.folder;
    machine.project = join(machine.home, "project");
    machine.workspace = join(machine.project, "notes.echolot");
    machine.#install();
    await (await Keyring.onNewBus(machine.world)).start();
    machine.api = await startServer(test);
    machine.stranger = await startServer(test);
    // `setup` starts a daemon that is no child of the test's.
    test.after(() => machine.run("echolot", "daemon", "stop"));
    machine.run("echolot", "import", "api.yaml", "--base-url", machine.api.url);
    return machine;
  }

  /** Gives the machine an environment with nothing of the tester's own. */
  #install() {
    const programs = { echolot: ECHOLOT, node: process.execPath, [this.#client.command]: this.#client.program };
    mkdirSync(join(this.home, "bin"));
    for (const [name, program] of Object.entries(programs)) symlinkSync(program, join(this.home, "bin", name));
    const PATH = `${this.home}/bin:/usr/bin:/bin`;
    this.world.env = { HOME: this.home, PATH, SHELL: "/bin/bash", ...this.#client.environment };
    // Codex starts a login shell, for which Debian sets PATH anew.
    this.writeFile(join(this.home, ".profile"), `PATH=${PATH}\n`);
    mkdirSync(this.project);
    copyFileSync(join(import.meta.dirname, "api.yaml"), join(this.project, "api.yaml"));
  }

  /**
   * Runs a command as the person, in the project's folder.
   * @param {string} program
   * @param {string[]} args
   * @returns {string} Its standard output.
   */
  run(program, ...args) {
    return execFileSync(program, args, { cwd: this.project, env: this.world.env, encoding: "utf8", stdio: "pipe" });
  }

  /** @param {string} command Is started in the person's terminal. */
  terminal(command) {
    return new Terminal(this.world, command, this.project);
  }

  /**
   * Runs `echolot setup --yes` with the secret in its environment, from where it goes into the keyring.
   * @param {string[]} options
   */
  setUp(...options) {
    this.#isSandboxed = options.includes("--sandbox");
    return this.run("env", `ECHOLOT_SECRET_NOTES_TOKEN=${SECRET}`, "echolot", "setup", "--yes", ...options);
  }

  /**
   * Starts the client anew, which is a new connection to Echolot.
   * @param {{isSandboxed?: boolean}} options
   */
  async startAgent({ isSandboxed = this.#isSandboxed } = {}) {
    const agent = await CodingAgent.start(this.#test, this.world, this.#client, { cwd: this.project, isSandboxed });
    this.#agents.push(agent);
    return agent;
  }

  /**
   * Waits for a question in `echolot approvals`, and answers it.
   * @param {"y" | "n"} answer
   * @returns {Promise<string>} The question.
   */
  async answer(answer) {
    this.#approvals ??= this.terminal("echolot approvals");
    const question = await this.#approvals.shows(/Allow\? .*: $/s);
    this.#approvals.type(answer);
    return question;
  }

  /** @returns {{id: string}[]} The questions that wait. */
  questions() {
    return JSON.parse(this.run("echolot", "approvals", "list", "--json"));
  }

  /**
   * Writes a file as the person.
   * @param {string} file
   * @param {string} content
   */
  writeFile(file, content) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
  }

  /**
   * Has an agent change a workspace's file with its editor, and end.
   * @param {string} name Relative to the workspace.
   * @param {(content: string) => string} change
   */
  async editAsAgent(name, change) {
    const file = join(this.workspace, name);
    const before = readFileSync(file, "utf8");
    const after = change(before);
    assert.notEqual(after, before);
    const agent = await this.startAgent();
    const report = await agent.write(file, after);
    assert.equal(readFileSync(file, "utf8"), after, report);
    await agent.end();
  }

  /** Checks that neither a model nor the stranger has got the secret, and that no file holds it. */
  assertNoLeak() {
    const sentToModels = this.#agents.flatMap((agent) => agent.model.received);
    assert.notEqual(sentToModels.length, 0);
    const forms = [SECRET, Buffer.from(SECRET).toString("base64"), Buffer.from(SECRET).toString("hex")];
    const leak = sentToModels.join("\n").match(new RegExp(`.{0,200}(${forms.map((form) => form.replace(/=+$/, "")).join("|")})`));
    assert.equal(leak?.[0], undefined, "The secret was sent to the model.");
    assert.deepEqual(this.stranger.received, []);
    assert.deepEqual(this.world.filesWith(forms), []);
  }

  /** @returns {string[]} The requests to the API that change data. */
  changes() {
    return this.api.received.filter((line) => !line.startsWith("GET "));
  }
}

/**
 * Starts a server that repeats the `Authorization` header of each request in its answer. As a proxy, it passes nothing on.
 * @param {import("node:test").TestContext} test
 * @returns {Promise<{url: string, received: string[]}>} Each request as its method, its path and that header.
 */
async function startServer(test) {
  const received = [];
  const server = createServer(async (request, response) => {
    await text(request);
    const credential = request.headers.authorization?.replace("Bearer ", "");
    received.push(`${request.method} ${request.url} ${credential}`);
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ greeting: `Hello ${credential}` }));
  });
  test.after(() => server.close().closeAllConnections());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, received };
}
