// Loaded before server-everything, which would listen on every interface and on a fixed port.
import { Server } from "node:net";

const listen = Server.prototype.listen;
Server.prototype.listen = function () {
  const path = process.argv.includes("sse") ? "sse" : "mcp";
  return listen.call(this, 0, "127.0.0.1", () => console.log(`http://127.0.0.1:${this.address().port}/${path}`));
};
