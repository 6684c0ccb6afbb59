// A scratch state directory, the example workspace and its sample API, for one test.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const target = process.env.CARGO_TARGET_DIR ?? resolve(import.meta.dirname, "../../target");
export const ECHOLOT = join(target, "debug/echolot");
export const API_KEY = "interop-key-5f1c9e27";

export class World {
  #children = [];

  /** @param {import("node:test").TestContext} test Cleans up when it ends. */
  constructor(test) {
    this.folder = mkdtempSync(join(tmpdir(), "echolot-interop-"));
    this.workspace = join(this.folder, "Marina.echolot");
    this.env = {
      PATH: process.env.PATH,
      HOME: this.folder,
      ECHOLOT_HOME: join(this.folder, "state"),
      ECHOLOT_KEYCHAIN: "0",
      ECHOLOT_SECRET_API_KEY: API_KEY,
    };
    test.after(async () => {
      const running = this.#children.filter((child) => child.exitCode === null && child.kill());
      await Promise.all(running.map((child) => once(child, "exit")));
      rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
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
   * Starts a program, and waits until its output matches `ready`.
   * @param {string} program
   * @param {string[]} args
   * @param {RegExp} ready
   * @param {Record<string, string>} env
   * @returns {Promise<RegExpMatchArray>}
   */
  start(program, args, ready, env = {}) {
    const child = spawn(program, args, { cwd: this.folder, env: { ...this.env, ...env } });
    this.#children.push(child);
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
