// A command in a person's terminal, which `script` provides.

import { once } from "node:events";
import { stripVTControlCharacters } from "node:util";

import { eventually } from "../world.js";

export class Terminal {
  #child;
  #ending;
  #unread = "";

  /**
   * @param {import("../world.js").World} world
   * @param {string} command A line for the shell.
   * @param {string} cwd
   */
  constructor(world, command, cwd) {
    this.#child = world.spawn("script", ["--quiet", "--return", "--command", command, "/dev/null"], {}, cwd);
    this.#child.stdout.on("data", (chunk) => (this.#unread += chunk));
    this.#ending = once(this.#child, "close");
  }

  /**
   * Waits until the terminal shows `pattern`.
   * @param {RegExp} pattern
   * @returns {Promise<string>} All that it has shown since the last wait.
   */
  async shows(pattern) {
    const shown = () => stripVTControlCharacters(this.#unread);
    await eventually(() => pattern.test(shown())).catch(() => {
      throw new Error(`The terminal never showed ${pattern}, but:\n${shown()}`);
    });
    const text = shown();
    this.#unread = "";
    return text;
  }

  /** @param {string} line */
  type(line) {
    this.#child.stdin.write(`${line}\n`);
  }

  /** @returns {Promise<{code: number, output: string}>} The exit code, and what was shown since the last wait. */
  async ended() {
    const [code] = await this.#ending;
    return { code, output: stripVTControlCharacters(this.#unread) };
  }
}
