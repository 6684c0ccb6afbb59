// A stand-in for a vendor's model. It makes the tool calls that a test asks for, and keeps all that it is sent.

import { EventEmitter, on, once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/**
 * A vendor's streaming API.
 * @typedef {object} ModelApi
 * @property {string} path Where a client asks for the model's next turn.
 * @property {(id: string, call?: object) => object[]} events A turn that makes `call`, or else ends the conversation.
 * @property {(request: any, id: string) => string | undefined} result What a request says that call `id` gave.
 */

export class StandInModel {
  /** @type {string[]} The headers and the body of every request. */
  received = [];
  #api;
  #server = createServer((request, response) => this.#receive(request, response));
  #arrivals = new EventEmitter();
  #turns = on(this.#arrivals, "turn");
  /** The request that the client waits for an answer to. */
  #openTurn;
  #calls = 0;

  /**
   * @param {import("node:test").TestContext} test
   * @param {ModelApi} api
   * @returns {Promise<StandInModel>}
   */
  static async start(test, api) {
    const model = new StandInModel();
    model.#api = api;
    test.after(() => model.#server.close().closeAllConnections());
    await once(model.#server.listen(0, "127.0.0.1"), "listening");
    return model;
  }

  get url() {
    return `http://127.0.0.1:${this.#server.address().port}`;
  }

  /** Waits until the client asks for the model's next turn. */
  async awaitTurn() {
    [this.#openTurn] = (await this.#turns.next()).value;
  }

  /**
   * @param {object} call A tool call in the API's own form, without an id.
   * @returns {Promise<string>} What the client reports back.
   */
  async call(call) {
    const id = `call_${++this.#calls}`;
    this.#answer(this.#api.events(id, call));
    await this.awaitTurn();
    const result = this.#api.result(this.#openTurn.request, id);
    if (result === undefined) throw new Error(`The client did not report on ${JSON.stringify(call)}`);
    return result;
  }

  endConversation() {
    this.#answer(this.#api.events("end"));
  }

  async #receive(request, response) {
    const body = await text(request);
    this.received.push(`${request.url}\n${request.rawHeaders.join("\n")}\n${body}`);
    if (request.url.split("?")[0] !== this.#api.path) return response.writeHead(404).end();
    this.#arrivals.emit("turn", { request: JSON.parse(body), response });
  }

  #answer(events) {
    const lines = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    this.#openTurn.response.writeHead(200, { "content-type": "text/event-stream" }).end(lines.join(""));
  }
}

/**
 * @param {string | {text?: string}[]} content A tool's result, which both vendors give as a text or as a list of parts.
 * @returns {string}
 */
export function textOf(content) {
  return typeof content === "string" ? content : content.map((part) => part.text ?? "").join("\n");
}
