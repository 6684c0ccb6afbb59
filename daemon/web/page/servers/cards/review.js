// The card on which a person reviews a server before it may run.

import { showFailure } from "../../lib/dialog.js";
import { button, h } from "../../lib/dom.js";
import { card, facts } from "../../lib/parts.js";
import { call } from "../../lib/rpc.js";
import { readWorkspace, state } from "../../lib/state.js";

/** @import {Child} from "../../lib/dom.js" */
/** @import {Launch, Review, SavedServer} from "../../lib/wire.js" */

/**
 * The card shows the server's settings whole, with nothing cut or scrolled away: what is not seen is not reviewed.
 * @param {SavedServer} server
 * @param {Review} review
 */
export function reviewCard(server, { digest, variables }) {
  const risk = server.transport === "stdio"
    ? "This server starts a command on your machine, with your rights."
    : "This server reads variables of your environment.";

  async function trust() {
    await call("mcp.trust", { workspace: state.path, server: server.slug, digest }).catch(showFailure);
    await readWorkspace();
  }

  return card("Review before running", null, h("div", "stack",
    h("p", {}, risk, " Nobody has reviewed it as it is now, so it has not been started."),
    facts([...launchFacts(server), ["Variables", wholeLines(variables)], ["File", h("code", {}, server.file)]]),
    h("div", "row", button("Trust and run", trust, { class: "primary" }))));
}

/**
 * A local server's command, quoted as a shell would need it, so that the words can be told apart.
 * @param {Extract<Launch, {transport: "stdio"}>} launch
 */
export function commandLine(launch) {
  return [launch.command, ...launch.arguments].map(shellWord).join(" ");
}

/** @param {string} word */
function shellWord(word) {
  const isPlain = /^[\w@%+=:,./{}-]+$/.test(word);
  return isPlain ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * @param {Launch} launch
 * @returns {[name: string, value: Child][]}
 */
function launchFacts(launch) {
  if (launch.transport === "stdio") {
    return [
      ["Command", wholeLines([commandLine(launch)])],
      ["Folder", launch.directory ?? "The workspace"],
      ["Environment", wholeLines(launch.environment.map(({ name, value }) => `${name}=${value}`))],
    ];
  }
  return [
    ["URL", wholeLines([launch.url])],
    ["Headers", wholeLines(launch.headers.map(({ name, value }) => `${name}: ${value}`))],
  ];
}

/** @param {string[]} lines */
function wholeLines(lines) {
  return lines.length > 0 && h("pre", "whole", lines.join("\n"));
}
