import { showFailure } from "../../lib/dialog.js";
import { button, h } from "../../lib/dom.js";
import { card, facts } from "../../lib/parts.js";
import { call } from "../../lib/rpc.js";
import { readWorkspace, state } from "../../lib/state.js";

/** @import {Pair, Review, Server, StdioLaunch} from "../../lib/types.js" */

/**
 * Quoted as a shell would need it, so that the words can be told apart.
 * @param {StdioLaunch} launch
 */
export function commandLine(launch) {
  return [launch.command, ...launch.arguments].map((word) => (/^[\w@%+=:,./{}-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}

/**
 * Nothing in it is cut or scrolled away: what is not seen is not reviewed.
 * @param {Server} server
 * @param {Review} review
 */
export function reviewCard(server, { digest, variables }) {
  /** @param {string[]} all */
  const lines = (all) => all.length > 0 && h("pre", "whole", all.join("\n"));
  /** @type {(pairs: Pair[], between: string) => string[]} */
  const joined = (pairs, between) => pairs.map(({ name, value }) => name + between + value);
  const trust = () => call("mcp.trust", { workspace: state.path, server: server.slug, digest }).catch(showFailure).then(readWorkspace);
  const isLocal = server.transport === "stdio";
  return card("Review before running", null, h("div", "stack",
    h("p", {}, isLocal ? "This server starts a command on your machine, with your rights." : "This server reads variables of your environment.",
      " Nobody has reviewed it as it is now, so it has not been started."),
    facts([
      ["Command", isLocal && lines([commandLine(server)])],
      ["Folder", isLocal && (server.directory ?? "The workspace")],
      ["Environment", isLocal && lines(joined(server.environment, "="))],
      ["URL", !isLocal && lines([server.url])],
      ["Headers", !isLocal && lines(joined(server.headers, ": "))],
      ["Variables", lines(variables)],
      ["File", h("code", {}, server.file)],
    ]),
    h("div", "row", button("Trust and run", trust, { class: "primary" }))));
}
