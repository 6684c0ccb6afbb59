// One block: its settings, and what went in and came out in a run.

import { button, fill, h } from "../lib/dom.js";
import { badge, code, facts, problem, select } from "../lib/parts.js";

/** @import {Block, BlockRun, Journal} from "./types.js" */

/** @type {(status: string) => string} */
export const toneOf = (status) => (status === "completed" ? "good" : status === "failed" ? "bad" : "caution");

/** @param {string} status */
export function statusBadge(status) {
  return badge(status, toneOf(status));
}

/**
 * The block of the flow itself that a run belongs to. That of a nested flow's block is the block that called it.
 * @param {BlockRun} run
 */
export function ownerOf({ id, within = "" }) {
  return within.split("/").find((part) => part && !part.endsWith("]")) ?? id;
}

/** @type {(run: BlockRun) => string} */
const keyOf = ({ id, within = "" }) => within + id;

/**
 * @param {Block} block
 * @param {Journal | undefined} journal
 * @param {() => unknown} close
 */
export function blockPanel(block, journal, close) {
  const runs = journal?.blocks.filter((run) => ownerOf(run) === block.id) ?? [];
  const first = runs.find((run) => run.status !== "completed") ?? runs.at(-1);
  const shown = h("div", "stack", first ? ran(first) : h("p", "muted", journal ? "It did not run." : "Choose a run to see its input and output."));
  const onchange = () => fill(shown, runs.filter((run) => keyOf(run) === which.value).map(ran));
  const which = select(runs.map((run) => [keyOf(run), `${keyOf(run)} (${run.status})`]), first ? keyOf(first) : "", { "aria-label": "Which of its runs", onchange });
  return [
    h("header", {}, h("h2", {}, block.title ?? block.id), button("Close", close, { class: "quiet" })),
    h("div", "stack", facts([["Block", h("code", {}, block.id)], ["Kind", block.kind]]), runs.length > 1 && which, shown,
      Object.keys(block.settings).length > 0 && labelled("Settings", block.settings)),
  ];
}

/** @param {BlockRun} run */
function ran(run) {
  return h("div", "stack",
    facts([["Status", [statusBadge(run.status), run.reused ? " reused from an earlier run" : ` in ${run.time_ms} ms`]], ["Note", run.note]]),
    run.error && problem(run.error),
    run.input !== null && labelled("Input", run.input),
    Object.entries(run.output).map(([port, value]) => labelled(`Output at ${port}`, value)));
}

/**
 * @param {string} label
 * @param {unknown} value
 */
function labelled(label, value) {
  return [h("h3", {}, label), code(JSON.stringify(value, null, 2))];
}
