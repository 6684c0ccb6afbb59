// What the daemon sends, as far as the page reads it. The Rust side is in proto/.

/** @typedef {{code: string, message: string, hint?: string | null}} Failure */
/** @typedef {{name: string, value: string}} Pair */
/** @typedef {{slug: string, name: string, protected: boolean}} Environment */
/** @typedef {{name: string, path: string, environments: Environment[]}} Workspace */

/**
 * @typedef {object} Question
 * @property {string} id
 * @property {string} client
 * @property {string} workspace
 * @property {string | null} environment
 * @property {string[]} actions
 * @property {string} summary
 * @property {string[]} reasons
 * @property {string} detail
 * @property {number} expires_in_seconds
 * @property {boolean} can_always
 */

/**
 * @typedef {object} Agent
 * @property {string} id
 * @property {string} client
 * @property {string} workspace
 * @property {string | null} environment
 * @property {string} policy
 * @property {number} sends
 * @property {boolean} blocked
 */

/**
 * @typedef {object} AgentCall
 * @property {string} time
 * @property {string} agent
 * @property {string} client
 * @property {string} tool
 * @property {string | null} summary
 * @property {string} verdict
 * @property {string | null} approved_by
 * @property {string | null} approval
 * @property {string | null} error
 */

/** @typedef {{name: string, url: string, workspace: string | null, started_by: string, requests: number}} Mock */
/** @typedef {{workspaces: string[], agents: Agent[], mocks: Mock[], questions: Question[], problems: string[]}} Status */
/** @typedef {{id: string, workspace: string, path: string, environment: string | null, address: string, time: string}} Standing */

/** @typedef {{transport: "http", url: string, headers: Pair[]}} HttpLaunch */
/** @typedef {{transport: "stdio", command: string, arguments: string[], directory: string | null, environment: Pair[]}} StdioLaunch */
/** @typedef {HttpLaunch | StdioLaunch} Launch */
/** @typedef {{digest: string, variables: string[]}} Review */
/** @typedef {Launch & {slug: string, name: string, file: string, agentTools: boolean, review: Review | null, error: Failure | null}} Server */
/** @typedef {{slug: string, secrets: {name: string, setWith: string, replaces: string, stored: boolean, notStored: string | null}[]}} Added */

/** @typedef {Record<string, any>} Json An object as a server sent it, so any part may be missing or odd. */
/** @typedef {{name: string, status: "passed" | "failed" | "skipped", detail: string, fix: string | null}} Step */
/** @typedef {{rule: string, severity: string, tool: string | null, path: string, message: string, fix: string}} Finding */

/**
 * @typedef {object} Quality
 * @property {Record<string, number>} tokens
 * @property {{provider: string, vendor: string, model: string}[]} assumes
 * @property {{tool: string, tokens: number}[]} largest
 * @property {Finding[]} findings
 */

/**
 * @typedef {object} Report
 * @property {boolean} ok
 * @property {{name: string, version: string} | null} server
 * @property {{version: string, kind: string, transport: string, supported: string[]} | null} protocol
 * @property {Json | null} capabilities
 * @property {string | null} instructions
 * @property {number | null} connectMs
 * @property {number | null} roundTripMs
 * @property {Step[]} steps
 * @property {string[]} warnings
 * @property {string[]} notes
 * @property {Json[]} tools
 * @property {Json[]} [malformedTools]
 * @property {Json[]} resources
 * @property {Json[]} resourceTemplates
 * @property {Json[]} prompts
 * @property {Quality} [quality]
 * @property {unknown} [providerTools]
 */

/** @typedef {{micros: number, kind: string, text: string}} LogEntry */
/** @typedef {{time: string, heard: Json}} Announcement */
/** @typedef {{answer: Json, time_ms: number, failure: Failure | null, warnings: string[]}} Called */
/** @typedef {{kind: "tool" | "resource" | "template" | "prompt", item: Json}} Offer */

/**
 * @typedef {object} Exchange
 * @property {string} id
 * @property {string} time
 * @property {string} sender
 * @property {string | null} environment
 * @property {string | null} path
 * @property {string} method
 * @property {string} url
 * @property {string | null} subject
 * @property {"tool" | "protocol" | null} mcp_error
 * @property {number | null} status
 * @property {string | null} error
 * @property {number} time_ms
 * @property {number} size
 */

/** @typedef {Exchange & {request_headers: Pair[], request_body: string | null, response_headers: Pair[], body: string | null, is_cut: boolean}} Opened */

export {};
