// What all views share, and the streams of events that keep it current.

import { call, isBrowserRefused } from "./rpc.js";

/** @import {DaemonStatus, Description, Failure, SavedServer} from "./wire.js" */

/**
 * What has changed: the connection to the daemon, its status, the workspace's files, which workspace and environment
 * are selected, or what the page knows of a server.
 * @typedef {"connection" | "status" | "workspace" | "selection" | "server"} Topic
 */

/** @typedef {Pick<DaemonStatus, "workspaces" | "agents" | "mocks" | "questions" | "problems">} ShownStatus */

const FIRST_RETRY_MS = 250;
/** The first retry comes sooner after a daemon that was there, since that one is probably restarting. */
const RESTART_RETRY_MS = 125;
const LONGEST_RETRY_MS = 3000;

export const state = {
  /**
   * The connection to the daemon. `unknown` means that the daemon does not know this browser.
   * @type {"connecting" | "up" | "down" | "unknown"}
   */
  connection: "connecting",
  /** @type {ShownStatus} */
  status: { workspaces: [], agents: [], mocks: [], questions: [], problems: [] },
  /** When the status came. The time that a question has left counts from then. */
  statusAt: 0,
  /** The folder of the selected workspace. It is empty while there is none. */
  path: "",
  /** The slug of the selected environment. It is empty while there is none. */
  environment: "",
  /** @type {Description | undefined} */
  workspace: undefined,
  /** @type {SavedServer[]} */
  servers: [],
  /**
   * Why the workspace cannot be read.
   * @type {Failure | undefined}
   */
  failure: undefined,
};

const topics = new EventTarget();
let fileWatch = new AbortController();

/**
 * Runs every listener of a topic.
 * @param {Topic} topic
 */
export function announce(topic) {
  topics.dispatchEvent(new Event(topic));
}

/**
 * Runs `listener` now, and on each of the topics until `signal` is aborted.
 * @param {Topic[]} names
 * @param {() => unknown} listener
 * @param {AbortSignal} [signal]
 */
export function subscribe(names, listener, signal) {
  for (const name of names) topics.addEventListener(name, listener, { signal });
  listener();
}

/** Whether the selected environment is a protected one. */
export function isProtected() {
  const environments = state.workspace?.environments ?? [];
  return environments.some((environment) => environment.slug === state.environment && environment.protected);
}

/**
 * Makes the views show this workspace and environment, also after the tab is reloaded.
 * @param {string} path
 * @param {string} environment
 */
export function selectWorkspace(path, environment = "") {
  const isOtherWorkspace = path !== state.path;
  state.path = path;
  state.environment = environment;
  sessionStorage.setItem("place", JSON.stringify([path, environment]));
  if (isOtherWorkspace) {
    state.workspace = undefined;
    state.servers = [];
    state.failure = undefined;
    watchFiles();
  }
  announce("selection");
}

/** Reads the selected workspace's description and servers anew. */
export async function readWorkspace() {
  const path = state.path;
  const changes = await workspaceChanges(path);
  if (path !== state.path) return;
  Object.assign(state, changes);
  const isEnvironmentGone = state.workspace?.environments.every(({ slug }) => slug !== state.environment);
  if (state.environment && isEnvironmentGone) selectWorkspace(path);
  announce("workspace");
}

/**
 * Reads a workspace, and gives the parts of the state that are to be replaced.
 * @param {string} path
 * @returns {Promise<Partial<typeof state>>}
 */
async function workspaceChanges(path) {
  try {
    const describing = call("workspace.describe", { workspace: path });
    const listing = call("mcp.list", { workspace: path });
    const [workspace, servers] = await Promise.all([describing, listing]);
    return { workspace, servers, failure: undefined };
  } catch (error) {
    // The servers stay, or a file saved in the middle of an edit would end their watches and calls.
    const failure = /** @type {Failure} */ (error);
    return failure.code === "no-daemon" ? {} : { failure };
  }
}

/** Reads the workspace whenever its files change. The first event says that the watch stands. */
async function watchFiles() {
  fileWatch.abort();
  fileWatch = new AbortController();
  if (!state.path) return;
  try {
    await call("workspace.watch", { workspace: state.path }, { onEvent: readWorkspace, signal: fileWatch.signal });
  } catch (error) {
    // Where there can be no watch, the workspace is still read once.
    if (/** @type {Failure} */ (error).code !== "cancelled") readWorkspace();
  }
}

/** Follows the daemon for as long as the page is open, across its restarts. */
export async function followDaemon() {
  restoreSelection();
  let retryMs = FIRST_RETRY_MS;

  /** @param {DaemonStatus} status */
  function onEvent(status) {
    retryMs = RESTART_RETRY_MS;
    if (!state.path && status.workspaces[0]) selectWorkspace(status.workspaces[0]);
    setStatus(status);
    setConnection("up");
  }

  for (;;) {
    // However the watch ends, the daemon is gone.
    await call("daemon.watch", {}, { onEvent }).catch(() => {});
    setStatus({ ...state.status, agents: [], mocks: [], questions: [] });
    setConnection((await isBrowserRefused()) ? "unknown" : "down");
    await new Promise((resolve) => setTimeout(resolve, retryMs));
    retryMs = Math.min(2 * retryMs, LONGEST_RETRY_MS);
  }
}

/** Selects the workspace that the link names, or else the one that this tab showed last. */
function restoreSelection() {
  const named = new URLSearchParams(location.search).get("workspace");
  const [path, environment] = named ? [named, ""] : JSON.parse(sessionStorage.getItem("place") ?? '["", ""]');
  // With the path set first, no watch of its files starts before the daemon has answered.
  state.path = path;
  selectWorkspace(path, environment);
  history.replaceState(null, "", `/${location.hash}`);
}

/** @param {typeof state.connection} connection */
function setConnection(connection) {
  if (state.connection === connection) return;
  state.connection = connection;
  if (connection === "up") watchFiles();
  announce("connection");
}

/** @param {ShownStatus} status */
function setStatus(status) {
  state.status = status;
  state.statusAt = Date.now();
  announce("status");
}
