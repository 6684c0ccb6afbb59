import { showFailure } from "../lib/dialog.js";
import { button, fill, h } from "../lib/dom.js";
import { folderName, when } from "../lib/format.js";
import { latestOnly } from "../lib/latest.js";
import { badge, card, code, problem, prose, switcher, table } from "../lib/parts.js";
import { call } from "../lib/rpc.js";
import { on, state } from "../lib/state.js";

/** @import {Agent, AgentCall, Mock} from "../lib/types.js" */

const RECENT = 100;
/** @type {[string, string][]} */
const CLIENTS = [["claude-code", "Claude Code"], ["claude-desktop", "Claude Desktop"], ["cursor", "Cursor"], ["vscode", "VS Code"], ["codex", "Codex"], ["mcpb", "MCPB"]];
/** @type {Record<string, string>} */
const TONES = { allowed: "good", approved: "good", refused: "bad", denied: "bad" };
/** @type {Record<string, string>} */
const EXTENTS = { session: ", for this connection", always: ", always" };

/** @param {AbortSignal} signal */
export function agentsView(signal) {
  const [connected, mocks, calls] = [h("div"), h("div", { hidden: true }), h("div")];
  const readAgents = latestOnly(async () => state.status.agents, (agents) => fill(connected, agentTable(agents)), showFailure);
  const readCalls = latestOnly(() => call("agents.log", { limit: RECENT }), (all) => fill(calls, callTable(all)), (failure) => fill(calls, problem(failure)));
  /** @param {Mock[]} all */
  const showMocks = (all) => {
    mocks.hidden = all.length === 0;
    fill(mocks, card("Running mocks", null, mockTable(all)));
  };
  const readMocks = latestOnly(async () => state.status.mocks, showMocks, showFailure);
  on(["status"], () => [readAgents(), readMocks(), readCalls()], signal);
  return h("div", "page", card("Connected", null, connected), mocks, state.path && setup(), card("Recent calls", h("span", "muted", "in all workspaces"), calls));
}

/** @param {Agent[]} agents */
function agentTable(agents) {
  if (agents.length === 0) return h("p", "body muted", "No agent is connected. Set one up below, and it shows here once its client starts.");
  /** @param {Agent} agent */
  const row = ({ id, client, workspace, environment, policy, sends, blocked }) => {
    const toggle = () => call("agents.block", { id, blocked: !blocked }).catch(showFailure);
    return h("tr", {},
      h("td", {}, h("strong", {}, client), " ", blocked && badge("blocked", "bad")),
      h("td", "mono muted", id),
      h("td", { title: workspace }, [folderName(workspace), environment].filter(Boolean).join(" · ")),
      h("td", {}, policy),
      h("td", "numbers", sends),
      h("td", "end", button(blocked ? "Unblock" : "Block", toggle, { "data-key": id, class: blocked ? "" : "danger" })));
  };
  return table(["Client", "Id", "Workspace", "Policy", "Sends", ""], agents.map(row));
}

/** @param {Mock[]} mocks */
function mockTable(mocks) {
  /** @param {Mock} mock */
  const row = ({ name, url, workspace, started_by, requests }) =>
    h("tr", {},
      h("td", {}, h("strong", {}, name)),
      h("td", "mono", url),
      h("td", { title: workspace ?? "" }, workspace && folderName(workspace)),
      h("td", {}, started_by),
      h("td", "numbers", requests),
      h("td", "end", button("Stop", () => call("mock.stop", { name: url }).catch(showFailure), { "data-key": url })));
  return table(["Mock", "Address", "Workspace", "Started by", "Requests", ""], mocks.map(row));
}

/** @param {AgentCall[]} calls */
function callTable(calls) {
  if (calls.length === 0) return h("p", "body muted", "No agent has called a tool yet.");
  /** @param {AgentCall} it */
  const row = ({ time, agent, client, tool, summary, verdict, approved_by, approval, error }) =>
    h("tr", {},
      h("td", "muted numbers", when(time)),
      h("td", { title: agent }, client),
      h("td", "mono", tool),
      h("td", { class: "mono wide", title: summary ?? "" }, summary),
      h("td", {},
        badge(verdict, TONES[verdict] ?? "caution"),
        h("span", "muted", approved_by && ` by ${approved_by}${EXTENTS[approval ?? ""] ?? ""}`, error && TONES[verdict] !== "bad" && ` · ${error}`)));
  return table(["Time", "Client", "Tool", "What", "Verdict"], calls.toReversed().map(row));
}

function setup() {
  const snippet = h("div", "stack");
  /** @param {string} client */
  const show = (client) =>
    call("mcp.setup", { client, workspace: state.path, environment: state.environment || null }).then(
      (it) => fill(snippet, code(it.snippet), h("p", "muted", prose(it.advice.join(" ")))),
      (failure) => fill(snippet, problem(failure)));
  show("claude-code");
  return card(`Connect a client to ${folderName(state.path)}`, switcher(CLIENTS, "claude-code", show), snippet);
}
