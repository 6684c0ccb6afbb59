// The cards with the tools, resources and prompts of a server.

import { fill, h } from "../../lib/dom.js";
import { asText, count, shorten } from "../../lib/format.js";
import { badge, card, expandableList } from "../../lib/parts.js";
import { offerName } from "../offer.js";

/** @import {JsonObject} from "../../lib/rpc.js" */
/** @import {Report} from "../../lib/wire.js" */
/** @import {Offer} from "../offer.js" */

/** @typedef {{title: string, noun: string, offers: Offer[]}} OfferList */

const SHOWN_AT_FIRST = 30;
/** A list that is no longer than this gets no filter. */
const MAX_WITHOUT_FILTER = 8;
const MAX_NAME_CHARACTERS = 200;
const MAX_DESCRIPTION_CHARACTERS = 300;

/**
 * A card for each kind of offer that the server has.
 * @param {Report} report
 * @param {Map<string, string>} filterTexts What was typed into each card's filter, which outlasts the card.
 * @param {(offer: Offer) => void} open
 */
export function offerCards(report, filterTexts, open) {
  const resources = [...asOffers("resource", report.resources), ...asOffers("template", report.resourceTemplates)];
  const lists = [
    { title: "Tools", noun: "tool", offers: asOffers("tool", report.tools) },
    { title: "Resources", noun: "resource", offers: resources },
    { title: "Prompts", noun: "prompt", offers: asOffers("prompt", report.prompts) },
  ];
  return lists.filter((list) => list.offers.length > 0).map((list) => offerCard(list, filterTexts, open));
}

/**
 * @param {Offer["kind"]} kind
 * @param {JsonObject[]} items
 * @returns {Offer[]}
 */
function asOffers(kind, items) {
  return items.map((item) => ({ kind, item }));
}

/**
 * @param {OfferList} list
 * @param {Map<string, string>} filterTexts
 * @param {(offer: Offer) => void} open
 */
function offerCard({ title, noun, offers }, filterTexts, open) {
  const rows = h("div");
  const filter = h("input", {
    type: "search",
    placeholder: "Filter",
    "aria-label": `Filter ${noun}s`,
    "data-key": title,
    value: filterTexts.get(title),
    oninput: showMatches,
  });
  showMatches();
  const hasFilter = offers.length > MAX_WITHOUT_FILTER || filter.value !== "";
  return card(title, [h("span", "muted", count(offers.length, noun)), hasFilter && filter], rows);

  function showMatches() {
    filterTexts.set(title, filter.value);
    const wanted = filter.value.toLowerCase();
    const matches = offers.filter((offer) => searchedText(offer).includes(wanted));
    if (matches.length === 0) fill(rows, h("p", "body muted", `No ${noun} matches.`));
    else fill(rows, expandableList(matches, SHOWN_AT_FIRST, noun, (offer) => offerRow(offer, open)));
  }
}

/** @param {Offer} offer */
function searchedText(offer) {
  return `${offerName(offer)} ${asText(offer.item.description)}`.toLowerCase();
}

/**
 * @param {Offer} offer
 * @param {(offer: Offer) => void} open
 */
function offerRow(offer, open) {
  const { kind, item } = offer;
  const name = offerName(offer);
  // A resource is listed by its URI, so its name can stand in for a description.
  const isResource = kind === "resource" || kind === "template";
  const description = asText(item.description) || (isResource ? asText(item.name) : "");
  return h("li", {},
    h("button", { type: "button", class: "offer", "data-key": `${kind} ${name}`, onclick: () => open(offer) },
      h("span", "mono name", shorten(name, MAX_NAME_CHARACTERS)),
      h("span", "muted description", shorten(description, MAX_DESCRIPTION_CHARACTERS)),
      effectBadge(item.annotations ?? {}),
      kind === "template" && badge("template")));
}

/** @param {JsonObject} annotations */
function effectBadge(annotations) {
  if (annotations.readOnlyHint === true) return badge("read-only");
  if (annotations.destructiveHint === true) return badge("destructive", "bad");
  return undefined;
}
