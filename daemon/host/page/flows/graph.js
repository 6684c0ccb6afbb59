// Draws blocks in rows from the top down, each below all that it waits for.

import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { ownerOf, toneOf } from "./block.js";

/** @import {Block, BlockRun, Definition, Journal} from "./types.js" */
/** @typedef {{x: number, y: number}} Point */

const [WIDTH, HEIGHT, GAP_X, GAP_Y, MARGIN] = [184, 44, 28, 40, 16];
const MAX_DRAWN = 1000;

/**
 * @param {Definition} definition
 * @param {Journal | undefined} journal
 * @param {string} chosen
 * @param {(id: string) => unknown} choose
 */
export function graph({ blocks, wires }, journal, chosen, choose) {
  if (blocks.length > MAX_DRAWN) return h("div", "canvas", h("p", "body muted", `${count(blocks.length, "block")} are too many to draw.`));
  const ids = new Set(blocks.map((block) => block.id));
  const links = wires.map(({ from, to }) => [...from.split(".", 2), to.split(".")[0]]).filter(([from = "", , to = ""]) => ids.has(from) && ids.has(to));
  const places = arrange([...ids], links.map(([from = "", , to = ""]) => [from, to]));
  const runs = Map.groupBy(journal?.blocks ?? [], ownerOf);

  const all = [...places.values()];
  const size = { width: Math.max(0, ...all.map((it) => it.x)) + WIDTH + 3 * MARGIN, height: Math.max(0, ...all.map((it) => it.y)) + HEIGHT + MARGIN };
  const drawing = svg("svg", { ...size, "aria-hidden": "true" });
  for (const [from = "", port = "", to = ""] of links) {
    const isIdle = journal && !(runs.has(to) && runs.get(from)?.some((run) => port in run.output || ["item", "index"].includes(port)));
    const isFork = links.some((other) => other[0] === from && other[1] !== port);
    drawing.append(wire(places.get(from), places.get(to), isFork ? port : "", isIdle ? "wire idle" : "wire"));
  }
  const nodes = blocks.map((block) => {
    const element = node(block, journal && (runs.get(block.id) ?? []), block.id === chosen, () => choose(block.id));
    const { x = 0, y = 0 } = places.get(block.id) ?? {};
    Object.assign(element.style, { left: `${x}px`, top: `${y}px`, width: `${WIDTH}px`, height: `${HEIGHT}px` });
    return element;
  });
  return h("div", "canvas", h("div", {}, drawing, nodes));
}

/**
 * A wire that passes rows keeps a place free in each, so that it runs through no block.
 * @param {string[]} ids
 * @param {[string, string][]} links
 * @returns {Map<string, Point>}
 */
function arrange(ids, links) {
  const sources = Map.groupBy(links, ([, to]) => to);
  /** @type {Map<string, number>} */
  const rows = new Map();
  /** @type {(id: string) => number} */
  const rowOf = (id) => {
    // Noted first, which ends a cycle.
    if (!rows.has(id)) rows.set(id, 0).set(id, Math.max(-1, ...(sources.get(id) ?? []).map(([from]) => rowOf(from))) + 1);
    return rows.get(id) ?? 0;
  };
  /** @type {Map<string, number>} */
  const columns = new Map();
  const byRow = [...Map.groupBy(ids, rowOf)].sort(([a], [b]) => a - b);
  for (const [row, members] of byRow) {
    const taken = new Set(links.filter(([from, to]) => rowOf(from) < row && rowOf(to) > row).map(([from]) => columns.get(from)));
    /** @param {string} id */
    const wanted = (id) => Math.min(...(sources.get(id) ?? [["", ""]]).map(([from]) => columns.get(from) ?? 0));
    for (const id of members.toSorted((a, b) => wanted(a) - wanted(b))) {
      let column = wanted(id);
      while (taken.has(column)) column += 1;
      taken.add(column);
      columns.set(id, column);
    }
  }
  return new Map(ids.map((id) => [id, { x: MARGIN + (columns.get(id) ?? 0) * (WIDTH + GAP_X), y: MARGIN + rowOf(id) * (HEIGHT + GAP_Y) }]));
}

/**
 * @param {Block} block
 * @param {BlockRun[] | undefined} runs
 * @param {boolean} isChosen
 * @param {() => unknown} onclick
 */
function node(block, runs, isChosen, onclick) {
  const own = runs?.filter((run) => run.id === block.id) ?? [];
  const status = (own.find((run) => run.status !== "completed") ?? own[0])?.status;
  const subject = ["request", "tool", "flow", "path"].map((key) => block.settings[key]).find((it) => typeof it === "string");
  const tone = status ? toneOf(status) : runs || block.paused ? "idle" : "";
  const label = [block.title ?? block.id, block.kind, status].filter(Boolean).join(", ");
  return h("button", { type: "button", class: `node ${tone}`, "data-key": `block ${block.id}`, "aria-label": label, "aria-pressed": String(isChosen), onclick },
    h("span", "name", block.title ?? block.id, own.length > 1 && ` ×${own.length}`),
    h("span", "subtitle", [block.kind, subject].filter(Boolean).join(" ")));
}

/**
 * It runs straight down, and turns just above its end.
 * @param {Point | undefined} from
 * @param {Point | undefined} to
 * @param {string} label
 * @param {string} kind
 */
function wire(from = { x: 0, y: 0 }, to = from, label, kind) {
  const [startX, endX, turn] = [from.x + WIDTH / 2, to.x + WIDTH / 2, to.y - GAP_Y];
  const curve = `M${startX},${from.y + HEIGHT} V${turn} C${startX},${turn + GAP_Y * 0.6} ${endX},${turn + GAP_Y * 0.2} ${endX},${to.y}`;
  const [group, text] = [svg("g", { class: kind }), svg("text", { x: endX + 8, y: to.y - 8 })];
  text.textContent = label;
  group.append(svg("path", { d: `${curve} m-4,-6 l4,6 l4,-6` }), text);
  return group;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function svg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}
