// The conformance suite's client: the real `echolot`, used as a person would use it.
//
// It adds the server to a workspace, checks it, and uses everything that it offers. Whenever Echolot says that a
// sign-in is required, it signs in and tries again. It does the same in every scenario, and speaks no MCP itself.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

import { ECHOLOT } from "../world.js";

/** The address by which the suite expects a client with a metadata document to go. Nothing fetches it. */
const CLIENT_METADATA_URL = "https://conformance-test.local/client-metadata.json";
const MAX_SIGN_INS = 2;
const METHOD_NOT_FOUND = -32601;
const SAMPLES = { number: 2, integer: 2, boolean: true, string: "text" };

const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const folder = mkdtempSync(join(tmpdir(), "echolot-conformance-"));
const env = {
  ECHOLOT_HOME: join(folder, "state"),
  ECHOLOT_KEYCHAIN: "0",
  ECHOLOT_SECRET_CLIENT: context.client_secret,
};

/**
 * Runs `echolot --json`, and follows a sign-in's address as a browser would.
 * @param {string[]} args
 * @returns {Promise<{ok: boolean, result: any, error: any}>}
 */
async function echolot(...args) {
  const child = spawn(ECHOLOT, ["--json", ...args], { cwd: folder, env, stdio: ["ignore", "pipe", "pipe"] });
  const [stdout, closed] = [text(child.stdout), once(child, "close")];
  let error;
  for await (const line of createInterface({ input: child.stderr })) {
    console.error(line);
    const report = JSON.parse(line);
    if (report.url) await (await fetch(report.url)).text();
    error ??= report.error;
  }
  return { ok: (await closed)[0] === 0, result: JSON.parse((await stdout) || "null"), error };
}

/**
 * @param {string[]} args
 * @returns {Promise<{ok: boolean, result: any, error: any}>}
 */
async function signingIn(...args) {
  for (let signIns = 0; ; signIns++) {
    const outcome = await echolot(...args);
    const isRefused =
      outcome.error?.code === "sign-in-required" || outcome.result?.steps?.some((it) => "challenge" in it);
    if (!isRefused) return outcome;
    if (signIns === MAX_SIGN_INS) throw new Error("Signing in does not help.");
    const signedIn = await echolot("mcp", "sign-in", "peer");
    if (!signedIn.ok) throw new Error(signedIn.error.message);
    const { printed } = signedIn.result;
    if (printed) env[printed.variable] = printed.value;
  }
}

/**
 * @param {{name: string, inputSchema: any}} tool
 * @returns {{name: string, arguments: Record<string, unknown>}}
 */
function sampleCall({ name, inputSchema: { required = [], properties } }) {
  return { name, arguments: Object.fromEntries(required.map((key) => [key, SAMPLES[properties[key].type] ?? {}])) };
}

/** @param {string} url */
async function useServer(url) {
  await echolot("init", ".");
  await echolot("mcp", "add", "peer", "--url", url);
  appendFileSync(join(folder, "workspace.toml"), '\n[[variables]]\nname = "client"\nsecret = true\n');
  const client = context.client_id ? `client-id = "${context.client_id}"\nclient-secret = "{{client}}"` : "";
  appendFileSync(
    join(folder, "mcp-servers/peer.toml"),
    `[oauth]\nclient-metadata-url = "${CLIENT_METADATA_URL}"\n${client}`,
  );

  const { result: report } = await signingIn("mcp", "check", "--server", "peer");
  // Malformed tools fail a check too, but the others can still be called.
  if (!report?.protocol || report.steps.some((step) => step.httpStatus)) throw new Error(JSON.stringify(report));
  const calls = context.toolCalls ?? report.tools.map(sampleCall);
  const uses = [
    ...calls.map((call) => ["--tool", call.name, "--args", JSON.stringify(call.arguments), "--unchecked"]),
    ...report.resources.map(({ uri }) => ["--resource", uri]),
    ...report.prompts.map(({ name }) => ["--prompt", name]),
  ];
  for (const use of uses) {
    const { ok, result, error } = await signingIn("mcp", "call", "peer", "--answer", "defaults", ...use);
    // One scenario lists a tool only to see what is done with its schema.
    if (!ok && result?.error?.code !== METHOD_NOT_FOUND) throw new Error(error.message);
  }
}

try {
  await useServer(process.argv.at(-1));
  console.error("Done.");
} catch (error) {
  console.error(`Gave up: ${JSON.stringify(error.message)}`);
  process.exitCode = 1;
} finally {
  rmSync(folder, { recursive: true, force: true });
}
