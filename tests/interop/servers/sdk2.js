// A server on the TypeScript SDK 2.x, for both eras. With `http` it listens on loopback and prints its URL.
import { createServer } from "node:http";

import { toNodeHandler } from "@modelcontextprotocol/node";
import { McpServer, createMcpHandler, inputRequired } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

import { BOOKING, listen, offerShop, text } from "./shop.js";

let hasSpecial = false;

function shop() {
  const server = offerShop(new McpServer({ name: "sdk2", version: "1.0.0" }));
  server.registerTool("book", { description: "Reserves a table after asking for the party's size." }, (context) => {
    const answer = context.mcpReq.inputResponses?.party;
    if (!answer) return inputRequired({ inputRequests: { party: inputRequired.elicit(BOOKING) } });
    return text(`${answer.action} ${answer.content?.seats}`);
  });
  const offerSpecial = () => server.registerTool("special", { description: "Names today's dish." }, () => text("leek"));
  if (hasSpecial) offerSpecial();
  server.registerTool("add_special", { description: "Puts one more tool on the list." }, () => {
    hasSpecial = true;
    // Over HTTP each request has a server of its own, so the handler tells the subscribers.
    if (handler) handler.notify.toolsChanged();
    else offerSpecial();
    return text("added");
  });
  return server;
}

const handler = process.argv[2] === "http" ? createMcpHandler(shop) : undefined;
if (handler) listen(createServer(toNodeHandler(handler)));
else serveStdio(shop);
