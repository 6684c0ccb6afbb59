// What the page knows of each server: its last check, and its watch. Both go on while another view is shown.

import { confirm } from "../lib/dialog.js";
import { call } from "../lib/rpc.js";
import { announce, isProtected, state, subscribe } from "../lib/state.js";

/** @import {Connect, Failure, Heard, LogEntry, Report, SavedServer, WatchEvent} from "../lib/wire.js" */

/** @typedef {{time: string, heard: Heard}} Announcement Something that a watch has heard, with its time in UTC. */

const MAX_ANNOUNCEMENTS = 200;
const DEFAULT_TIMEOUT_MS = 30_000;

/** One server with one set of settings, in one environment. It announces the topic `server` whenever it changes. */
export class ServerSession {
  /** @type {Report | undefined} */
  report;
  /**
   * Why no check could be made.
   * @type {Failure | undefined}
   */
  failure;
  /**
   * The message log of the last check.
   * @type {LogEntry[]}
   */
  messages = [];
  /**
   * What the watch has heard, newest first.
   * @type {Announcement[]}
   */
  announcements = [];
  /**
   * Cancels the check, while one is under way.
   * @type {AbortController | undefined}
   */
  checking;
  /**
   * Ends the watch, while there is one.
   * @type {AbortController | undefined}
   */
  watching;
  /** Whether the watch ended with the daemon, and is to go on once that is back. */
  isWatchInterrupted = false;
  /** Whether the server's lists changed during the check that is under way, so that another has to follow. */
  #isCheckOutdated = false;

  /** @param {string} slug */
  constructor(slug) {
    this.slug = slug;
    this.workspace = state.path;
    this.environment = state.environment || null;
  }

  /**
   * The parameter `connect`, which every method takes that reaches the server.
   * @param {Partial<Connect>} overrides
   * @returns {Connect}
   */
  connect(overrides = {}) {
    return {
      server: { saved: this.slug },
      workspace: this.workspace,
      environment: this.environment,
      timeout_ms: DEFAULT_TIMEOUT_MS,
      verbose: false,
      trust: false,
      confirmed: false,
      fresh: false,
      ...overrides,
    };
  }

  /**
   * Like {@link connect}, but in a protected environment it asks first, and resolves with `undefined` on a no.
   * @param {string} verb What the person is about to do, such as "Call".
   * @param {Partial<Connect>} overrides
   */
  async confirmedConnect(verb, overrides = {}) {
    if (!isProtected()) return this.connect(overrides);
    const text = `The environment \`${state.environment}\` is protected, so this server may be a production one.`;
    const confirmed = await confirm(`${verb} in a protected environment?`, text, verb);
    return confirmed ? this.connect({ ...overrides, confirmed }) : undefined;
  }

  /** Checks the server at the person's wish, over a new connection. */
  async checkAnew() {
    const connect = await this.confirmedConnect("Check", { fresh: true });
    if (connect) await this.check(connect);
  }

  /**
   * Checks the server, in place of any check that is under way.
   * @param {Connect} connect
   */
  async check(connect) {
    this.checking?.abort();
    this.checking = new AbortController();
    const { signal } = this.checking;
    announce("server");

    /** @type {LogEntry[]} */
    const messages = [];
    let report;
    let failure;
    try {
      const params = { connect: { ...connect, verbose: true }, quality: true, strict: false };
      report = await call("mcp.check", params, { onEvent: (entry) => messages.push(entry), signal });
    } catch (error) {
      failure = /** @type {Failure} */ (error);
    }
    if (signal.aborted) return;

    this.report = report;
    this.failure = failure;
    this.messages = messages;
    this.checking = undefined;
    announce("server");
    if (this.#isCheckOutdated) this.#readListsAgain();
  }

  /**
   * Watches the server until {@link unwatch} is called, or the daemon ends the watch.
   * @param {Connect} connect
   */
  async watch(connect) {
    this.watching = new AbortController();
    const { signal } = this.watching;
    announce("server");

    /** @param {WatchEvent} event */
    const onEvent = (event) => {
      if ("heard" in event) this.#hear(...event.heard);
    };
    let failure;
    try {
      await call("mcp.watch", { connect, keep: false }, { onEvent, signal });
    } catch (error) {
      failure = /** @type {Failure} */ (error);
    }
    if (signal.aborted) return;

    // A watch is never taken up again by itself in a protected environment.
    this.isWatchInterrupted = failure?.code === "no-daemon" && !isProtected();
    this.watching = undefined;
    const text = `The watch ended. ${failure?.message ?? ""} ${failure?.hint ?? ""}`;
    this.#hear(new Date().toISOString(), { event: "warning", text });
  }

  unwatch() {
    this.watching?.abort();
    this.watching = undefined;
    announce("server");
  }

  /**
   * @param {string} time
   * @param {Heard} heard
   */
  #hear(time, heard) {
    this.announcements = [{ time, heard }, ...this.announcements].slice(0, MAX_ANNOUNCEMENTS);
    const hasRecovered = heard.event === "watching" && !this.report?.ok;
    if (heard.event === "list-changed" || hasRecovered) this.#readListsAgain();
    announce("server");
  }

  #readListsAgain() {
    this.#isCheckOutdated = Boolean(this.checking);
    // The check goes over the watch's connection, which the person has confirmed.
    if (!this.checking && this.watching) this.check(this.connect({ confirmed: true }));
  }
}

/** @type {Map<string, ServerSession>} */
const sessions = new Map();

/**
 * The session of a server in the selected environment. With other settings, or in another environment, it starts anew.
 * @param {SavedServer} server
 */
export function sessionOf(server) {
  const key = JSON.stringify([state.path, state.environment, server]);
  const session = sessions.get(key) ?? new ServerSession(server.slug);
  sessions.set(key, session);
  return session;
}

subscribe(["connection"], resumeWhenDaemonIsBack);
subscribe(["workspace"], forgetFailures);
subscribe(["workspace", "selection"], endUnlistedSessions);

function resumeWhenDaemonIsBack() {
  if (state.connection !== "up") return;
  for (const session of sessions.values()) {
    if (session.failure?.code === "no-daemon") session.failure = undefined;
    if (session.isWatchInterrupted) session.watch(session.connect());
    session.isWatchInterrupted = false;
  }
  announce("server");
}

/** Lets failed checks run again, since an edit elsewhere, such as a new variable, may have removed the cause. */
function forgetFailures() {
  for (const session of sessions.values()) session.failure = undefined;
  announce("server");
}

/** Ends the sessions that no view can show any more, since their watches must not keep a server running. */
function endUnlistedSessions() {
  const listed = new Set(state.servers.map(sessionOf));
  for (const [key, session] of sessions) {
    if (listed.has(session)) continue;
    session.checking?.abort();
    session.watching?.abort();
    sessions.delete(key);
  }
}
