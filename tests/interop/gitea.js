// A real Gitea on loopback, offline, with one user and a token.

import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { eventually, freePort, jsonApi } from "./world.js";

const GITEA = join(import.meta.dirname, ".gitea/bin/gitea");
export const OWNER = "dev";

/**
 * @param {import("./world.js").World} world Gitea's files go into its folder, and Gitea ends with its test.
 * @returns {Promise<{url: string, token: string, api: (path: string, body?: object) => Promise<any>}>} `api` reads
 *   past Echolot, or posts a body.
 */
export async function startGitea(world) {
  const folder = join(world.folder, "gitea");
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  mkdirSync(folder);
  writeFileSync(join(folder, "app.ini"), settings(folder, port));
  const where = ["--work-path", folder, "--config", join(folder, "app.ini")];
  const env = { PATH: process.env.PATH, HOME: folder, USER: OWNER, GITEA_I_AM_BEING_UNSAFE_RUNNING_AS_ROOT: "true" };
  const gitea = (...args) => execFileSync(GITEA, [...where, ...args], { env, encoding: "utf8" });

  gitea("migrate");
  gitea("admin", "user", "create", "--username", OWNER, "--random-password", "--email", "dev@example.com", "--must-change-password=false");
  const printed = gitea("admin", "user", "generate-access-token", "--username", OWNER, "--scopes", "all", "--raw");
  const [token] = printed.match(/\b[0-9a-f]{40}\b/);
  const server = world.spawn(GITEA, [...where, "web"], env);
  server.stdout.resume();
  server.stderr.resume();

  const api = jsonApi(`${url}/api/v1`, `token ${token}`);
  await eventually(async () => (await api("/user")).login === OWNER);
  return { url, token, api };
}

/** @type {(folder: string, port: number) => string} */
const settings = (folder, port) => `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = ${folder}/gitea.db
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Error
`;
