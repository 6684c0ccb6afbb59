// A GNOME Keyring on a session bus of its own, inside a world's folder.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

import { eventually } from "./world.js";

const SERVICE = ["--dest=org.freedesktop.secrets", "/org/freedesktop/secrets"];

export class Keyring {
  #world;
  #daemon;

  /**
   * Starts the bus alone, and points the world's commands at it.
   * @param {import("./world.js").World} world
   * @returns {Promise<Keyring>}
   */
  static async onNewBus(world) {
    const [address, config] = [`unix:path=${world.folder}/bus`, join(world.folder, "bus.conf")];
    // It names no folder of services, so the bus starts nothing by itself.
    const policy =
      '<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>';
    writeFileSync(config, `<busconfig><type>session</type><listen>${address}</listen>${policy}</busconfig>`);
    await world.start("dbus-daemon", [`--config-file=${config}`, "--nofork", "--print-address"], /unix:/);
    delete world.env.ECHOLOT_KEYCHAIN;
    Object.assign(world.env, { DBUS_SESSION_BUS_ADDRESS: address, XDG_RUNTIME_DIR: world.folder });
    const keyring = new Keyring();
    keyring.#world = world;
    return keyring;
  }

  /** Starts it unlocked, with whatever it held when it last ran. */
  async start() {
    if (this.#daemon?.kill()) await once(this.#daemon, "exit");
    this.#daemon = this.#world.spawn("gnome-keyring-daemon", ["--foreground", "--unlock", "--components=secrets"]);
    this.#daemon.stdin.end("password");
    await eventually(() => this.#call("ReadAlias", "string:default").includes("collection/login"));
  }

  lock() {
    this.#call("Lock", "array:objpath:/org/freedesktop/secrets/collection/login");
  }

  /** @param {"SIGSTOP" | "SIGCONT"} signal */
  signal(signal) {
    this.#daemon.kill(signal);
  }

  /** @returns {number} How many items Echolot has in it. */
  count() {
    return this.#call("SearchItems", "dict:string:string:service,echolot").split("object path").length - 1;
  }

  /**
   * @param {string} method
   * @param {string} argument
   * @returns {string}
   */
  #call(method, argument) {
    const args = ["--session", "--print-reply", ...SERVICE, `org.freedesktop.Secret.Service.${method}`, argument];
    return execFileSync("dbus-send", args, { env: this.#world.env, encoding: "utf8", stdio: "pipe" });
  }
}
