// Adding, changing and deleting a server.

import { dialog } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { field, prose, select } from "../lib/parts.js";
import { call } from "../lib/rpc.js";
import { readWorkspace, state } from "../lib/state.js";

/** @import {Added, Launch, Pair, Server} from "../lib/types.js" */

/**
 * Resolves with the server's slug, unless it is cancelled.
 * @param {Server} [server] Without it, a new one is added.
 * @returns {Promise<string | undefined>}
 */
export async function editServer(server) {
  const http = server?.transport === "http" ? server : undefined;
  const stdio = server?.transport === "stdio" ? server : undefined;
  /** @type {(value: string | null | undefined, placeholder: string, required?: boolean) => HTMLInputElement} */
  const input = (value, placeholder, required) => h("input", { value: value ?? "", placeholder, required, spellcheck: "false" });
  const name = input(server?.name, "Shop", true);
  const url = input(http?.url, "https://example.com/mcp", true);
  const command = input(stdio?.command, "npx", true);
  const directory = input(stdio?.directory, "The workspace");
  const words = lines(stdio?.arguments ?? [], "-y\n@modelcontextprotocol/server-everything");
  const headers = pairs(http?.headers ?? [], ":", "Authorization: Bearer {{token}}");
  const variables = pairs(stdio?.environment ?? [], "=", "API_KEY={{key}}");

  const settings = h("div", "stack");
  const show = () =>
    fill(settings, transport.value === "http"
      ? [field("URL", url), field("Headers", headers.element, "One on each line. A credential that you type here is moved into a secret.")]
      : [field("Command", command), field("Arguments", words.element, "One on each line, without quotes."), field("Working directory", directory),
        field("Environment", variables.element, "One on each line. A credential that you type here is moved into a secret.")]);
  const transport = select([["http", "HTTP (Streamable HTTP or SSE)"], ["stdio", "Local command (stdio)"]], server?.transport ?? "http", { onchange: show });
  show();

  const run = () => {
    /** @type {Launch} */
    const launch = transport.value === "http"
      ? { transport: "http", url: url.value.trim(), headers: headers.read() }
      : { transport: "stdio", command: command.value.trim(), arguments: words.read(), directory: directory.value.trim() || null, environment: variables.read() };
    if (launch.transport === "http" && !/^(https?:\/\/|\{\{)/i.test(launch.url)) {
      throw { message: "The URL has no scheme.", hint: "Start it with https://, http:// or a variable." };
    }
    const order = { workspace: state.path, name: name.value.trim(), launch, agent_tools: server?.agentTools ?? false };
    return server ? call("mcp.edit", { ...order, server: server.slug, seen: server }) : call("mcp.add", order);
  };
  /** @type {Added | undefined} */
  const saved = await dialog(server ? `Edit ${server.name}` : "Add an MCP server", [field("Name", name), field("Transport", transport), settings],
    [{ label: "Cancel" }, { label: server ? "Save" : "Add", tone: "primary", run }]);
  if (!saved) return undefined;
  await readWorkspace();
  if (saved.secrets.length > 0) dialog("Credentials stay out of the workspace", secretNotes(saved), [{ label: "Close", tone: "primary" }]);
  return saved.slug;
}

/** @param {Added} added */
export function secretNotes({ secrets }) {
  return secrets.map(({ name, replaces, setWith, stored, notStored }) => {
    const start = notStored ? `${notStored} Set` : `Give it its value with \`echolot secret set ${name}\`, or set`;
    const value = stored ? "Its value is in the keyring." : `${start} \`${setWith}\` and run \`echolot ui\` again.`;
    return h("p", {}, prose(`The secret \`${name}\` stands for ${replaces}. ${value}`));
  });
}

/**
 * What was not touched is kept as it was, also an empty argument or one of several lines.
 * @param {string[]} before
 * @param {string} placeholder
 */
function lines(before, placeholder) {
  const element = h("textarea", { rows: 3, placeholder, spellcheck: "false" });
  element.value = before.join("\n");
  const shown = element.value;
  return { element, read: () => (element.value === shown ? before : element.value.split("\n").map((line) => line.trim()).filter(Boolean)) };
}

/**
 * @param {Pair[]} before
 * @param {string} between
 * @param {string} placeholder
 */
function pairs(before, between, placeholder) {
  const { element, read } = lines(before.map(({ name, value }) => `${name}${between === ":" ? ": " : between}${value}`), placeholder);
  /** @type {(line: string, index: number) => Pair} */
  const pair = (line, index) => {
    const at = line.indexOf(between);
    if (at < 1) throw { message: `Line ${index + 1} has no \`${between}\` after a name.`, hint: `Write it as in \`${placeholder}\`.` };
    return { name: line.slice(0, at).trim(), value: line.slice(at + 1).trim() };
  };
  return { element, read: () => read().map(pair) };
}

/** @param {Server} server */
export async function deleteServer(server) {
  const text = `\`${server.file}\` goes to the trash folder in the state directory.`;
  const run = () => call("mcp.remove", { workspace: state.path, server: server.slug });
  const removed = await dialog(`Delete ${server.name}?`, h("p", {}, prose(text)), [{ label: "Cancel" }, { label: "Delete", tone: "danger", run }]);
  if (removed) await readWorkspace();
  if (removed?.usedBy.length > 0) {
    dialog("Requests still name this server", h("pre", "whole", removed.usedBy.join("\n")), [{ label: "Close", tone: "primary" }]);
  }
}
