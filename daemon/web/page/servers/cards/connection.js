// The two cards at the top of a check: its steps, and what the server says about itself.

import { h } from "../../lib/dom.js";
import { asText } from "../../lib/format.js";
import { badge, card, facts, prose, warningNotice } from "../../lib/parts.js";

/** @import {Report, Step, StepName, StepStatus, Transport} from "../../lib/wire.js" */

/** @type {Record<StepName, string>} */
const STEP_LABELS = {
  "server-starts": "Server starts",
  reachable: "Server reachable",
  authorization: "Authorization",
  protocol: "Protocol",
  liveness: "Liveness",
  tools: "Tools",
  resources: "Resources",
  prompts: "Prompts",
};
/** @type {Record<StepStatus, string>} */
const STEP_MARKS = { passed: "✓", failed: "✕", skipped: "–" };
/** @type {Record<Transport, string>} */
const TRANSPORT_LABELS = { stdio: "stdio", http: "Streamable HTTP", sse: "HTTP+SSE, which is deprecated" };

/** @param {Report} report */
export function connectionCard({ ok, steps, warnings, notes }) {
  const content = h("div", "stack",
    h("ol", "steps", steps.map(stepRow)),
    warnings.map(warningNotice),
    notes.map((note) => h("p", "muted", prose(note))));
  if (ok) return card("Connection works", badge("passed", "good"), content);
  return card("Connection problem", badge("failed", "bad"), content);
}

/** @param {Step} step */
function stepRow({ name, status, detail, fix }) {
  return h("li", status,
    h("span", { class: "mark", role: "img", "aria-label": status }, STEP_MARKS[status]),
    h("span", "name", STEP_LABELS[name] ?? name),
    h("span", "detail", status === "failed" ? prose(detail) : detail),
    fix && h("p", "fix", h("strong", {}, "Fix: "), prose(fix)));
}

/**
 * The card with the server's name, protocol and capabilities. There is none if the handshake failed.
 * @param {Report} report
 */
export function serverCard(report) {
  const { protocol, server, capabilities, instructions, connectMs, roundTripMs } = report;
  if (!protocol) return undefined;
  const capabilityBadges = Object.entries(capabilities ?? {}).map(([name, options]) => capabilityBadge(name, options));
  return card("Server", null, h("div", "stack", facts([
    ["Name", server && `${server.name} ${server.version}`],
    [`Protocol (${protocol.kind})`, protocol.version],
    ["Supports", protocol.supported.length > 1 && protocol.supported.join(", ")],
    ["Transport", TRANSPORT_LABELS[protocol.transport]],
    ["Connect", `${connectMs} ms`],
    ["Ping", roundTripMs !== null && `${roundTripMs} ms`],
    ["Tools", String(toolCount(report))],
    ["Capabilities", capabilityBadges.length > 0 && h("span", "badges", capabilityBadges)],
    ["Instructions", instructions && h("div", { class: "long", tabindex: 0 }, asText(instructions))],
  ])));
}

/**
 * How many tools the server lists, the malformed ones included.
 * @param {Report} report
 */
export function toolCount({ tools, malformedTools = [] }) {
  return tools.length + malformedTools.length;
}

/**
 * @param {string} name
 * @param {unknown} options
 */
function capabilityBadge(name, options) {
  const enabled = [];
  for (const [option, value] of Object.entries(options ?? {})) {
    if (value !== false) enabled.push(option);
  }
  return badge(enabled.length > 0 ? `${name}: ${enabled.join(", ")}` : name);
}
