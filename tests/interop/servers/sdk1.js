// A server on the TypeScript SDK 1.x. With `http` or `sse` it listens on loopback and prints its URL.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";

import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";

import { BOOKING, listen, offerShop, text } from "./shop.js";

function shop() {
  const server = offerShop(new McpServer({ name: "sdk1", version: "1.0.0" }));
  server.registerTool("book", { description: "Reserves a table after asking for the party's size." }, async () => {
    const answer = await server.server.elicitInput(BOOKING);
    return text(`${answer.action} ${answer.content?.seats}`);
  });
  return server;
}

const sessions = new Map();

async function streamable(request, response) {
  let transport = sessions.get(request.headers["mcp-session-id"]);
  if (!transport) {
    const onsessioninitialized = (id) => sessions.set(id, transport);
    transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID, onsessioninitialized });
    await shop().connect(transport);
  }
  await transport.handleRequest(request, response);
}

async function legacy(request, response) {
  const session = sessions.get(new URL(request.url, "http://localhost").searchParams.get("sessionId"));
  if (session) return session.handlePostMessage(request, response);
  if (request.method !== "GET") return response.writeHead(405).end();
  const transport = new SSEServerTransport("/messages", response);
  sessions.set(transport.sessionId, transport);
  await shop().connect(transport);
}

const handler = { http: streamable, sse: legacy }[process.argv[2]];
if (handler) listen(createServer(handler));
else await shop().connect(new StdioServerTransport());
