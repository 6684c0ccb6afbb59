//! The same work by Echolot and by another program. Every run's answer is checked, so that none is fast by failing.

use std::process::Command;
use std::time::Duration;

use serde_json::{Map, Value, json};

use crate::api::SECRET;
use crate::client::Client;
use crate::figures::{self, in_turns, median, memory_beside, processor_time, resident, time_beside};
use crate::lab::{Background, Lab, finish};

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");
const PEERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/bench/peers");
/// In one turn.
const ROUND_TRIPS: usize = 25;
const IDLE: Duration = Duration::from_secs(30);

pub fn check(lab: &Lab) {
    let (_server, url) = everything(lab);
    let own = lab.echolot(&["mcp", "check", "--url", &url, "--json"]);
    let theirs = npm(lab, "mcp-inspector", &["--cli", &url, "--method", "tools/list"]);
    let [own, theirs] = lab.time([own, theirs], "get-sum");
    time_beside("`mcp check --url` on server-everything", own, "Inspector `--cli --method tools/list`", theirs);
}

pub fn call(lab: &Lab) {
    let (_server, url) = everything(lab);
    lab.write_workspace(10, 3);
    let file = everything_file();
    finish(&mut lab.echolot(&["mcp", "add", "stdio", "--", "node", &file, "stdio"]), "Added");
    lab.write("mcp-servers/http.toml", format!("url = '{url}'"));
    let servers = json!({"stdio": {"command": "node", "args": [file, "stdio"]}, "http": {"type": "http", "url": url}});
    lab.write("mcp.json", json!({"mcpServers": servers}));
    let (daemon, mcpdo) = (lab.daemon(), Mcpdo(lab));
    let pids = [daemon.0.id(), mcpdo.connect("stdio")];
    let memory =
        |when| memory_beside(&format!("The daemon's memory {when}"), resident(pids[0]), "`mcpdo`", resident(pids[1]));
    let calls = |server: &str, transport: &str| {
        let own = lab.echolot(&["mcp", "call", server, "--tool", "get-sum", "-a", "a=2", "-a", "b=3"]);
        let theirs = npm(lab, "mcpdo", &[&format!("@{server}"), "tools/call", "get-sum", "a:=2", "b:=3"]);
        let [own, theirs] = lab.time([own, theirs], "is 5");
        time_beside(&format!("Warm `mcp call` through the daemon, to a server on {transport}"), own, "`mcpdo`", theirs);
    };
    calls("stdio", "stdio");
    memory("with a workspace and that connection");
    mcpdo.connect("http");
    calls("http", "HTTP");

    // Both tidy up for a while after their last client.
    std::thread::sleep(IDLE);
    let before = pids.map(processor_time);
    std::thread::sleep(IDLE);
    memory("with both connections, after an idle minute");
    let [own, theirs] = [0, 1].map(|n| figures::time(processor_time(pids[n]).saturating_sub(before[n])));
    println!("| Its processor time in the last 30 s of that | {own} | `mcpdo` | {theirs} | |");
}

pub fn serve(lab: &Lab) {
    const PEER: &str = "`FastMCP.from_openapi`";
    lab.write_workspace(10, 3);
    let answers = json!({"200": {"description": "The items"}});
    let operation = |n| (format!("/items/{n}"), json!({"get": {"operationId": format!("r{n}"), "responses": answers}}));
    let (info, paths) = (json!({"title": "Items", "version": "1"}), (0..10).map(operation).collect::<Map<_, _>>());
    lab.write("openapi.json", json!({"openapi": "3.1.0", "info": info, "servers": [{"url": lab.api}], "paths": paths}));
    let script = format!("{PEERS}/from_openapi.py");
    let peer = || Client::start(lab.program(format!("{PEERS}/.venv/bin/python"), &[&script, "openapi.json", SECRET]));

    let (their_start, mut client) = (median(lab.runs, || peer().ready_after), peer());
    let mut their_call = || {
        let (answer, time) = client.call("r3", json!({}));
        assert_eq!(answer["items"][2]["id"], 2, "{answer}");
        time
    };
    let mut measure = |mode: &str| {
        let (start, mut client) = (median(lab.runs, || lab.agent().ready_after), lab.agent());
        time_beside(&format!("`serve`, from its start to `tools/list`, {mode}"), start, PEER, their_start);
        let sends = || median(ROUND_TRIPS, || client.send("r3").1);
        let [own, theirs] = in_turns(lab.runs, sends, || median(ROUND_TRIPS, &mut their_call));
        time_beside(&format!("`send_request` round trip, {mode}"), own, PEER, theirs);
    };
    measure("headless");
    let _daemon = lab.daemon();
    measure("with the daemon");
}

/// curl's time is nearly all the server's, so the ratio depends on the server.
pub fn run(lab: &Lab) {
    run_against(lab, "");
    let (_server, url) = Background::start(lab.program("node", &[&format!("{PEERS}/express.js"), &lab.api]), "http://");
    run_against(&lab.with_api(&url), ", from Express");
}

fn run_against(lab: &Lab, server: &str) {
    const REQUESTS: usize = 200;
    lab.write_workspace(REQUESTS, 3);
    let urls: Vec<_> = (0..REQUESTS).map(|n| format!("{}/items/3?r{n}", lab.api)).collect();
    let test = "pm.test('three items', () => pm.expect(pm.response.json().items.length).to.equal(3));";
    let item = |url| json!({"request": {"method": "GET", "url": url}, "event": [{"listen": "test", "script": {"exec": [test]}}]});
    let auth = json!({"type": "bearer", "bearer": [{"key": "token", "value": SECRET}]});
    let items: Vec<_> = urls.iter().map(item).collect();
    lab.write("collection.json", json!({"info": {"name": "Items"}, "auth": auth, "item": items}));

    let mut curl = lab.program("curl", &["--silent", "--fail", "--fail-early", "--oauth2-bearer", SECRET]);
    curl.args(&urls);
    assert_eq!(finish(&mut curl, "item 2").0.matches("item 2").count(), REQUESTS);
    let mut newman = npm(lab, "newman", &["run", "collection.json"]);
    assert_eq!(finish(&mut newman, "assertions").0.matches("three items").count(), REQUESTS);
    let (of_newman, passed) =
        (median(lab.runs.div_ceil(4), || finish(&mut newman, "assertions").1), format!("{REQUESTS} passed"));
    let mut measure = |mode: &str| {
        let run = || finish(&mut lab.echolot(&["run"]), &passed).1;
        let [own, of_curl] = in_turns(lab.runs, run, || finish(&mut curl, "item 2").1);
        for (peer, theirs) in [("curl, without checks", of_curl), ("newman", of_newman)] {
            time_beside(&format!("`run`, {REQUESTS} GETs with a check each{server}, {mode}"), own, peer, theirs);
        }
    };
    measure("headless");
    let _daemon = lab.daemon();
    measure("with the daemon");
}

pub fn plugin(lab: &Lab) {
    lab.write_workspace(10, 3);
    let server = everything_file();
    finish(&mut lab.echolot(&["mcp", "add", "all", "--agent-tools", "--", "node", &server, "stdio"]), "Added");
    let calls = |mut client: Client, tool| {
        move || median(ROUND_TRIPS, || client.time_call(tool, json!({"a": 2, "b": 3}), "is 5"))
    };
    let measure = |mode: &str| {
        let direct = Client::start(lab.program("node", &[&server, "stdio"]));
        let [own, direct] = in_turns(lab.runs, calls(lab.agent(), "all_get_sum"), calls(direct, "get-sum"));
        let work = format!("A plugin's call, with gate, redaction and history, {mode}");
        time_beside(&work, own, "server-everything itself", direct);
    };
    measure("headless");
    let _daemon = lab.daemon();
    measure("with the daemon");
}

fn everything_file() -> String {
    format!("{PEERS}/node_modules/@modelcontextprotocol/server-everything/dist/index.js")
}

fn npm(lab: &Lab, program: &str, arguments: &[&str]) -> Command {
    lab.program(format!("{PEERS}/node_modules/.bin/{program}"), arguments)
}

/// With its URL.
fn everything(lab: &Lab) -> (Background, String) {
    let loopback = format!("{TESTS}/interop/servers/loopback.js");
    let server = everything_file();
    Background::start(lab.program("node", &["--import", &loopback, &server, "streamableHttp"]), "http://127.0.0.1")
}

/// Its daemon detaches itself, so it is asked to stop.
struct Mcpdo<'a>(&'a Lab);

impl Mcpdo<'_> {
    /// Returns the daemon's process id.
    fn connect(&self, server: &str) -> u32 {
        finish(&mut npm(self.0, "mcpdo", &["connect", server, "--config", "mcp.json"]), &format!("@{server}"));
        let (status, _) = finish(&mut npm(self.0, "mcpdo", &["daemon", "status", "--format", "json"]), "pid");
        serde_json::from_value(serde_json::from_str::<Value>(&status).unwrap()["pid"].take()).unwrap()
    }
}

impl Drop for Mcpdo<'_> {
    fn drop(&mut self) {
        let _ = npm(self.0, "mcpdo", &["daemon", "stop"]).output();
    }
}
