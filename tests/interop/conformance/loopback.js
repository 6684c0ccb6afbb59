// Loaded before the conformance suite, whose mock servers would listen on every interface.
import { Server } from "node:net";

Server.prototype.listen = function (port, ...rest) {
  // The suite reads the port at once, and `listen` with a host would first look that up.
  this._listen2("127.0.0.1", port, 4);
  rest.filter((each) => typeof each === "function").forEach((callback) => this.once("listening", callback));
  return this;
};
