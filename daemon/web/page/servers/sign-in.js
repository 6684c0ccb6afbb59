// Signing in to a server with OAuth, and out again.

import { dialog, showFailure, showMessage } from "../lib/dialog.js";
import { button, fill, h, link } from "../lib/dom.js";
import { card, facts, prose, warningNotice } from "../lib/parts.js";
import { call } from "../lib/rpc.js";

/** @import {Invitation, KeptIn, Report, SignInEvent} from "../lib/wire.js" */
/** @import {ServerSession} from "./session.js" */

const SIGN_IN_TIMEOUT_MS = 300_000;
/** @type {Partial<Record<KeptIn, string>>} */
const STORAGE_NOTES = {
  keyring: "It is kept in the system keyring.",
  daemon: "There is no keyring, so it lasts until the daemon stops.",
};

/**
 * Signs the person in, with a dialog that leads to the server's own page, and then checks the server again.
 * @param {ServerSession} session
 */
export async function signIn(session) {
  const connect = await session.confirmedConnect("Sign in");
  if (!connect) return;
  const content = h("div", "stack", h("p", "muted", "Looking for the server's sign-in…"));
  // The dialog and the call end together, whichever of them ends first.
  const ended = new AbortController();
  dialog("Sign in", content, [{ label: "Cancel" }], ended.signal).then(() => ended.abort());

  /** @param {SignInEvent} event */
  const onEvent = (event) => {
    if ("invitation" in event) showInvitation(content, event.invitation.invitation);
  };
  const params = {
    ...accountParams(session),
    force: true,
    print: false,
    verbose: false,
    timeout_ms: SIGN_IN_TIMEOUT_MS,
  };
  const signedIn = await call("sign-in", params, { onEvent, signal: ended.signal }).catch(showFailure);
  ended.abort();
  if (!signedIn) return;

  session.check(connect);
  const text = `You are signed in at \`${signedIn.issuer}\`. ${STORAGE_NOTES[signedIn.keptIn] ?? ""}`;
  showMessage("Signed in", [h("p", {}, prose(text)), ...signedIn.warnings.map(warningNotice)]);
}

/**
 * Asks whether to forget the server's sign-in, does so, and then checks the server again.
 * @param {ServerSession} session
 */
export async function signOut(session) {
  const text = session.environment
    ? "Echolot forgets this environment's sign-in."
    : "Echolot forgets this server's sign-ins, in every environment.";
  const run = () => call("sign-out", accountParams(session));
  const signedOut = await dialog(
    "Sign out?",
    h("p", {}, text),
    [{ label: "Cancel" }, { label: "Sign out", tone: "danger", run }]);
  if (!signedOut) return;
  if (signedOut.forgotten === 0) showMessage("Nothing to forget", h("p", {}, "No sign-in was stored for this server."));
  else session.checkAnew();
}

/** @param {Report} report */
export function needsSignIn(report) {
  return report.steps.some((step) => step.signInRequired);
}

/** @param {ServerSession} session */
export function signInCard(session) {
  const signInButton = button("Sign in", () => signIn(session), { class: "primary", "data-key": "sign-in-card" });
  const text = "This server asks for OAuth. You sign in on its own page, and the token goes to no other server.";
  return card("Sign in required", signInButton, h("p", "body", text));
}

/** @param {ServerSession} session */
function accountParams({ slug, workspace, environment }) {
  return { account: { server: slug }, workspace, environment };
}

/**
 * @param {HTMLElement} container
 * @param {Invitation} invitation
 */
function showInvitation(container, { url, scopes }) {
  fill(container,
    facts([["Host", h("strong", {}, new URL(url).host)], ["Scopes", scopes.join(" ")]]),
    h("div", "row", link(url, "Open the sign-in page", { class: "button primary" })),
    h("p", "muted", "This closes once you have finished there."));
  container.querySelector("a")?.focus();
}
