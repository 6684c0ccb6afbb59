// A scratch state directory, the example workspace and its sample API, for one test.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const target = process.env.CARGO_TARGET_DIR ?? resolve(import.meta.dirname, "../../target");
export const ECHOLOT = join(target, "debug/echolot");
export const API_KEY = "interop-key-5f1c9e27";

// Only at the very end, since an agent outlives its test's daemon and goes on writing until its client is closed.
const folders = [];
process.on("exit", () => folders.forEach((folder) => rmSync(folder, { recursive: true, force: true, maxRetries: 5 })));

export class World {
  #children = [];

  /**
   * @param {import("node:test").TestContext} test Cleans up when it ends.
   * @param {string} parent Where the world's folder is made.
   */
  constructor(test, parent = tmpdir()) {
    this.folder = mkdtempSync(join(parent, "echolot-interop-"));
    folders.push(this.folder);
    this.workspace = join(this.folder, "Marina.echolot");
    /** The folder that an agent works in. */
    this.project = this.folder;
    this.env = {
      PATH: process.env.PATH,
      HOME: this.folder,
      ECHOLOT_HOME: join(this.folder, "state"),
      ECHOLOT_KEYCHAIN: "0",
      ECHOLOT_SECRET_API_KEY: API_KEY,
    };
    test.after(async () => {
      const running = this.#children.filter((child) => child.kill());
      // One that a test has stopped could not end.
      running.forEach((child) => child.kill("SIGCONT"));
      await Promise.all(running.map((child) => once(child, "exit")));
    });
  }

  /**
   * Runs `echolot` to its end, and returns its standard output.
   * @param {string[]} args
   * @returns {string}
   */
  run(...args) {
    return execFileSync(ECHOLOT, args, { cwd: this.folder, env: this.env, encoding: "utf8", stdio: "pipe" });
  }

  /**
   * Runs one of a person's decisions, which needs a terminal.
   * @param {string[]} args
   */
  decide(...args) {
    const command = [ECHOLOT, ...args].map((word) => `'${word}'`).join(" ");
    execFileSync("script", ["--quiet", "--return", "--command", command, "/dev/null"], { cwd: this.folder, env: this.env });
  }

  /**
   * Runs `echolot` to its end, whether or not it succeeds.
   * @param {string[]} args
   * @param {string} input
   * @returns {Promise<{code: number, stdout: string, stderr: string}>}
   */
  async attempt(args, input = "") {
    const child = this.spawn(ECHOLOT, args);
    // A command that fails early reads none of it.
    child.stdin.on("error", () => {}).end(input);
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    return { code, stdout, stderr };
  }

  /**
   * Starts a program that ends with the test at the latest.
   * @param {string} program
   * @param {string[]} args
   * @param {Record<string, string>} env
   * @param {string} cwd
   * @returns {import("node:child_process").ChildProcessWithoutNullStreams}
   */
  spawn(program, args, env = {}, cwd = this.folder) {
    const child = spawn(program, args, { cwd, env: { ...this.env, ...env } });
    this.#children.push(child);
    return child;
  }

  /**
   * Starts a program, and waits until its output matches `ready`.
   * @param {string} program
   * @param {string[]} args
   * @param {RegExp} ready
   * @param {Record<string, string>} env
   * @returns {Promise<RegExpMatchArray>}
   */
  start(program, args, ready, env = {}) {
    const child = this.spawn(program, args, env);
    return new Promise((resolve, reject) => {
      let output = "";
      const read = (chunk) => {
        const match = (output += chunk).match(ready);
        if (match) resolve(match);
      };
      child.stdout.on("data", read);
      child.stderr.on("data", read);
      child.on("exit", () => reject(new Error(`${program} ended early:\n${output}`)));
    });
  }

  /**
   * @param {string} file Relative to the workspace.
   * @param {string} content
   */
  write(file, content) {
    mkdirSync(dirname(join(this.workspace, file)), { recursive: true });
    writeFileSync(join(this.workspace, file), content);
  }

  /**
   * @param {string[]} secrets
   * @returns {string[]} The files that hold one of them, a keyring's own included.
   */
  filesWith(secrets) {
    const files = readdirSync(this.folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const paths = files.map((entry) => join(entry.parentPath, entry.name));
    return paths.filter((path) => secrets.some((secret) => readFileSync(path).includes(secret)));
  }

  /** Writes the example workspace, pointed at a sample API of this test's own. */
  async startExample() {
    const [, port] = await this.start(ECHOLOT, ["demo", "--api", "0"], /127\.0\.0\.1:(\d+)\./);
    this.run("init", "--example");
    const manifest = join(this.workspace, "workspace.toml");
    writeFileSync(manifest, readFileSync(manifest, "utf8").replace(":4010", `:${port}`));
  }

  async startDaemon() {
    await this.start(ECHOLOT, ["daemon", "run"], /is listening/);
  }
}

/** @param {() => unknown} holds Is asked until it is true. An exception counts as false. */
export async function eventually(holds) {
  for (let tries = 0; tries < 600; tries++) {
    if (
      await Promise.resolve()
        .then(holds)
        .catch(() => false)
    )
      return;
    await sleep(100);
  }
  throw new Error(`It never held that ${holds}`);
}

/** @returns {Promise<number>} */
export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/**
 * Reaches a server past Echolot, to prepare it or to see what has arrived.
 * @param {string} base
 * @param {string} authorization
 * @returns {(path: string, body?: object) => Promise<any>} It reads a path, or posts a body to it.
 */
export function jsonApi(base, authorization) {
  const headers = { authorization, "content-type": "application/json" };
  return async (path, body) => {
    const response = await fetch(`${base}${path}`, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
    return response.json();
  };
}
