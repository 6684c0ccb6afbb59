// What a server offers: a tool, a resource, a resource template or a prompt.

import { asText } from "../lib/format.js";

/** @import {JsonObject} from "../lib/rpc.js" */

/**
 * @typedef {object} Offer
 * @property {"tool" | "resource" | "template" | "prompt"} kind
 * @property {JsonObject} item The definition, as the server listed it.
 */

/**
 * The name or the URI by which an offer is called.
 * @param {Offer} offer
 */
export function offerName({ kind, item }) {
  if (kind === "resource") return asText(item.uri);
  if (kind === "template") return asText(item.uriTemplate);
  return asText(item.name);
}
