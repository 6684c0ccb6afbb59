import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { ECHOLOT } from "./world.js";

/**
 * Connects the SDK's client to `echolot mcp serve`.
 * @param {import("node:test").TestContext} test
 * @param {import("./world.js").World} world
 * @param {string[]} options
 * @returns {Promise<{client: Client, send: (args: object) => Promise<any>}>}
 */
export async function connectAgent(test, world, ...options) {
  const client = new Client({ name: "interop-client", version: "1.0.0" });
  const args = ["mcp", "serve", world.workspace, ...options];
  await client.connect(new StdioClientTransport({ command: ECHOLOT, args, env: world.env, cwd: world.project, stderr: "ignore" }));
  test.after(() => client.close());
  const send = async (args) =>
    JSON.parse((await client.callTool({ name: "send_request", arguments: args })).content[0].text);
  return { client, send };
}
