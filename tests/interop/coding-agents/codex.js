// How to run Codex against the stand-in model, and how a model uses its tools. A model calls them from JavaScript.

import { join } from "node:path";

import { textOf } from "./model.js";

/** @type {import("./agent.js").Client} */
export const codex = {
  name: "Codex",
  command: "codex",
  program: join(import.meta.dirname, "../node_modules/@openai/codex/bin/codex.js"),
  shellMark: /^CODEX_THREAD_ID=\S+$/m,
  settingsFile: ".codex/config.toml",
  plainSandbox: 'sandbox_mode = "workspace-write"\n',

  environment: { STAND_IN_KEY: "made-up-key" },

  // Codex has a sandbox by default. It is turned off where `setup` has not set one up, since that is the harder case.
  launch: (modelUrl, isSandboxed) => ({
    args: [
      ...["exec", "--skip-git-repo-check"],
      ...(isSandboxed ? [] : ["--sandbox", "danger-full-access"]),
      ...["--config", 'model_provider="stand-in"'],
      ...["--config", `model_providers.stand-in={name="Stand-in", base_url="${modelUrl}/v1", env_key="STAND_IN_KEY"}`],
      ...["--config", "check_for_update_on_startup=false"],
      ...["--config", "analytics.enabled=false"],
      "Go on.",
    ],
    env: {},
  }),

  api: {
    path: "/v1/responses",
    events(id, call) {
      const item = call
        ? { type: "custom_tool_call", call_id: id, name: "exec", input: call.script }
        : { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] };
      return [
        { type: "response.created", response: { id } },
        { type: "response.output_item.done", item },
        { type: "response.completed", response: { id } },
      ];
    },
    result(request, id) {
      const result = request.input.find((item) => item.type === "custom_tool_call_output" && item.call_id === id);
      return result && textOf(result.output);
    },
  },

  shell: (model, command) =>
    runScript(
      model,
      `let step = await tools.exec_command(${JSON.stringify({ cmd: command })});
       let output = step.output;
       while (step.session_id) {
         step = await tools.write_stdin({ session_id: step.session_id });
         output += step.output;
       }
       text(output);`,
    ),

  // Codex reads files with its shell.
  read(model, file) {
    return this.shell(model, `cat '${file}'`);
  },

  write(model, file, content) {
    const lines = content.replace(/\n$/, "").split("\n");
    const patch = ["*** Begin Patch", `*** Add File: ${file}`, ...lines.map((line) => `+${line}`), "*** End Patch"];
    return runScript(model, `text(await tools.apply_patch(${JSON.stringify(patch.join("\n"))}));`);
  },

  tool: (model, server, tool, input) =>
    runScript(
      model,
      `const result = await tools.mcp__${server.replaceAll("-", "_")}__${tool}(${JSON.stringify(input)});
       text(result.content[0].text);`,
    ),
};

/**
 * @param {import("./model.js").StandInModel} model
 * @param {string} script
 * @returns {Promise<string>} What the script has printed, without Codex's own heading.
 */
async function runScript(model, script) {
  const result = await model.call({ script: `// @exec: {"yield_time_ms": 120000}\n${script}` });
  return result.replace(/^Script completed\n.*?Output:\n+/s, "");
}
