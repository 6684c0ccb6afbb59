// How to run Claude Code against the stand-in model, and how a model uses its tools.

import { join } from "node:path";

import { textOf } from "./model.js";

const PACKAGE = `@anthropic-ai/claude-code-${process.platform}-${process.arch}`;

/** @type {import("./agent.js").Client} */
export const claudeCode = {
  name: "Claude Code",
  command: "claude",
  program: join(import.meta.dirname, "../node_modules", PACKAGE, "claude"),
  shellMark: /^CLAUDE_CODE_CHILD_SESSION=1$/m,
  settingsFile: ".claude/settings.json",
  plainSandbox: JSON.stringify({ sandbox: { enabled: true, failIfUnavailable: true } }),

  environment: {
    ANTHROPIC_API_KEY: "made-up-key",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    DISABLE_AUTOUPDATER: "1",
    DISABLE_TELEMETRY: "1",
  },

  // The person has allowed the shell and the editor. Echolot's tools are allowed only by what `setup` writes.
  launch: (modelUrl) => ({
    args: ["--print", "Go on.", "--permission-mode", "default", "--allowedTools", "Bash,Read,Edit,Write"],
    env: { ANTHROPIC_BASE_URL: modelUrl },
  }),

  api: {
    path: "/v1/messages",
    events(id, call) {
      const usage = { input_tokens: 1, output_tokens: 1 };
      const block = call ? { type: "tool_use", id, name: call.name, input: {} } : { type: "text", text: "" };
      const delta = call
        ? { type: "input_json_delta", partial_json: JSON.stringify(call.input) }
        : { type: "text_delta", text: "Done." };
      return [
        { type: "message_start", message: { id: `msg_${id}`, type: "message", role: "assistant", content: [], usage } },
        { type: "content_block_start", index: 0, content_block: block },
        { type: "content_block_delta", index: 0, delta },
        { type: "content_block_stop", index: 0 },
        { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
        { type: "message_stop" },
      ];
    },
    result(request, id) {
      const result = request.messages.flatMap((message) => message.content).find((part) => part.tool_use_id === id);
      return result && textOf(result.content);
    },
  },

  shell: (model, command) => model.call({ name: "Bash", input: { command } }),

  read: (model, file) => model.call({ name: "Read", input: { file_path: file } }),

  async write(model, file, content) {
    // Claude Code replaces only a file that the model has read.
    await this.read(model, file);
    return model.call({ name: "Write", input: { file_path: file, content } });
  },

  tool: (model, server, tool, input) => model.call({ name: `mcp__${server}__${tool}`, input }),
};
