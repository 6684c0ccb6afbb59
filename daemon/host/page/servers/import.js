import { dialog } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { badge, field, problem, prose, select } from "../lib/parts.js";
import { call } from "../lib/rpc.js";
import { readWorkspace, state } from "../lib/state.js";
import { secretNotes } from "./editor.js";

/** @import {Added, Failure} from "../lib/types.js" */
/** @typedef {{path: string, error: Failure | null, servers: {name: string, added: Added | null, notes: string[]}[]}} ImportedFile */

/** @type {[string, string][]} */
const CLIENTS = [["", "All clients on this machine"], ["claude-code", "Claude Code"], ["claude-desktop", "Claude Desktop"], ["cursor", "Cursor"],
  ["vscode", "VS Code"], ["windsurf", "Windsurf"], ["codex", "Codex"]];

export async function importServers() {
  const [client, file] = [select(CLIENTS, ""), h("input", { placeholder: "/the/whole/path/to/mcp.json", spellcheck: "false" })];
  const run = () => call("mcp.import", { workspace: state.path, source: file.value.trim() || client.value || null });
  const about = h("p", "muted", "Nothing is run, and no client's file is changed. A local server waits for your review.");
  const imported = await dialog("Import MCP servers", [field("From", client), field("Or from a file", file), about], [{ label: "Cancel" }, { label: "Import", tone: "primary", run }]);
  if (!imported) return;
  await readWorkspace();
  dialog("Imported", imported.files.map(report), [{ label: "Close", tone: "primary" }]);
}

/** @param {ImportedFile} file */
function report({ path, error, servers }) {
  return h("div", "stack",
    h("h3", "mono", path),
    error ? problem(error) : servers.length === 0 && h("p", "muted", "It lists no servers."),
    servers.map(({ name, added, notes }) =>
      h("div", {},
        h("p", {}, added ? badge("added", "good") : badge("left out", "caution"), " ", h("strong", {}, name)),
        h("div", "muted", notes.map((note) => h("p", {}, prose(note))), added && secretNotes(added)))));
}
