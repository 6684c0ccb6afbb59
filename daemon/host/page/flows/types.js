// The daemon's answers about flows. `proto/src/flow/` defines them.

/** @import {Failure} from "../lib/types.js" */

/** @typedef {{slug: string, name: string, file: string, description: string | null, tool: string | null, ok: boolean}} FlowSummary */
/** @typedef {{id: string, kind: string, title?: string, paused?: boolean, settings: Record<string, unknown>}} Block */
/** @typedef {{blocks: Block[], wires: {from: string, to: string}[]}} Definition */
/** @typedef {{severity: string, file: string, line: number | null, message: string, remedy: string}} Diagnostic */
/** @typedef {{file: string, diagnostics: Diagnostic[], graph: Definition}} CheckedFlow */

/**
 * @typedef {object} RunSummary
 * @property {string} runId
 * @property {string} status
 * @property {string} flow
 * @property {string} sender
 * @property {string} started
 * @property {number | null} time_ms
 * @property {string} [block]
 * @property {Failure} [error]
 */

/**
 * @typedef {object} BlockRun
 * @property {string} id
 * @property {string} [within]
 * @property {string} status
 * @property {string} [note]
 * @property {unknown} input
 * @property {Record<string, unknown>} output
 * @property {Failure} [error]
 * @property {number} time_ms
 * @property {boolean} [reused]
 */

/** @typedef {RunSummary & {graph: Definition, blocks: BlockRun[]}} Journal */

export {};
