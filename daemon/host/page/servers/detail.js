// One server: its heading, and the cards from top to bottom.

import { button, fill, h } from "../lib/dom.js";
import { badge, empty, problem } from "../lib/parts.js";
import { isProtected, state } from "../lib/state.js";
import { connectionCard, serverCard } from "./cards/connection.js";
import { liveCard } from "./cards/live.js";
import { messagesCard } from "./cards/messages.js";
import { offerCards } from "./cards/offers.js";
import { qualityCard } from "./cards/quality.js";
import { commandLine, reviewCard } from "./cards/review.js";
import { trialCard } from "./cards/trial.js";
import { deleteServer, editServer } from "./editor.js";
import { needsSignIn, signIn, signInCard, signOut } from "./sign-in.js";

/** @import {Offer, Server} from "../lib/types.js" */
/** @import {Session} from "./session.js" */

/**
 * `update` builds anew only the cards whose data has changed, so that what is typed into the others stays.
 * @param {Server} server
 * @param {Session} session
 * @param {(offer: Offer) => void} open
 */
export function detail(server, session, open) {
  const [actions, checked, live, messages] = [h("div", "tools"), h("div", "cards"), h("div", "cards"), h("div", "cards")];
  const [trial, filters] = [trialCard(session), new Map()];
  const address = server.transport === "http" ? server.url : commandLine(server);
  const heading = h("header", "heading", h("div", {}, h("h1", {}, server.name), h("p", { class: "mono muted", title: address }, address)), actions);
  const isUsable = !server.review && !server.error;
  const check = async () => session.check(await session.connectAsking("Check", { fresh: true }));
  /** @type {{report?: unknown, failure?: unknown, idle?: boolean, announcements?: unknown[]}} */
  let shown = {};

  const cards = () => {
    const { report, failure, checking } = session;
    if (server.error) return problem(server.error);
    if (server.review) return reviewCard(server, server.review);
    if (failure) return problem(failure);
    if (!report && checking) return empty("Checking…", "A local server may take a while at its first start.");
    if (!report) return empty("Not checked", isProtected() ? "Nothing connects by itself in a protected environment." : "", button("Check now", check, { class: "primary" }));
    return [
      needsSignIn(report) && signInCard(session),
      h("div", "pair", connectionCard(report), serverCard(report)),
      ...offerCards(report, filters, open),
      report.quality && report.tools.length > 0 && qualityCard(report.quality, session),
      report.tools.length > 0 && trial,
    ];
  };

  const update = () => {
    const { report, failure, checking, watching, announcements } = session;
    if (isUsable && !report && !failure && !checking && !isProtected() && state.connection === "up") return void session.check(session.connect());
    const watch = async () => (watching ? session.unwatch() : session.watch(await session.connectAsking("Watch")));
    const canSignIn = isUsable && server.transport === "http";
    fill(actions,
      checking && badge("checking…"),
      button("Check", check, { class: "primary", disabled: !isUsable, title: "Connects anew, which restarts a local server" }),
      button(watching ? "Watching" : "Watch", watch, { "data-key": "watch", "aria-pressed": String(Boolean(watching)), disabled: !isUsable }),
      canSignIn && [button("Sign in", () => signIn(session), { class: "quiet" }), button("Sign out", () => signOut(session), { class: "quiet" })],
      button("Edit", () => editServer(server), { class: "quiet", disabled: Boolean(server.error) }),
      button("Delete", () => deleteServer(server), { class: "quiet" }));
    const idle = !report && !checking;
    if (report !== shown.report || failure !== shown.failure || idle !== shown.idle) {
      fill(checked, cards());
      fill(messages, session.messages.length > 0 && messagesCard(session.messages));
    }
    if (announcements !== shown.announcements) fill(live, announcements.length > 0 && liveCard(announcements));
    if (announcements.length > 0 && shown.announcements?.length === 0) live.scrollIntoView({ block: "nearest", behavior: "smooth" });
    shown = { report, failure, idle, announcements };
  };
  return { element: [heading, checked, live, messages], update };
}
