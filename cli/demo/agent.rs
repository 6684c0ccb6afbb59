//! A small MCP client that starts `echolot mcp serve` as a real one would.

use std::path::Path;
use std::process::Stdio;

use echolot_proto::{Error, Result, VERSION};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use crate::invocation::Invocation;

/// The client that plays the agent. It makes one call at a time, in the stateless protocol.
pub struct ScriptedAgent {
    server: Child,
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
    last_id: u64,
}

impl ScriptedAgent {
    pub async fn connect(invocation: &Invocation, workspace: &Path) -> Result<Self> {
        let mut command = Command::new(&invocation.program);
        command.args(["mcp", "serve"]).arg(workspace).kill_on_drop(true);
        command.env_clear().envs(&invocation.caller.environment).current_dir(&invocation.caller.directory);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut server = command.spawn().map_err(|cause| Error::io("start `echolot mcp serve`", cause))?;
        let input = server.stdin.take().ok_or_else(|| Error::internal("no pipes"))?;
        let output = server.stdout.take().ok_or_else(|| Error::internal("no pipes"))?;
        Ok(Self { server, input, output: BufReader::new(output).lines(), last_id: 0 })
    }

    /// Calls a tool, and returns the JSON in the result's text, which is all that a model would get.
    pub async fn call(&mut self, tool: &str, arguments: &Value) -> Result<Value> {
        let lost = |cause| Error::io("talk to `echolot mcp serve`", cause);
        self.last_id += 1;
        let request = json!({"jsonrpc": "2.0", "id": self.last_id, "method": "tools/call", "params": {
            "name": tool,
            "arguments": arguments,
            "_meta": {
                "io.modelcontextprotocol/protocolVersion": "2026-07-28",
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": {"name": "demo-agent", "version": VERSION},
            },
        }});
        self.input.write_all(format!("{request}\n").as_bytes()).await.map_err(lost)?;
        let line = self.output.next_line().await.map_err(lost)?.unwrap_or_default();
        let answer: Value = serde_json::from_str(&line).unwrap_or_default();
        let Some(text) = answer["result"]["content"][0]["text"].as_str() else {
            return Err(Error::internal(format_args!("the server answered `{line}`")));
        };
        serde_json::from_str(text).map_err(Error::internal)
    }

    /// Closes the server's input, and waits for the server to end.
    pub async fn disconnect(mut self) {
        drop(self.input);
        let _ = self.server.wait().await;
    }
}
