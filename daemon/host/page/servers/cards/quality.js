import { dialog, showFailure } from "../../lib/dialog.js";
import { button, h } from "../../lib/dom.js";
import { badge, card, code, prose, someOf } from "../../lib/parts.js";
import { call } from "../../lib/rpc.js";

/** @import {Finding, Quality} from "../../lib/types.js" */
/** @import {Session} from "../session.js" */

const CONTEXT = 200_000;
/** @type {Record<string, string>} */
const TONES = { problem: "bad", warning: "caution" };

/**
 * @param {Quality} quality
 * @param {Session} session
 */
export function qualityCard({ tokens, assumes, largest, findings }, session) {
  /** @type {(provider: string, vendor: string) => Promise<unknown>} */
  const showList = async (provider, vendor) => {
    const connect = await session.connectAsking("Read");
    const report = connect && (await call("mcp.check", { connect, quality: false, strict: false, provider }).catch(showFailure));
    return report && dialog(`The tools as ${vendor} receives them`, code(JSON.stringify(report.providerTools ?? [], null, 2)), [{ label: "Close", tone: "primary" }]);
  };
  const costs = assumes.map(({ provider, vendor, model }) => {
    const cost = tokens[provider] ?? 0;
    return { label: vendor, cost, title: `Assumes ${model}: ${((100 * cost) / CONTEXT).toFixed(1)}% of a 200k context` };
  });
  const lists = assumes.map(({ provider, vendor }) => button(vendor, () => showList(provider, vendor), { class: "quiet" }));
  return card("How a model sees this server", [h("span", "muted", "List as sent to"), ...lists],
    h("div", "pair body",
      chart("Tokens on every turn (estimates)", costs),
      chart("Largest tools", largest.map(({ tool, tokens }) => ({ label: tool, cost: tokens, title: tool })))),
    findings.length > 0 ? someOf(findings, 8, "finding", finding) : h("p", "body muted ruled", "Nothing that a model would stumble over."));
}

/**
 * @param {string} caption
 * @param {{label: string, cost: number, title: string}[]} bars
 */
function chart(caption, bars) {
  const most = Math.max(1, ...bars.map(({ cost }) => cost));
  return h("figure", "chart", h("figcaption", {}, caption), bars.map(({ label, cost, title }) => {
    const bar = h("span", "fill");
    bar.style.width = `${(100 * cost) / most}%`;
    return h("div", { title }, h("span", "name", label), h("span", "track", bar), h("span", "numbers", cost.toLocaleString("en")));
  }));
}

/** @param {Finding} it */
function finding({ severity, rule, tool, path, message, fix }) {
  return h("li", "finding",
    badge(severity, TONES[severity]),
    h("div", {}, h("p", {}, tool && h("strong", "mono", `${tool} `), prose(message)), h("p", "muted", prose(fix), h("span", "mono", ` ${rule} at ${path}`))));
}
