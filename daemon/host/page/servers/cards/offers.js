// The tools, resources and prompts of a server.

import { fill, h } from "../../lib/dom.js";
import { asText, count, shorten } from "../../lib/format.js";
import { badge, card, someOf } from "../../lib/parts.js";

/** @import {Offer, Report} from "../../lib/types.js" */

const FIRST = 30;
const WORTH_A_FILTER = 8;

/** @param {Offer} offer */
export function nameOf({ kind, item }) {
  return asText({ resource: item.uri, template: item.uriTemplate, tool: item.name, prompt: item.name }[kind]);
}

/**
 * @param {Report} report
 * @param {Map<string, string>} filters What was typed into each card's filter, which outlasts the card.
 * @param {(offer: Offer) => void} open
 */
export function offerCards(report, filters, open) {
  /** @type {(kind: Offer["kind"], items: Offer["item"][]) => Offer[]} */
  const of = (kind, items) => items.map((item) => ({ kind, item }));
  /** @type {[string, string, Offer[]][]} */
  const lists = [
    ["Tools", "tool", of("tool", report.tools)],
    ["Resources", "resource", [...of("resource", report.resources), ...of("template", report.resourceTemplates)]],
    ["Prompts", "prompt", of("prompt", report.prompts)],
  ];
  return lists.filter(([, , offers]) => offers.length > 0).map(([title, noun, offers]) => {
    const rows = h("div");
    const filter = h("input", { type: "search", placeholder: "Filter", "aria-label": `Filter ${noun}s`, "data-key": title, value: filters.get(title) });
    const show = () => {
      filters.set(title, filter.value);
      const found = offers.filter((it) => `${nameOf(it)} ${asText(it.item.description)}`.toLowerCase().includes(filter.value.toLowerCase()));
      fill(rows, found.length > 0 ? someOf(found, FIRST, noun, (offer) => row(offer, open)) : h("p", "body muted", `No ${noun} matches.`));
    };
    filter.addEventListener("input", show);
    show();
    return card(title, [h("span", "muted", count(offers.length, noun)), (offers.length > WORTH_A_FILTER || filter.value) && filter], rows);
  });
}

/**
 * @param {Offer} offer
 * @param {(offer: Offer) => void} open
 */
function row(offer, open) {
  const { kind, item } = offer;
  const hints = item.annotations ?? {};
  const description = asText(item.description) || (kind === "tool" || kind === "prompt" ? "" : asText(item.name));
  return h("li", {},
    h("button", { type: "button", class: "offer", "data-key": `${kind} ${nameOf(offer)}`, onclick: () => open(offer) },
      h("span", "mono name", shorten(nameOf(offer), 200)),
      h("span", "muted description", shorten(description, 300)),
      hints.readOnlyHint === true ? badge("read-only") : hints.destructiveHint === true && badge("destructive", "bad"),
      kind === "template" && badge("template")));
}
