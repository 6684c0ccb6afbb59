//! An MCP client over stdio, the same for Echolot and its peer.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

/// A running MCP server, and the calls to it, each of which is timed.
pub struct Client {
    pub server: Child,
    /// The time from the server's start to its answer to `tools/list`.
    pub ready_after: Duration,
    output: BufReader<ChildStdout>,
    last_id: u64,
}

impl Client {
    pub fn start(mut command: Command) -> Self {
        let started = Instant::now();
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self { server, ready_after: Duration::ZERO, output, last_id: 0 };
        let own = json!({"name": "bench", "version": "1"});
        client.request("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": own}));
        client.write(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string());
        let before = started.elapsed();
        let (listed, time) = client.request("tools/list", json!({}));
        assert!(listed["tools"][0]["name"].is_string(), "{listed}");
        client.ready_after = before + time;
        client
    }

    /// Returns the JSON in the result's text, and the time of the round trip.
    pub fn call(&mut self, tool: &str, arguments: Value) -> (Value, Duration) {
        let (answer, time) = self.attempt(tool, arguments);
        assert!(answer["error"].is_null(), "{answer}");
        (answer, time)
    }

    /// Does what `call` does, for a call that may fail.
    pub fn attempt(&mut self, tool: &str, arguments: Value) -> (Value, Duration) {
        let (result, time) = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        (serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap(), time)
    }

    /// Times a call whose result is not JSON. The result's text must hold `expected`.
    pub fn time_call(&mut self, tool: &str, arguments: Value, expected: &str) -> Duration {
        let (result, time) = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        assert!(result["content"][0]["text"].as_str().is_some_and(|text| text.contains(expected)), "{result}");
        time
    }

    /// Sends a saved request, whose check must pass.
    pub fn send(&mut self, path: &str) -> (Value, Duration) {
        let (sent, time) = self.call("send_request", json!({"path": path}));
        assert!(sent["status"] == 200 && sent["checks"] == json!([]), "{sent}");
        (sent, time)
    }

    fn request(&mut self, method: &str, params: Value) -> (Value, Duration) {
        self.last_id += 1;
        let message = json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string();
        let started = Instant::now();
        self.write(&message);
        loop {
            let line = (&mut self.output).lines().next().expect("the server answers").unwrap();
            let time = started.elapsed();
            let mut answer: Value = serde_json::from_str(&line).unwrap();
            if answer["id"] == self.last_id {
                assert!(answer["result"].is_object(), "{answer}");
                return (answer["result"].take(), time);
            }
        }
    }

    fn write(&mut self, message: &str) {
        self.server.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.server.stdin = None;
        let _ = self.server.wait();
    }
}
