// What all views share, and the streams of events that keep it current.

import { call, probe } from "./rpc.js";

/** @import {Failure, Server, Status, Workspace} from "./types.js" */
/** @typedef {"connection" | "status" | "workspace" | "place" | "server"} Topic */

const LONGEST_PAUSE_MS = 3000;

export const state = {
  /** @type {"connecting" | "up" | "down" | "unknown"} */
  connection: "connecting",
  /** @type {Status} */
  status: { workspaces: [], agents: [], mocks: [], questions: [], problems: [] },
  /** When the status came, which its times left count from. */
  statusAt: 0,
  path: "",
  environment: "",
  /** @type {Workspace | undefined} */
  workspace: undefined,
  /** @type {Server[]} */
  servers: [],
  /** @type {Failure | undefined} Why the workspace cannot be read. */
  failure: undefined,
};

const topics = new EventTarget();
let watchingFiles = new AbortController();

/** @type {(topic: Topic) => void} */
export const announce = (topic) => void topics.dispatchEvent(new Event(topic));

/**
 * Runs `listener` now, and on each of the topics until `signal` ends it.
 * @param {Topic[]} names
 * @param {() => unknown} listener
 * @param {AbortSignal} [signal]
 */
export function on(names, listener, signal) {
  for (const name of names) topics.addEventListener(name, listener, { signal });
  listener();
}

export function isProtected() {
  return state.workspace?.environments.some((it) => it.slug === state.environment && it.protected) ?? false;
}

/**
 * @param {string} path
 * @param {string} environment
 */
export function enter(path, environment = "") {
  const hasMoved = path !== state.path;
  Object.assign(state, { path, environment }, hasMoved && { workspace: undefined, servers: [], failure: undefined });
  sessionStorage.setItem("place", JSON.stringify([path, environment]));
  if (hasMoved) watchFiles();
  announce("place");
}

export async function readWorkspace() {
  const workspace = state.path;
  const read = await Promise.all([call("workspace.describe", { workspace }), call("mcp.list", { workspace })]).then(
    ([described, servers]) => ({ workspace: described, servers, failure: undefined }),
    // The servers stay, or a file saved in the middle of an edit would end their watches and calls.
    (failure) => (failure.code === "no-daemon" ? {} : { failure }),
  );
  if (workspace !== state.path) return;
  Object.assign(state, read);
  if (state.environment && state.workspace?.environments.every((it) => it.slug !== state.environment)) enter(workspace);
  announce("workspace");
}

function watchFiles() {
  watchingFiles.abort();
  watchingFiles = new AbortController();
  if (!state.path) return;
  // Its first event says that the watch stands. Where there can be none, the workspace is still read once.
  const options = { onEvent: readWorkspace, signal: watchingFiles.signal };
  call("workspace.watch", { workspace: state.path }, options).catch((failure) => (failure.code === "cancelled" ? undefined : readWorkspace()));
}

/** @param {typeof state.connection} connection */
function setConnection(connection) {
  if (state.connection === connection) return;
  state.connection = connection;
  if (connection === "up") watchFiles();
  announce("connection");
}

/** @param {Status} status */
function setStatus(status) {
  Object.assign(state, { status, statusAt: Date.now() });
  announce("status");
}

/** Follows the daemon for as long as the page is open, across its restarts. */
export async function follow() {
  const named = new URLSearchParams(location.search).get("workspace");
  [state.path, state.environment] = named ? [named, ""] : JSON.parse(sessionStorage.getItem("place") ?? '["", ""]');
  enter(state.path, state.environment);
  history.replaceState(null, "", `/${location.hash}`);
  for (let pause = 250; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    /** @param {Status} status */
    const onEvent = (status) => {
      pause = 125;
      if (!state.path && status.workspaces[0]) enter(status.workspaces[0]);
      setStatus(status);
      setConnection("up");
    };
    await call("daemon.watch", {}, { onEvent }).catch(() => {});
    setStatus({ ...state.status, agents: [], mocks: [], questions: [] });
    setConnection((await probe()) === "unknown" ? "unknown" : "down");
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}
