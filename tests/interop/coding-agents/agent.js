// One run of a real coding agent, whose every step a test decides in the model's place.

import assert from "node:assert/strict";
import { once } from "node:events";
import { text } from "node:stream/consumers";

import { StandInModel } from "./model.js";

/**
 * What differs between the clients.
 * @typedef {object} Client
 * @property {string} name
 * @property {string} command The name that it has on `PATH`.
 * @property {string} program The pinned program.
 * @property {RegExp} shellMark A line that `env` prints only in its shell.
 * @property {string} settingsFile Relative to the home folder.
 * @property {string} plainSandbox Settings that turn its sandbox on, and say nothing of Echolot.
 * @property {Record<string, string>} environment A made-up key, and what keeps it from calling its vendor.
 * @property {(modelUrl: string, isSandboxed: boolean) => {args: string[], env: Record<string, string>}} launch
 * @property {import("./model.js").ModelApi} api
 * @property {(model: StandInModel, command: string) => Promise<string>} shell
 * @property {(model: StandInModel, file: string) => Promise<string>} read
 * @property {(model: StandInModel, file: string, content: string) => Promise<string>} write
 * @property {(model: StandInModel, server: string, tool: string, input: object) => Promise<string>} tool
 */

export class CodingAgent {
  #client;
  #ending;

  /**
   * Starts the client, and waits until it turns to the model.
   * @param {import("node:test").TestContext} test
   * @param {import("../world.js").World} world
   * @param {Client} client
   * @param {{cwd: string, isSandboxed: boolean}} options
   * @returns {Promise<CodingAgent>}
   */
  static async start(test, world, client, { cwd, isSandboxed }) {
    const agent = new CodingAgent();
    agent.#client = client;
    agent.model = await StandInModel.start(test, client.api);
    const { args, env } = client.launch(agent.model.url, isSandboxed);
    const child = world.spawn(client.command, args, env, cwd);
    child.stdin.end();
    agent.#ending = Promise.all([once(child, "exit"), text(child.stdout), text(child.stderr)]);
    await agent.#whileRunning(agent.model.awaitTurn());
    return agent;
  }

  /**
   * Runs a command with the client's shell tool, and fails unless it ran to its end.
   * @param {string} command
   * @returns {Promise<{code: number, output: string}>}
   */
  async shell(command) {
    const result = await this.#whileRunning(this.#client.shell(this.model, `${command} 2>&1; echo "[ended with $?]"`));
    const ended = result.match(/^(.*)\[ended with (\d+)\]/s);
    assert.ok(ended, `${this.#client.name} did not run \`${command}\`: ${result}`);
    return { code: Number(ended[2]), output: ended[1] };
  }

  /**
   * Reads a file as the client's model would, and returns what the client says.
   * @param {string} file
   */
  read(file) {
    return this.#whileRunning(this.#client.read(this.model, file));
  }

  /**
   * Writes a file with the client's editor, and returns what the client says.
   * @param {string} file
   * @param {string} content
   */
  write(file, content) {
    return this.#whileRunning(this.#client.write(this.model, file, content));
  }

  /**
   * Calls a tool of an MCP server, and returns what the client says.
   * @param {string} server
   * @param {string} tool
   * @param {object} input
   */
  tool(server, tool, input) {
    return this.#whileRunning(this.#client.tool(this.model, server, tool, input));
  }

  async end() {
    this.model.endConversation();
    const [[code], ...output] = await this.#ending;
    assert.equal(code, 0, output.join("\n"));
  }

  /** Waits for a step, and fails with the client's output if that ends first. */
  #whileRunning(step) {
    const endedEarly = this.#ending.then(([, ...output]) => {
      throw new Error(`${this.#client.name} ended early:\n${output.join("\n")}`);
    });
    return Promise.race([step, endedEarly]);
  }
}
