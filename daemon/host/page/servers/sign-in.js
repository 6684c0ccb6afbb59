import { dialog, showFailure } from "../lib/dialog.js";
import { button, fill, h, link } from "../lib/dom.js";
import { card, facts, prose, warning } from "../lib/parts.js";
import { call } from "../lib/rpc.js";

/** @import {Json, Report} from "../lib/types.js" */
/** @import {Session} from "./session.js" */

/** @type {Record<string, string>} */
const KEPT = { keyring: "It is kept in the system keyring.", daemon: "There is no keyring, so it lasts until the daemon stops." };

/** @param {Report} report */
export function needsSignIn(report) {
  return report.steps.some((step) => step.status === "failed" && step.detail.startsWith("Sign in required"));
}

/** @param {Session} session */
export function signInCard(session) {
  return card("Sign in required", button("Sign in", () => signIn(session), { class: "primary", "data-key": "sign-in-card" }),
    h("p", "body", "This server asks for OAuth. You sign in on its own page, and the token goes to no other server."));
}

/** @param {Session} session */
export async function signIn(session) {
  const connect = await session.connectAsking("Sign in");
  if (!connect) return;
  const [content, ended] = [h("div", "stack", h("p", "muted", "Looking for the server's sign-in…")), new AbortController()];
  /** @param {Json} event */
  const onEvent = (event) => {
    if (!event.invitation) return;
    const { url, scopes } = event.invitation.invitation;
    fill(content, facts([["Host", h("strong", {}, new URL(url).host)], ["Scopes", scopes.join(" ")]]),
      h("div", "row", link(url, "Open the sign-in page", { class: "button primary" })), h("p", "muted", "This closes once you have finished there."));
    content.querySelector("a")?.focus();
  };
  dialog("Sign in", content, [{ label: "Cancel" }], ended.signal).then(() => ended.abort());
  const order = { account: { server: session.slug }, ...session.place, force: true, print: false, verbose: false, timeout_ms: 300_000 };
  const signedIn = await call("sign-in", order, { onEvent, signal: ended.signal }).catch(showFailure);
  ended.abort();
  if (!signedIn) return;
  session.check(connect);
  const text = `You are signed in at \`${signedIn.issuer}\`. ${KEPT[signedIn.keptIn] ?? ""}`;
  dialog("Signed in", [h("p", {}, prose(text)), ...signedIn.warnings.map(warning)], [{ label: "Close", tone: "primary" }]);
}

/** @param {Session} session */
export async function signOut(session) {
  const run = () => call("sign-out", { account: { server: session.slug }, ...session.place });
  const text = session.place.environment ? "Echolot forgets this environment's sign-in." : "Echolot forgets this server's sign-ins, in every environment.";
  const outcome = await dialog("Sign out?", h("p", {}, text), [{ label: "Cancel" }, { label: "Sign out", tone: "danger", run }]);
  if (outcome?.forgotten === 0) dialog("Nothing to forget", h("p", {}, "No sign-in was stored for this server."), [{ label: "Close", tone: "primary" }]);
  else if (outcome) session.check(await session.connectAsking("Check", { fresh: true }));
}
