//! `cargo bench --bench measure`: the figures in `docs/performance.md`. Memory is read from `/proc`, so it needs Linux.

#![allow(clippy::unwrap_used, clippy::print_stdout, reason = "a benchmark prints, and fails by panicking")]

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

const SECRET: &str = "bench-secret-0123456789";

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    let (folder, url) = (scratch.path(), start_api());
    for size in [10, 1_000] {
        write_workspace(&folder.join(size.to_string()), &url, size);
    }
    measure_start(folder, "headless");
    measure_sends(folder, "headless", None);
    echolot(folder, &["daemon", "start"]).output().unwrap();
    measure_start(folder, "daemon");
    // A new process, since the peak counts from its start.
    let started = echolot(folder, &["daemon", "restart", "--json"]).output().unwrap();
    measure_sends(folder, "daemon", serde_json::from_slice::<Value>(&started.stdout).unwrap()["pid"].as_u64());
    echolot(folder, &["daemon", "stop"]).output().unwrap();
}

fn measure_start(folder: &Path, mode: &str) {
    for size in ["10", "1000"] {
        report(&format!("{mode}: start to tools/list, {size} requests"), 51, || {
            let started = Instant::now();
            let mut server = Server::start(folder, size);
            assert!(server.request("tools/list", json!({}))["tools"].is_array());
            started.elapsed()
        });
    }
}

fn measure_sends(folder: &Path, mode: &str, daemon: Option<u64>) {
    let mut server = Server::start(folder, "10");
    report(&format!("{mode}: send_request round trip"), 501, || server.timed("send_request", json!({"path": "r0"})).1);

    let (sent, time) = server.timed("send_request", json!({"path": "huge"}));
    assert!(sent["size"].as_u64() >= Some(100_000_000) && sent["checks"][0]["passed"] == true, "{sent}");
    println!("{mode}: 100 MB response, redacted, stored, checked and outlined: {time:.2?}");
    for (kind, query) in [("jsonpath", "$.items[?@.id == 900000]"), ("regex", "item 900000"), ("jq", ".items | length")]
    {
        let (found, time) = server.timed("query_response", json!({"handle": sent["handle"], kind: query}));
        assert_eq!(found["count"], 1);
        println!("{mode}: {kind} on it: {time:.2?}");
    }
    println!("{mode}: peak memory of `serve`: {} MiB", peak_memory(server.child.id().into()));
    daemon.iter().for_each(|pid| println!("{mode}: peak memory of the daemon: {} MiB", peak_memory(*pid)));
}

fn report(what: &str, runs: usize, run: impl FnMut() -> Duration) {
    let mut times: Vec<_> = std::iter::repeat_with(run).take(runs).collect();
    times.sort();
    println!("{what}: median {:.2?}, slowest {:.2?} of {runs}", times[runs / 2], times[runs - 1]);
}

fn peak_memory(pid: u64) -> u64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse::<u64>().unwrap() / 1024
}

fn echolot(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_echolot"));
    command.args(arguments).current_dir(folder).env_clear();
    command.envs([("ECHOLOT_HOME", "state"), ("ECHOLOT_KEYCHAIN", "0"), ("ECHOLOT_SECRET_TOKEN", SECRET)]);
    command
}

fn write_workspace(folder: &Path, url: &str, size: usize) {
    let write = |file: &str, text: &str| {
        fs::create_dir_all(folder.join(file).parent().unwrap())
            .and_then(|()| fs::write(folder.join(file), text))
            .unwrap();
    };
    let variables = format!(r#"variables = [{{name = "base", value = "{url}"}}, {{name = "token", secret = true}}]"#);
    write("workspace.toml", &(variables + "\n[auth]\ntype = \"bearer\"\ntoken = \"{{token}}\"\n"));
    write("environments/dev.toml", "");
    write("environments/prod.toml", "protected = true");
    let check = "\n[[assertions]]\ntarget = \"json\"\npath = \"$.items.length\"\ncheck = \"at-least\"\nexpected = 1\n";
    write("requests/huge.req.toml", &format!("url = \"{{{{base}}}}/huge\"{check}"));
    (0..size - 1)
        .for_each(|n| write(&format!("requests/r{n}.req.toml"), &format!("url = \"{{{{base}}}}/{n}\"{check}")));
}

/// Each item has escapes in it, and every thousandth the secret, so that redaction has real work.
fn start_api() -> String {
    let items = |count: usize| {
        let item = |id: usize| {
            let note = if id.is_multiple_of(1_000) { SECRET } else { r#"say \"hi\" \u00e9 a%20b"# };
            format!(r#"{{"id":{id},"name":"item {id}","price":{}.5,"tags":["a","b"],"note":"{note}"}}"#, id % 900)
        };
        let body = format!(r#"{{"items":[{}]}}"#, (0..count).map(item).collect::<Vec<_>>().join(","));
        Arc::new(format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len()))
    };
    let (small, huge) = (items(3), items(1_030_000));
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let (small, huge) = (small.clone(), huge.clone());
            std::thread::spawn(move || {
                let lines = BufReader::new(stream.try_clone().unwrap()).lines().map_while(Result::ok);
                for request in lines.filter(|line| line.starts_with("GET ")) {
                    stream.write_all(if request.contains("/huge") { &huge } else { &small }.as_bytes()).unwrap();
                }
            });
        }
    });
    url
}

struct Server {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Server {
    fn start(folder: &Path, workspace: &str) -> Self {
        let mut command = echolot(folder, &["mcp", "serve", workspace]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut server = Self { output: BufReader::new(child.stdout.take().unwrap()), child };
        let client = json!({"name": "bench", "version": "1"});
        server
            .request("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}));
        server.write(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        server
    }

    fn write(&mut self, message: &Value) {
        self.child.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.write(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let line = (&mut self.output).lines().next().unwrap().unwrap();
        serde_json::from_str::<Value>(&line).unwrap()["result"].take()
    }

    fn timed(&mut self, tool: &str, arguments: Value) -> (Value, Duration) {
        let started = Instant::now();
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        assert_ne!(result["isError"], true, "{result}");
        (serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap(), started.elapsed())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.stdin = None;
        let _ = self.child.wait();
    }
}
