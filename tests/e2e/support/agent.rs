//! An MCP client over raw lines.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use super::{WAIT_TIMEOUT, assert_has, leaks, wait_for};

/// Whether a client opens a session with `initialize`, or says who it is in each request.
#[derive(Clone, Copy, PartialEq)]
pub enum Era {
    Session,
    Stateless,
}

/// An MCP client, with the `mcp serve` process that it talks to.
pub struct Agent {
    child: Child,
    input: Option<ChildStdin>,
    output: Receiver<String>,
    stderr: PathBuf,
    era: Era,
    /// What the client tells the server that it can do.
    pub capabilities: Value,
    last_id: u64,
    /// What arrived while something else was waited for.
    inbox: Vec<Value>,
}

/// The result of a tool call, with its one text block read as JSON.
#[derive(Debug)]
pub struct ToolResult {
    pub is_error: bool,
    pub json: Value,
}

impl ToolResult {
    /// Holds every tool to the shape and the size of a result.
    pub fn of(answer: &Value) -> Self {
        let result = &answer["result"];
        let has_masking_note =
            result["content"][1]["text"].as_str().is_some_and(|text| text.starts_with(r#"{"masked""#));
        let block_count = 1 + usize::from(has_masking_note);
        assert_eq!(result["content"].as_array().map(Vec::len), Some(block_count), "not one block: {answer}");
        let text = result["content"][0]["text"].as_str().unwrap();
        assert!(text.chars().count() <= 20_000 && result.get("structuredContent").is_none());
        Self { is_error: result["isError"] == true, json: serde_json::from_str(text).unwrap() }
    }

    #[track_caller]
    pub fn ok(self) -> Value {
        assert!(!self.is_error, "{}", self.json);
        self.json
    }

    #[track_caller]
    pub fn fails(self, parts: &[&str]) {
        assert!(self.is_error, "{}", self.json);
        assert_has(self.json, parts);
    }
}

impl Agent {
    pub fn start(mut command: Command, stderr: PathBuf, era: Era) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::create(&stderr).unwrap())
            .spawn()
            .unwrap();
        let (lines, output) = mpsc::channel();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        std::thread::spawn(move || {
            for line in stdout.lines().map_while(Result::ok) {
                if lines.send(line).is_err() {
                    break;
                }
            }
        });
        Self {
            input: child.stdin.take(),
            child,
            output,
            stderr,
            era,
            capabilities: json!({}),
            last_id: 0,
            inbox: Vec::new(),
        }
    }

    /// Returns the result of `initialize` or `server/discover`.
    pub fn handshake(&mut self) -> Value {
        if self.era == Era::Stateless {
            return self.request("server/discover", json!({}))["result"].take();
        }
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": self.capabilities, "clientInfo": {"name": "test-agent", "version": "1"}});
        let result = self.request("initialize", hello)["result"].take();
        self.notify("notifications/initialized", json!({}));
        result
    }

    pub fn write_line(&mut self, line: impl AsRef<[u8]>) {
        self.input.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write_line(json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// Sends a request without waiting, and returns its id.
    pub fn begin(&mut self, method: &str, mut params: Value) -> u64 {
        if self.era == Era::Stateless {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = "2026-07-28".into();
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = self.capabilities.clone();
            params["_meta"]["io.modelcontextprotocol/clientInfo"] = json!({"name": "test-agent", "version": "1"});
        }
        self.last_id += 1;
        self.write_line(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string());
        self.last_id
    }

    /// The first message that `wanted` takes. Every line on standard output must be a JSON-RPC message.
    pub fn receive(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.inbox.iter().position(&wanted) {
                return self.inbox.remove(index);
            }
            let line = self
                .output
                .recv_timeout(WAIT_TIMEOUT)
                .unwrap_or_else(|_| panic!("no answer; stderr:\n{}", self.stderr()));
            leaks::assert_none_in("an agent's input", line.as_bytes());
            let message: Value = serde_json::from_str(&line).unwrap();
            assert_eq!(message["jsonrpc"], "2.0", "{line}");
            self.inbox.push(message);
        }
    }

    /// Drops what arrived and was not waited for.
    pub fn forget(&mut self) {
        self.inbox.clear();
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.receive(|message| message["id"] == id)
    }

    pub fn begin_call(&mut self, tool: &str, arguments: Value) -> u64 {
        self.begin(
            "tools/call",
            json!({"name": tool, "arguments": arguments, "_meta": {"progressToken": self.last_id}}),
        )
    }

    pub fn end_call(&mut self, id: u64) -> ToolResult {
        ToolResult::of(&self.receive(|message| message["id"] == id))
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> ToolResult {
        let id = self.begin_call(tool, arguments);
        self.end_call(id)
    }

    pub fn send(&mut self, arguments: Value) -> ToolResult {
        self.call("send_request", arguments)
    }

    /// Waits for a call that has answered with a pending id.
    pub fn settle(&mut self, mut pending: Value) -> ToolResult {
        loop {
            let mut result = self.call("await_approval", json!({"id": pending}));
            let Some(next) = result.json.get_mut("pending") else { return result };
            pending = next.take();
        }
    }

    pub fn tools(&mut self) -> Vec<Value> {
        self.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().clone()
    }

    pub fn tool_names(&mut self) -> Vec<String> {
        self.tools().iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
    }

    /// Waits until a tool is listed, and returns its definition.
    pub fn tool(&mut self, name: &str) -> Value {
        wait_for(name, || self.tools().into_iter().find(|tool| tool["name"] == name))
    }

    pub fn stderr(&self) -> String {
        std::fs::read_to_string(&self.stderr).unwrap()
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        wait_for("the server to end", || self.child.try_wait().unwrap()).code()
    }
}

/// Dropping an agent kills its server, as a client that crashes would.
impl Drop for Agent {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
