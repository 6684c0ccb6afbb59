// What the servers on both TypeScript SDKs offer. shop.py offers the same.
import { z } from "zod";

export const BOOKING = {
  message: "How many are coming?",
  requestedSchema: { type: "object", properties: { seats: { type: "integer" } }, required: ["seats"] },
};

export const text = (text) => ({ content: [{ type: "text", text }] });

export function offerShop(server) {
  const inputSchema = z.object({
    prices: z.array(z.number()).describe("The price of each dish."),
    tip: z.number().int().optional().describe("What to add on top."),
  });
  const bill = { description: "Adds up a bill.", inputSchema, outputSchema: z.object({ result: z.number() }) };
  server.registerTool("total", bill, ({ prices, tip }) => {
    const result = prices.reduce((sum, price) => sum + price, tip ?? 0);
    return { ...text(String(result)), structuredContent: { result } };
  });
  server.registerResource("menu", "shop://menu", {}, (uri) => ({ contents: [{ uri: uri.href, text: "soup" }] }));
  server.registerPrompt("greet", { argsSchema: { name: z.string() } }, ({ name }) => ({
    messages: [{ role: "user", content: { type: "text", text: `Greet ${name}` } }],
  }));
  return server;
}

export function listen(server) {
  server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}/mcp`));
}
