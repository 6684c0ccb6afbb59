import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { ECHOLOT, World } from "./world.js";

test("the bundle tool accepts both kinds of manifest", (t) => {
  const world = new World(t);
  world.run("init", "--example");
  mkdirSync(join(world.folder, "server"));
  copyFileSync(ECHOLOT, join(world.folder, "server/echolot"));
  const manifest = join(world.folder, "manifest.json");
  for (const options of [[], ["-w", world.workspace]]) {
    writeFileSync(manifest, world.run("mcp", "setup", "mcpb", ...options));
    const mcpb = join(import.meta.dirname, "node_modules/.bin/mcpb");
    assert.match(execFileSync(mcpb, ["validate", manifest], { encoding: "utf8" }), /validation passes/);
  }
});
