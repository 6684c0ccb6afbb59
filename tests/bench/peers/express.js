// The benchmark's three items, from a common web framework. Prints its URL.

import express from "express";

const items = await (await fetch(`${process.argv[2]}/items/3`)).json();
const server = express()
  .get("/items/:count", (_, response) => response.json(items))
  .listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
