// What the page knows of each server: its last check, and its watch. Both go on while another view is shown.

import { confirm } from "../lib/dialog.js";
import { call } from "../lib/rpc.js";
import { announce, isProtected, on, state } from "../lib/state.js";

/** @import {Announcement, Failure, Json, LogEntry, Report, Server} from "../lib/types.js" */

const MAX_ANNOUNCEMENTS = 200;

/** @type {Map<string, Session>} */
const sessions = new Map();

/**
 * A server with other settings, or in another environment, starts anew.
 * @param {Server} server
 */
export function sessionOf(server) {
  const key = JSON.stringify([state.path, state.environment, server]);
  const session = sessions.get(key) ?? new Session(server.slug);
  sessions.set(key, session);
  return session;
}

export class Session {
  /** @type {Report | undefined} */
  report;
  /** @type {Failure | undefined} Why no check could be made. */
  failure;
  /** @type {LogEntry[]} */
  messages = [];
  /** @type {Announcement[]} Newest first. */
  announcements = [];
  /** @type {AbortController | undefined} */
  checking;
  /** @type {AbortController | undefined} */
  watching;
  #isOutdated = false;

  /** @param {string} slug */
  constructor(slug) {
    this.slug = slug;
    this.place = { workspace: state.path, environment: state.environment || null };
  }

  /** What every method that reaches the server takes. */
  connect(more = {}) {
    return { server: { saved: this.slug }, ...this.place, timeout_ms: 30_000, verbose: false, trust: false, confirmed: false, fresh: false, ...more };
  }

  /**
   * In a protected environment it asks first, and resolves with `undefined` on a no.
   * @param {string} verb
   */
  async connectAsking(verb, more = {}) {
    const text = `The environment \`${state.environment}\` is protected, so this server may be a production one.`;
    const confirmed = isProtected() && (await confirm(`${verb} in a protected environment?`, text, verb));
    return isProtected() && !confirmed ? undefined : this.connect({ ...more, confirmed });
  }

  /** @param {object | undefined} connect */
  async check(connect) {
    if (!connect) return;
    this.checking?.abort();
    const { signal } = (this.checking = new AbortController());
    /** @type {LogEntry[]} */
    const messages = [];
    announce("server");
    const order = { connect: { ...connect, verbose: true }, quality: true, strict: false };
    const outcome = await call("mcp.check", order, { onEvent: (entry) => messages.push(entry), signal }).then(
      (report) => ({ report, failure: undefined }),
      (failure) => ({ report: undefined, failure }));
    if (signal.aborted) return;
    Object.assign(this, outcome, { messages, checking: undefined });
    announce("server");
    if (this.#isOutdated) this.#readListsAgain();
  }

  #readListsAgain() {
    this.#isOutdated = Boolean(this.checking);
    // It goes over the watch's connection, which the person has confirmed.
    if (!this.checking && this.watching) this.check(this.connect({ confirmed: true }));
  }

  /** @param {object | undefined} connect */
  async watch(connect) {
    if (!connect) return;
    const { signal } = (this.watching = new AbortController());
    announce("server");
    /** @type {(time: string, heard: Json) => void} */
    const hear = (time, heard) => {
      this.announcements = [{ time, heard }, ...this.announcements].slice(0, MAX_ANNOUNCEMENTS);
      if (heard.event === "list-changed" || (heard.event === "watching" && !this.report?.ok)) this.#readListsAgain();
      announce("server");
    };
    const failure = await call("mcp.watch", { connect, keep: false }, { onEvent: ({ heard }) => hear(heard[0], heard[1]), signal }).catch((error) => error);
    if (signal.aborted) return;
    // It is taken up again when the daemon is back, but never by itself in a protected environment.
    this.isInterrupted = failure?.code === "no-daemon" && !isProtected();
    this.watching = undefined;
    hear(new Date().toISOString(), { event: "warning", text: `The watch ended. ${failure?.message ?? ""} ${failure?.hint ?? ""}` });
  }

  unwatch() {
    this.watching?.abort();
    this.watching = undefined;
    announce("server");
  }
}

on(["connection"], () => {
  if (state.connection !== "up") return;
  for (const session of sessions.values()) {
    if (session.failure?.code === "no-daemon") session.failure = undefined;
    if (session.isInterrupted) session.watch(session.connect());
    session.isInterrupted = false;
  }
  announce("server");
});

// An edit elsewhere, such as a new variable, may have removed what kept a check from starting.
on(["workspace"], () => {
  for (const session of sessions.values()) session.failure = undefined;
  announce("server");
});

// A watch that no view can show any more must not keep a server running.
on(["workspace", "place"], () => {
  const current = new Set(state.servers.map(sessionOf));
  for (const [key, session] of sessions) {
    if (current.has(session)) continue;
    [session.checking, session.watching].forEach((work) => work?.abort());
    sessions.delete(key);
  }
});
