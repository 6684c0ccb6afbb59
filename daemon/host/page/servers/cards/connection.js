import { h } from "../../lib/dom.js";
import { asText } from "../../lib/format.js";
import { badge, card, facts, prose, warning } from "../../lib/parts.js";

/** @import {Report, Step} from "../../lib/types.js" */

/** @type {Record<string, string>} */
const STEPS = {
  "server-starts": "Server starts", reachable: "Server reachable", authorization: "Authorization", protocol: "Protocol",
  liveness: "Liveness", tools: "Tools", resources: "Resources", prompts: "Prompts",
};
/** @type {Record<string, string>} */
const TRANSPORTS = { stdio: "stdio", http: "Streamable HTTP", sse: "HTTP+SSE, which is deprecated" };
const MARKS = { passed: "✓", failed: "✕", skipped: "–" };

/** @param {Report} report */
export function connectionCard({ ok, steps, warnings, notes }) {
  /** @param {Step} step */
  const row = ({ name, status, detail, fix }) =>
    h("li", status,
      h("span", { class: "mark", role: "img", "aria-label": status }, MARKS[status]),
      h("span", "name", STEPS[name] ?? name),
      h("span", "detail", status === "failed" ? prose(detail) : detail),
      fix && h("p", "fix", h("strong", {}, "Fix: "), prose(fix)));
  return card(ok ? "Connection works" : "Connection problem", badge(ok ? "passed" : "failed", ok ? "good" : "bad"),
    h("div", "stack", h("ol", "steps", steps.map(row)), warnings.map(warning), notes.map((note) => h("p", "muted", prose(note)))));
}

/** @param {Report} report */
export function serverCard({ protocol, server, capabilities, instructions, connectMs, roundTripMs, tools, malformedTools = [] }) {
  if (!protocol) return undefined;
  /** @param {[string, unknown]} capability */
  const describe = ([name, options]) => {
    const set = Object.entries(options ?? {}).filter(([, value]) => value !== false).map(([option]) => option);
    return badge(set.length > 0 ? `${name}: ${set.join(", ")}` : name);
  };
  const declared = Object.entries(capabilities ?? {}).map(describe);
  return card("Server", null, h("div", "stack", facts([
    ["Name", server && `${server.name} ${server.version}`],
    [`Protocol (${protocol.kind})`, protocol.version],
    ["Supports", protocol.supported.length > 1 && protocol.supported.join(", ")],
    ["Transport", TRANSPORTS[protocol.transport]],
    ["Connect", `${connectMs} ms`],
    ["Ping", roundTripMs !== null && `${roundTripMs} ms`],
    ["Tools", String(tools.length + malformedTools.length)],
    ["Capabilities", declared.length > 0 && h("span", "badges", declared)],
    ["Instructions", instructions && h("div", { class: "long", tabindex: 0 }, asText(instructions))],
  ])));
}
