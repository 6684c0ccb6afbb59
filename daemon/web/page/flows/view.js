// A workspace's flows: each as a graph, with its runs.

import { fill, h } from "../lib/dom.js";
import { formatTime, senderName } from "../lib/format.js";
import { badge, card, emptyState, errorNotice, prose, table, warningNotice } from "../lib/parts.js";
import { createRefresher } from "../lib/refresh.js";
import { call } from "../lib/rpc.js";
import { state, subscribe } from "../lib/state.js";
import { blockPanel, statusBadge } from "./block.js";
import { flowGraph } from "./graph.js";

/** @import {CheckedFlow, Diagnostic, FlowSummary, Journal, RunSummary} from "../lib/wire.js" */

/** @typedef {{flow: string, run: string, block: string}} FlowSelection What is chosen. A part may be empty. */
/** @typedef {(change: Partial<FlowSelection>) => void} ChangeSelection */

/**
 * All that the view shows.
 * @typedef {object} FlowsData
 * @property {FlowSummary[]} flows
 * @property {RunSummary[]} runs
 * @property {string} slug The flow that is shown. It is empty if there is none.
 * @property {CheckedFlow} [checked] That flow as its file has it now, if it has a file.
 * @property {Journal} [journal] The run that is shown.
 * @property {string} blockId The chosen block. It is part of the data, so that choosing another one counts as a change.
 */

/** How often the view is read anew while a flow runs. */
const POLL_INTERVAL_MS = 500;

/** @param {AbortSignal} signal */
export function flowsView(signal) {
  const sidebar = h("nav", { class: "sidebar", "aria-label": "Flows" });
  const page = h("div", "page");
  const panel = h("aside", { class: "panel", "aria-label": "Block", hidden: true });
  /** @type {FlowSelection} */
  const selection = { flow: "", run: "", block: "" };
  const refresh = createRefresher(readAndPoll, show, (failure) => fill(page, errorNotice(failure)));

  subscribe(["status", "workspace"], refresh, signal);
  // A headless run writes its journal, but makes no event.
  addEventListener("focus", refresh, { signal });
  return h("div", { class: "split", onkeydown }, sidebar, page, panel);

  /** @param {Partial<FlowSelection>} change */
  function choose(change) {
    Object.assign(selection, change);
    refresh();
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.key === "Escape") choose({ block: "" });
  }

  async function readAndPoll() {
    const data = await readFlows(selection);
    if (data.runs.some((run) => run.status === "running")) {
      setTimeout(() => {
        if (!signal.aborted) refresh();
      }, POLL_INTERVAL_MS);
    }
    return data;
  }

  /** @param {FlowsData} data */
  function show(data) {
    const entries = flowSlugs(data.flows, data.runs).map((slug) => sidebarEntry(data, slug, choose));
    fill(sidebar, h("header", {}, h("h2", {}, "Flows")), h("ul", {}, entries));
    sidebar.hidden = !data.slug;

    const definition = data.journal?.graph ?? data.checked?.graph;
    const block = definition?.blocks.find(({ id }) => id === data.blockId);
    panel.hidden = !block;
    if (block) fill(panel, blockPanel(block, data.journal, () => choose({ block: "" })));

    if (!definition) {
      const text = "A flow is a file in `flows/` that ends in `.flow.toml` or `.flow.js`. It shows up here at once.";
      fill(page, emptyState("There are no flows yet", text));
      return;
    }
    const scrollLeft = page.querySelector(".canvas")?.scrollLeft ?? 0;
    const canvas = flowGraph(definition, data.journal, data.blockId, (id) => choose({ block: id }));
    const origin = data.journal ? `As it ran in ${data.journal.runId}` : data.checked?.file;
    fill(page,
      heading(data),
      problems(data),
      card("Graph", h("span", "muted", origin), canvas),
      card("Runs", null, runTable(data, choose)));
    canvas.scrollLeft = scrollLeft;
  }
}

/**
 * @param {FlowSelection} selection
 * @returns {Promise<FlowsData>}
 */
async function readFlows(selection) {
  const workspace = state.path;
  const [flows, runs] = await Promise.all([call("flow.list", { workspace }), call("flow.runs", { workspace })]);
  const slugs = flowSlugs(flows, runs);
  const slug = slugs.includes(selection.flow) ? selection.flow : (slugs[0] ?? "");
  const file = flows.find((flow) => flow.slug === slug)?.file;

  let shownRun = runs.find((run) => run.runId === selection.run);
  // A flow without a file can only be drawn as it ran.
  if (!shownRun && !file) shownRun = runs.find((run) => run.flow === slug);

  const checked = file ? await call("flow.validate", { workspace, flow: file }) : undefined;
  const journal = shownRun && (await call("flow.show", { workspace, run: shownRun.runId }));
  return { flows, runs, slug, checked, journal, blockId: selection.block };
}

/**
 * The saved flows, and then those that only have runs, such as an agent's inline source.
 * @param {FlowSummary[]} flows
 * @param {RunSummary[]} runs
 */
function flowSlugs(flows, runs) {
  const saved = flows.map((flow) => flow.slug);
  const thatRan = runs.map((run) => run.flow);
  return [...new Set([...saved, ...thatRan])];
}

/**
 * @param {FlowsData} data
 * @param {string} slug
 * @param {ChangeSelection} choose
 */
function sidebarEntry(data, slug, choose) {
  const saved = data.flows.find((flow) => flow.slug === slug);
  const attributes = {
    type: "button",
    "data-key": `flow ${slug}`,
    "aria-current": String(slug === data.slug),
    onclick: () => choose({ flow: slug, run: "", block: "" }),
  };
  return h("li", {},
    h("button", attributes,
      h("span", saved && !saved.ok ? "dot bad" : "dot"),
      h("span", "name", saved?.name ?? slug),
      h("span", "subtitle", saved ? slug : "not saved")));
}

/** @param {FlowsData} data */
function heading({ flows, slug }) {
  const saved = flows.find((flow) => flow.slug === slug);
  const sentences = [];
  if (saved?.description) sentences.push(saved.description);
  if (saved) sentences.push(`Run it with \`echolot flow run ${slug}\`.`);
  const about = sentences.join(" ");
  return h("div", "heading",
    h("div", {}, h("h1", {}, saved?.name ?? slug), h("p", { class: "muted", title: about }, prose(about))),
    saved?.tool && badge(`tool ${saved.tool}`));
}

/**
 * Why the run that is shown failed, or without a run, what is wrong with the flow's file.
 * @param {FlowsData} data
 */
function problems({ checked, journal }) {
  if (journal) return journal.error && errorNotice(journal.error);
  return checked?.diagnostics.map(diagnosticNotice);
}

/** @param {Diagnostic} diagnostic */
function diagnosticNotice({ severity, file, line, message, remedy }) {
  const position = line ? `${file}:${line}` : file;
  if (severity === "error") return errorNotice({ message: `${position}: ${message}`, hint: remedy });
  return warningNotice(`${position}: ${message} ${remedy}`);
}

/**
 * @param {FlowsData} data
 * @param {ChangeSelection} choose
 */
function runTable({ runs, slug, journal }, choose) {
  const ownRuns = runs.filter((run) => run.flow === slug);
  if (ownRuns.length === 0) return h("p", "body muted", "It has not run yet.");
  const rows = ownRuns.map((run) => runRow(run, journal?.runId, choose));
  return table(["Started", "Status", "Run", "By", "Took"], rows);
}

/**
 * @param {RunSummary} run
 * @param {string | undefined} shownRunId
 * @param {ChangeSelection} choose
 */
function runRow(run, shownRunId, choose) {
  const isChosen = run.runId === shownRunId;
  const toggle = () => choose({ run: isChosen ? "" : run.runId });
  const attributes = { type: "button", class: "plain", "data-key": run.runId };
  return h("tr", { class: isChosen ? "clickable chosen" : "clickable", onclick: toggle },
    h("td", "muted numbers", formatTime(run.started)),
    h("td", {}, statusBadge(run.status)),
    h("td", "mono wide", h("button", attributes, run.runId, run.block && ` at ${run.block}`)),
    h("td", {}, senderName(run.sender)),
    h("td", "muted numbers", run.time_ms === null ? "" : `${run.time_ms} ms`));
}
