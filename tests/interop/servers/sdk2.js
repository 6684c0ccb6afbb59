// A server on the TypeScript SDK 2.x, for both eras. With `http` it listens on loopback and prints its URL.
import { createServer } from "node:http";

import { toNodeHandler } from "@modelcontextprotocol/node";
import { McpServer, createMcpHandler, inputRequired } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

import { BOOKING, listen, offerShop, text } from "./shop.js";

function shop() {
  const server = offerShop(new McpServer({ name: "sdk2", version: "1.0.0" }));
  server.registerTool("book", { description: "Reserves a table after asking for the party's size." }, (context) => {
    const answer = context.mcpReq.inputResponses?.party;
    if (!answer) return inputRequired({ inputRequests: { party: inputRequired.elicit(BOOKING) } });
    return text(`${answer.action} ${answer.content?.seats}`);
  });
  return server;
}

if (process.argv[2] === "http") listen(createServer(toNodeHandler(createMcpHandler(shop))));
else serveStdio(shop);
