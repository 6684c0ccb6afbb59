// Draws blocks in rows from the top down, each below all that it waits for.

import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { owningBlockId, statusTone } from "./block.js";

/** @import {Block, BlockRun, Definition, Journal, Wire} from "../lib/wire.js" */

/** @typedef {{x: number, y: number}} Point The top left corner of a block, in pixels. */
/** @typedef {{from: string, port: string, to: string}} Edge A wire from a port of one block to another block. */

const BLOCK_WIDTH = 184;
const BLOCK_HEIGHT = 44;
const GAP_X = 28;
const GAP_Y = 40;
const MARGIN = 16;
const MAX_DRAWN_BLOCKS = 1000;
/** The ports of a loop that feed its rounds. A journal does not list them among the block's outputs. */
const LOOP_PORTS = ["item", "index"];
/** The settings that say what a block works on, of which its box shows the first. */
const SUBJECT_SETTINGS = ["request", "tool", "flow", "path"];

/**
 * The drawing of a flow. With a journal, it shows how each block ended, and dims what did not run.
 * @param {Definition} definition
 * @param {Journal | undefined} journal
 * @param {string} chosenId
 * @param {(id: string) => unknown} choose
 */
export function flowGraph({ blocks, wires }, journal, chosenId, choose) {
  if (blocks.length > MAX_DRAWN_BLOCKS) {
    return h("div", "canvas", h("p", "body muted", `${count(blocks.length, "block")} are too many to draw.`));
  }
  const ids = new Set(blocks.map((block) => block.id));
  // A flow with mistakes is drawn too, without the wires that name no port or an unknown block.
  const wiresFromPorts = wires.filter((wire) => wire.from.includes("."));
  const edges = wiresFromPorts.map(toEdge).filter((edge) => ids.has(edge.from) && ids.has(edge.to));
  const positions = arrange([...ids], edges);
  const runsByBlock = Map.groupBy(journal?.blocks ?? [], owningBlockId);
  /** @param {string} id */
  const positionOf = (id) => positions.get(id) ?? { x: 0, y: 0 };

  const drawing = svg("svg", { ...drawingSize([...positions.values()]), "aria-hidden": "true" });
  for (const edge of edges) {
    const isIdle = journal && !carriedValue(edge, runsByBlock);
    // A port is worth naming only where a block's wires leave by several.
    const isFork = edges.some((other) => other.from === edge.from && other.port !== edge.port);
    const label = isFork ? edge.port : "";
    drawing.append(wireDrawing(positionOf(edge.from), positionOf(edge.to), label, isIdle ? "wire idle" : "wire"));
  }

  const boxes = [];
  for (const block of blocks) {
    const runs = journal && (runsByBlock.get(block.id) ?? []);
    const box = blockBox(block, runs, chosenId, choose);
    const { x, y } = positionOf(block.id);
    Object.assign(box.style, { left: `${x}px`, top: `${y}px`, width: `${BLOCK_WIDTH}px`, height: `${BLOCK_HEIGHT}px` });
    boxes.push(box);
  }
  return h("div", "canvas", h("div", {}, drawing, boxes));
}

/**
 * @param {Wire} wire
 * @returns {Edge}
 */
function toEdge(wire) {
  const [from, port] = wire.from.split(".");
  const [to] = wire.to.split(".");
  return { from, port, to };
}

/**
 * Whether a value went along an edge in the run.
 * @param {Edge} edge
 * @param {Map<string, BlockRun[]>} runsByBlock
 */
function carriedValue({ from, port, to }, runsByBlock) {
  const sourceRuns = runsByBlock.get(from) ?? [];
  return runsByBlock.has(to) && sourceRuns.some((run) => port in run.output || LOOP_PORTS.includes(port));
}

/** @param {Point[]} positions */
function drawingSize(positions) {
  const rightmost = Math.max(0, ...positions.map((position) => position.x));
  const lowest = Math.max(0, ...positions.map((position) => position.y));
  return { width: rightmost + BLOCK_WIDTH + 3 * MARGIN, height: lowest + BLOCK_HEIGHT + MARGIN };
}

/**
 * Gives each block its position.
 * @param {string[]} ids
 * @param {Edge[]} edges
 */
function arrange(ids, edges) {
  const edgesInto = Map.groupBy(edges, (edge) => edge.to);
  /** @type {Map<string, number>} */
  const rows = new Map();
  /** @type {Map<string, number>} */
  const columns = new Map();

  /**
   * The row of a block, which is the first below all its sources.
   * @param {string} id
   * @returns {number}
   */
  function rowOf(id) {
    const known = rows.get(id);
    if (known !== undefined) return known;
    // A row is noted before the sources are followed, which ends a cycle.
    rows.set(id, 0);
    const sourceRows = (edgesInto.get(id) ?? []).map((edge) => rowOf(edge.from));
    const row = Math.max(-1, ...sourceRows) + 1;
    rows.set(id, row);
    return row;
  }

  /**
   * The column that a block would like, which is that of its leftmost source.
   * @param {string} id
   */
  function preferredColumn(id) {
    const incoming = edgesInto.get(id);
    if (!incoming) return 0;
    return Math.min(...incoming.map((edge) => columns.get(edge.from) ?? 0));
  }

  const idsByRow = [...Map.groupBy(ids, rowOf)].sort(([rowA], [rowB]) => rowA - rowB);
  for (const [row, members] of idsByRow) {
    // A wire that passes a row keeps its column free there, so that it runs through no block.
    const passing = edges.filter((edge) => rowOf(edge.from) < row && rowOf(edge.to) > row);
    const taken = new Set(passing.map((edge) => columns.get(edge.from)));
    for (const id of members.toSorted((a, b) => preferredColumn(a) - preferredColumn(b))) {
      let column = preferredColumn(id);
      while (taken.has(column)) column += 1;
      taken.add(column);
      columns.set(id, column);
    }
  }

  /** @type {Map<string, Point>} */
  const positions = new Map();
  for (const id of ids) {
    const x = MARGIN + (columns.get(id) ?? 0) * (BLOCK_WIDTH + GAP_X);
    const y = MARGIN + rowOf(id) * (BLOCK_HEIGHT + GAP_Y);
    positions.set(id, { x, y });
  }
  return positions;
}

/**
 * @param {Block} block
 * @param {BlockRun[] | undefined} runs The runs that belong to the block, if a run of the flow is shown.
 * @param {string} chosenId
 * @param {(id: string) => unknown} choose
 */
function blockBox(block, runs, chosenId, choose) {
  const ownRuns = runs?.filter((run) => run.id === block.id) ?? [];
  const tellingRun = ownRuns.find((run) => run.status !== "completed") ?? ownRuns.at(0);
  const subject = SUBJECT_SETTINGS.map((key) => block.settings[key]).find((value) => typeof value === "string");
  const name = block.title ?? block.id;

  let tone = "";
  if (tellingRun) tone = statusTone(tellingRun.status);
  else if (runs || block.paused) tone = "idle";

  const attributes = {
    type: "button",
    class: `node ${tone}`,
    "data-key": `block ${block.id}`,
    "aria-label": [name, block.kind, tellingRun?.status].filter(Boolean).join(", "),
    "aria-pressed": String(block.id === chosenId),
    onclick: () => choose(block.id),
  };
  return h("button", attributes,
    h("span", "name", name, ownRuns.length > 1 && ` ×${ownRuns.length}`),
    h("span", "subtitle", [block.kind, subject].filter(Boolean).join(" ")));
}

/**
 * An arrow between two blocks. It runs straight down, and turns just above its end.
 * @param {Point} from
 * @param {Point} to
 * @param {string} label
 * @param {string} className
 */
function wireDrawing(from, to, label, className) {
  const startX = from.x + BLOCK_WIDTH / 2;
  const endX = to.x + BLOCK_WIDTH / 2;
  const turnY = to.y - GAP_Y;
  const line = `M${startX},${from.y + BLOCK_HEIGHT} V${turnY}`;
  const curve = `C${startX},${turnY + GAP_Y * 0.6} ${endX},${turnY + GAP_Y * 0.2} ${endX},${to.y}`;
  const arrowhead = "m-4,-6 l4,6 l4,-6";

  const text = svg("text", { x: endX + 8, y: to.y - 8 });
  text.textContent = label;
  const group = svg("g", { class: className });
  group.append(svg("path", { d: `${line} ${curve} ${arrowhead}` }), text);
  return group;
}

/**
 * Makes an SVG element.
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function svg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}
