// The view of agents: who is connected, the mocks that run, how to connect a client, and the latest calls.

import { showFailure } from "../lib/dialog.js";
import { button, fill, h } from "../lib/dom.js";
import { folderName, formatTime, workspaceLabel } from "../lib/format.js";
import { badge, card, codeBlock, errorNotice, prose, switcher, table } from "../lib/parts.js";
import { createRefresher } from "../lib/refresh.js";
import { call } from "../lib/rpc.js";
import { state, subscribe } from "../lib/state.js";

/** @import {AgentCall, AgentStatus, Answer, Failure, McpClient, Ruling, RunningMock} from "../lib/wire.js" */

const RECENT_CALLS = 100;
/** @type {[McpClient, string][]} */
const CLIENTS = [
  ["claude-code", "Claude Code"],
  ["claude-desktop", "Claude Desktop"],
  ["cursor", "Cursor"],
  ["vscode", "VS Code"],
  ["codex", "Codex"],
  ["gemini", "Gemini CLI"],
  ["mcpb", "MCPB"],
];
/** @type {Partial<Record<Ruling, string>>} */
const RULING_TONES = { allowed: "good", approved: "good", refused: "bad", denied: "bad" };
/**
 * How far an approval reached, for those that went beyond one call.
 * @type {Partial<Record<Answer, string>>}
 */
const APPROVAL_EXTENTS = { session: ", for this connection", always: ", always" };

/** @param {AbortSignal} signal */
export function agentsView(signal) {
  const agentList = h("div");
  const mockList = h("div", { hidden: true });
  const callList = h("div");

  const refreshAgents = createRefresher(
    async () => state.status.agents,
    (agents) => fill(agentList, agentTable(agents)),
    showFailure);
  const refreshMocks = createRefresher(async () => state.status.mocks, showMocks, showFailure);
  const refreshCalls = createRefresher(
    () => call("agents.log", { limit: RECENT_CALLS }),
    (calls) => fill(callList, callTable(calls)),
    (failure) => fill(callList, errorNotice(failure)));

  subscribe(["status"], () => {
    refreshAgents();
    refreshMocks();
    refreshCalls();
  }, signal);
  return h("div", "page",
    card("Connected", null, agentList),
    mockList,
    state.path && setupCard(),
    card("Recent calls", h("span", "muted", "in all workspaces"), callList));

  /** @param {RunningMock[]} mocks */
  function showMocks(mocks) {
    mockList.hidden = mocks.length === 0;
    const headings = ["Mock", "Address", "Workspace", "Started by", "Requests", ""];
    fill(mockList, card("Running mocks", null, table(headings, mocks.map(mockRow))));
  }
}

/** @param {AgentStatus[]} agents */
function agentTable(agents) {
  if (agents.length === 0) {
    return h("p", "body muted", "No agent is connected. Set one up below, and it shows here once its client starts.");
  }
  return table(["Client", "Id", "Workspace", "Policy", "Sends", ""], agents.map(agentRow));
}

/** @param {AgentStatus} agent */
function agentRow({ id, client, workspace, environment, policy, sends, blocked }) {
  const toggle = () => call("agents.block", { id, blocked: !blocked }).catch(showFailure);
  return h("tr", {},
    h("td", {}, h("strong", {}, client), " ", blocked && badge("blocked", "bad")),
    h("td", "mono muted", id),
    h("td", { title: workspace }, workspaceLabel(workspace, environment)),
    h("td", {}, policy),
    h("td", "numbers", sends),
    h("td", "end", button(blocked ? "Unblock" : "Block", toggle, { "data-key": id, class: blocked ? "" : "danger" })));
}

/** @param {RunningMock} mock */
function mockRow({ name, url, workspace, started_by, requests }) {
  const stop = () => call("mock.stop", { name: url }).catch(showFailure);
  return h("tr", {},
    h("td", {}, h("strong", {}, name)),
    h("td", "mono", url),
    h("td", { title: workspace ?? "" }, workspace && folderName(workspace)),
    h("td", {}, started_by),
    h("td", "numbers", requests),
    h("td", "end", button("Stop", stop, { "data-key": url })));
}

/** @param {AgentCall[]} calls The oldest comes first. */
function callTable(calls) {
  if (calls.length === 0) return h("p", "body muted", "No agent has called a tool yet.");
  return table(["Time", "Client", "Tool", "What", "Verdict"], calls.toReversed().map(callRow));
}

/** @param {AgentCall} agentCall */
function callRow({ time, agent, client, tool, summary, verdict, approved_by, approval, error }) {
  const tone = RULING_TONES[verdict] ?? "caution";
  const extent = (approval && APPROVAL_EXTENTS[approval]) ?? "";
  const approver = approved_by && ` by ${approved_by}${extent}`;
  // The error of a call that was refused or denied only repeats its verdict.
  const errorCode = error && tone !== "bad" && ` · ${error}`;
  return h("tr", {},
    h("td", "muted numbers", formatTime(time)),
    h("td", { title: agent }, client),
    h("td", "mono", tool),
    h("td", { class: "mono wide", title: summary ?? "" }, summary),
    h("td", {}, badge(verdict, tone), h("span", "muted", approver, errorCode)));
}

/** The card with the entry that connects a client to the selected workspace. */
function setupCard() {
  const content = h("div", "stack");
  showSnippet("claude-code");
  return card(`Connect a client to ${folderName(state.path)}`, switcher(CLIENTS, "claude-code", showSnippet), content);

  /** @param {string} client */
  async function showSnippet(client) {
    try {
      const { snippet, advice } = await call("mcp.setup", {
        client: /** @type {McpClient} */ (client),
        workspace: state.path,
        environment: state.environment || null,
        headless: false,
        trust_workspace_policy: false,
      });
      fill(content, codeBlock(snippet), h("p", "muted", prose(advice.join(" "))));
    } catch (error) {
      fill(content, errorNotice(/** @type {Failure} */ (error)));
    }
  }
}
