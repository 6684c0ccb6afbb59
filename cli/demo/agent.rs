//! A small MCP client that starts `echolot mcp serve` as a real one would.

use std::path::Path;
use std::process::Stdio;

use echolot_proto::{Error, Result, VERSION};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use crate::invocation::Invocation;

pub struct Agent {
    server: Child,
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
    last_id: u64,
}

impl Agent {
    pub async fn connect(invocation: &Invocation, workspace: &Path) -> Result<Self> {
        let mut command = Command::new(&invocation.program);
        command.args(["mcp", "serve"]).arg(workspace).kill_on_drop(true);
        command.env_clear().envs(&invocation.caller.environment).current_dir(&invocation.caller.directory);
        let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut server = started.map_err(|cause| Error::io("start `echolot mcp serve`", cause))?;
        let (input, output) =
            server.stdin.take().zip(server.stdout.take()).ok_or_else(|| Error::internal("no pipes"))?;
        Ok(Self { server, input, output: BufReader::new(output).lines(), last_id: 0 })
    }

    /// Returns the result's text, which is all that a model would get.
    pub async fn call(&mut self, tool: &str, arguments: &Value) -> Result<String> {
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
        let text = answer["result"]["content"][0]["text"].as_str();
        text.map(str::to_owned).ok_or_else(|| Error::internal(format_args!("the server answered `{line}`")))
    }

    pub async fn disconnect(mut self) {
        drop(self.input);
        let _ = self.server.wait().await;
    }
}
