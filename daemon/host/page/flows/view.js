// A workspace's flows: each as a graph, with its runs.

import { fill, h } from "../lib/dom.js";
import { when } from "../lib/format.js";
import { latestOnly } from "../lib/latest.js";
import { badge, card, empty, problem, prose, table, warning } from "../lib/parts.js";
import { call } from "../lib/rpc.js";
import { on, state } from "../lib/state.js";
import { blockPanel, statusBadge } from "./block.js";
import { graph } from "./graph.js";

/** @import {CheckedFlow, FlowSummary, Journal, RunSummary} from "./types.js" */
/** @typedef {{flows: FlowSummary[], runs: RunSummary[], slug: string, checked?: CheckedFlow, journal?: Journal}} Found */

const WHILE_RUNNING_MS = 500;

/** @param {AbortSignal} signal */
export function flowsView(signal) {
  const [sidebar, page] = [h("nav", { class: "sidebar", "aria-label": "Flows" }), h("div", "page")];
  const panel = h("aside", { class: "panel", "aria-label": "Block", hidden: true });
  const chosen = { flow: "", run: "", block: "" };
  /** @param {Partial<typeof chosen>} choice */
  const choose = (choice) => [Object.assign(chosen, choice), read()];

  /** @returns {Promise<Found & {block: string}>} */
  const find = async () => {
    const workspace = state.path;
    /** @type {[FlowSummary[], RunSummary[]]} */
    const [flows, runs] = await Promise.all([call("flow.list", { workspace }), call("flow.runs", { workspace })]);
    const slugs = names({ flows, runs });
    const slug = slugs.includes(chosen.flow) ? chosen.flow : (slugs[0] ?? "");
    const file = flows.find((flow) => flow.slug === slug)?.file;
    const run = runs.find((it) => it.runId === chosen.run) ?? (file ? undefined : runs.find((it) => it.flow === slug));
    const checked = file && (await call("flow.validate", { workspace, flow: file }));
    const journal = run && (await call("flow.show", { workspace, run: run.runId }));
    if (runs.some((it) => it.status === "running")) setTimeout(() => signal.aborted || read(), WHILE_RUNNING_MS);
    return { flows, runs, slug, checked, journal, block: chosen.block };
  };
  /** @param {Found} found */
  const show = (found) => {
    const definition = found.journal?.graph ?? found.checked?.graph;
    fill(sidebar, h("header", {}, h("h2", {}, "Flows")), h("ul", {}, names(found).map((slug) => entry(found, slug, choose))));
    sidebar.hidden = !found.slug;
    const block = definition?.blocks.find((it) => it.id === chosen.block);
    panel.hidden = !block;
    if (block) fill(panel, blockPanel(block, found.journal, () => choose({ block: "" })));
    if (!definition) return fill(page, empty("There are no flows yet", "A flow is a file in `flows/` that ends in `.flow.toml` or `.flow.js`. It shows up here at once."));
    const scrolled = page.querySelector(".canvas")?.scrollLeft ?? 0;
    const canvas = graph(definition, found.journal, chosen.block, (id) => choose({ block: id }));
    const about = found.journal ? h("span", "muted", `As it ran in ${found.journal.runId}`) : h("span", "muted", found.checked?.file);
    fill(page, heading(found), problems(found), card("Graph", about, canvas), card("Runs", null, runList(found, choose)));
    canvas.scrollLeft = scrolled;
  };
  const read = latestOnly(find, show, (failure) => fill(page, problem(failure)));
  on(["status", "workspace"], read, signal);
  // A headless run writes its journal, but makes no event.
  addEventListener("focus", read, { signal });
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => event.key === "Escape" && choose({ block: "" });
  return h("div", { class: "split", onkeydown }, sidebar, page, panel);
}

/**
 * The saved flows, and then those that only have runs, such as an agent's inline source.
 * @param {Pick<Found, "flows" | "runs">} found
 */
function names({ flows, runs }) {
  return [...new Set([...flows.map((flow) => flow.slug), ...runs.map((run) => run.flow)])];
}

/**
 * @param {Found} found
 * @param {string} slug
 * @param {(choice: object) => unknown} choose
 */
function entry(found, slug, choose) {
  const flow = found.flows.find((it) => it.slug === slug);
  const attributes = { type: "button", "data-key": `flow ${slug}`, "aria-current": String(slug === found.slug), onclick: () => choose({ flow: slug, run: "", block: "" }) };
  return h("li", {}, h("button", attributes, h("span", flow && !flow.ok ? "dot bad" : "dot"), h("span", "name", flow?.name ?? slug), h("span", "subtitle", flow ? slug : "not saved")));
}

/** @param {Found} found */
function heading({ flows, slug }) {
  const flow = flows.find((it) => it.slug === slug);
  const about = [flow?.description, flow && `Run it with \`echolot flow run ${slug}\`.`].filter(Boolean).join(" ");
  return h("div", "heading", h("div", {}, h("h1", {}, flow?.name ?? slug), h("p", { class: "muted", title: about }, prose(about))), flow?.tool && badge(`tool ${flow.tool}`));
}

/** @param {Found} found */
function problems({ checked, journal }) {
  if (journal) return journal.error && problem(journal.error);
  return (checked?.diagnostics ?? []).map(({ severity, file, line, message, remedy }) => {
    const text = `${file}${line ? `:${line}` : ""}: ${message}`;
    return severity === "error" ? problem({ code: "", message: text, hint: remedy }) : warning(`${text} ${remedy}`);
  });
}

/**
 * @param {Found} found
 * @param {(choice: object) => unknown} choose
 */
function runList({ runs, slug, journal }, choose) {
  /** @param {RunSummary} run */
  const row = (run) => {
    const isChosen = run.runId === journal?.runId;
    return h("tr", { class: isChosen ? "clickable chosen" : "clickable", onclick: () => choose({ run: isChosen ? "" : run.runId }) },
      h("td", "muted numbers", when(run.started)),
      h("td", {}, statusBadge(run.status)),
      h("td", "mono wide", h("button", { type: "button", class: "plain", "data-key": run.runId }, run.runId, run.block && ` at ${run.block}`)),
      h("td", {}, run.sender === "person" ? "you" : run.sender.replace(/^agent:/, "")),
      h("td", "muted numbers", run.time_ms === null ? "" : `${run.time_ms} ms`));
  };
  const own = runs.filter((run) => run.flow === slug);
  return own.length ? table(["Started", "Status", "Run", "By", "Took"], own.map(row)) : h("p", "body muted", "It has not run yet.");
}
