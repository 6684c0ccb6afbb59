// A real Meilisearch on loopback, with a master key and without analytics.

import { randomBytes } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";

import { eventually, freePort, jsonApi } from "./world.js";

const MEILISEARCH = join(import.meta.dirname, ".meilisearch/bin/meilisearch");

/**
 * @param {import("./world.js").World} world Its files go into the world's folder, and it ends with the test.
 * @returns {Promise<{url: string, key: string, api: (path: string, body?: object) => Promise<any>}>}
 */
export async function startMeilisearch(world) {
  const folder = join(world.folder, "meilisearch");
  mkdirSync(folder);
  const address = `127.0.0.1:${await freePort()}`;
  const key = randomBytes(16).toString("hex");
  const server = world.spawn(MEILISEARCH, ["--no-analytics", "--http-addr", address, "--master-key", key], {}, folder);
  server.stdout.resume();
  server.stderr.resume();

  const url = `http://${address}`;
  const api = jsonApi(url, `Bearer ${key}`);
  await eventually(async () => (await api("/health")).status === "available");
  return { url, key, api };
}

/** The one operation that the tests use. Meilisearch does not serve a spec of its own. */
export const SEARCH_SPEC = {
  openapi: "3.1.0",
  info: { title: "Meilisearch", version: "1" },
  security: [{ Bearer: [] }],
  components: { securitySchemes: { Bearer: { type: "http", scheme: "bearer" } } },
  paths: {
    "/indexes/{index_uid}/search": {
      get: {
        tags: ["Search"],
        operationId: "search_with_url_query",
        summary: "Search an index",
        parameters: [
          { name: "index_uid", in: "path", required: true, schema: { type: "string" } },
          { name: "q", in: "query", schema: { type: "string" } },
          { name: "offset", in: "query", schema: { type: "integer" } },
        ],
        responses: { 200: { description: "What was found." } },
      },
    },
  },
};
