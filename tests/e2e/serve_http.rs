//! `mcp serve --http`, spoken to over raw TCP so that a test decides every header and when to hang up.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Child;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{Mode, ToolResult, WAIT_TIMEOUT, World, assert_has, leaks, wait_for};

/// A running `mcp serve --http`.
struct Server {
    child: Child,
    address: String,
    token: String,
}

impl Server {
    fn start(world: &World, options: &[&str]) -> Self {
        let log = world.path().join("http.log");
        let mut command = world.command(&[&["mcp", "serve", "--http", "0"], options].concat());
        let child = command.stderr(File::create(&log).unwrap()).spawn().unwrap();
        let banner = wait_for("the banner", || fs::read_to_string(&log).ok().filter(|text| text.lines().count() > 2));
        let between = |start, end| banner.split_once(start).unwrap().1.split_once(end).unwrap().0.to_owned();
        let address = between("Echolot MCP server for Shop at http://", "/mcp (policy ");
        Self { child, address, token: between("Clients send the header  Authorization: Bearer ", "\n") }
    }

    /// Sends a POST without waiting. `changed` replaces default headers, and an empty value removes one.
    fn begin(&self, changed: &[(&str, &str)], body: &str) -> TcpStream {
        let bearer = format!("Bearer {}", self.token);
        let length = body.len().to_string();
        let defaults = [
            ("Host", self.address.as_str()),
            ("Authorization", &bearer),
            ("Accept", "application/json, text/event-stream"),
            ("Content-Type", "application/json"),
            ("Content-Length", &length),
        ];
        let kept = defaults.iter().filter(|(name, _)| changed.iter().all(|(other, _)| other != name));
        let headers = kept.chain(changed).filter(|(_, value)| !value.is_empty());
        let head: String = headers.map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(WAIT_TIMEOUT)).unwrap();
        // With HTTP/1.0, the answer comes unchunked. A server that refuses early may not read it all.
        let _ = write!(stream, "POST /mcp HTTP/1.0\r\n{head}\r\n{body}");
        stream
    }

    fn post(&self, changed: &[(&str, &str)], body: &str) -> String {
        finish(self.begin(changed, body))
    }

    /// Opens a session, and returns its id.
    fn initialize(&self) -> String {
        let response = self.post(&[], &initialize());
        let session = response.split_once("mcp-session-id: ").unwrap().1.lines().next().unwrap().to_owned();
        self.post(&[("Mcp-Session-Id", &session)], r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
        session
    }

    fn begin_send(&self, session: Option<&str>, arguments: Value) -> TcpStream {
        let mut call = json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "send_request", "arguments": arguments}});
        if let Some(session) = session {
            return self.begin(&[("Mcp-Session-Id", session)], &call.to_string());
        }
        call["params"]["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
        let headers =
            [("MCP-Protocol-Version", "2026-07-28"), ("Mcp-Method", "tools/call"), ("Mcp-Name", "send_request")];
        self.begin(&headers, &call.to_string())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn initialize() -> String {
    let params = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "web-agent", "version": "1"}});
    json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}).to_string()
}

fn finish(mut stream: TcpStream) -> String {
    let mut response = Vec::new();
    let _ = stream.read_to_end(&mut response);
    leaks::assert_none_in("an HTTP response", &response);
    String::from_utf8(response).unwrap()
}

fn result(stream: TcpStream) -> ToolResult {
    let response = finish(stream);
    let message = response.lines().rfind(|line| line.contains(r#""id":2"#)).unwrap_or_else(|| panic!("{response}"));
    ToolResult::of(&serde_json::from_str(message.trim_start_matches("data:")).unwrap())
}

#[test]
fn both_eras_share_one_agent_connection() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.manifest("[agents]\nmax-requests = 2");
        let mut server = Server::start(&world, &["--verbose"]);
        let session = server.initialize();
        for session in [Some(session.as_str()), None] {
            assert_eq!(result(server.begin_send(session, json!({"url": "{{base}}/forms.json"}))).ok()["status"], 200);
        }
        result(server.begin_send(None, json!({"path": "ping"}))).fails(&["max-requests"]);

        kill_process(Pid::from_child(&server.child), Signal::TERM).unwrap();
        assert_eq!(wait_for("the server to end", || server.child.try_wait().unwrap()).code(), Some(0));
        assert_has(fs::read_to_string(world.path().join("http.log")).unwrap(), &["→ {", "← {", "max-requests"]);
        wait_for("the port to close", || TcpStream::connect(&server.address).err());
    }
}

#[test]
fn the_token_the_host_and_the_origin_are_checked() {
    let mut world = World::new(Mode::Headless);
    world.set("ECHOLOT_MCP_TOKEN", "chosen-by-the-person");
    let server = Server::start(&world, &[]);
    assert!(server.token == "chosen-by-the-person" && server.address.starts_with("127.0.0.1:"));
    let own_origin = format!("http://{}", server.address);
    for (header, status) in [
        (("Authorization", ""), "401"),
        (("Authorization", "Bearer chosen-by-the"), "401"),
        (("Host", "rebound.example"), "403"),
        (("Origin", "https://page.example"), "403"),
        (("Origin", "http://127.0.0.1:1"), "403"),
        (("Origin", "null"), "403"),
        (("Origin", &own_origin), "200"),
    ] {
        assert_eq!(&server.post(&[header], &initialize())[9..12], status, "{header:?}");
    }
    assert_eq!(&server.post(&[], "{not json")[9..10], "4");
    assert_eq!(&server.post(&[], &" ".repeat((8 << 20) + 1))[9..12], "413");
    server.initialize();
    world
        .run(&["mcp", "serve", "--http", server.address.rsplit(':').next().unwrap()])
        .is(1, &[&server.address, "another port"]);
}

#[test]
fn a_client_that_hangs_up_withdraws_its_question_in_both_eras() {
    let world = World::new(Mode::Daemon);
    let server = Server::start(&world, &[]);
    let session = server.initialize();
    let post = json!({"path": "ping", "method": "POST"});
    for session in [Some(session.as_str()), None] {
        let stream = server.begin_send(session, post.clone());
        world.question();
        drop(stream);
        wait_for("the question to go", || world.questions().is_empty().then_some(()));
    }
    let stream = server.begin_send(Some(&session), post);
    assert_eq!(world.answer(&["allow"])["client"], "web-agent");
    result(stream).ok();
    assert_eq!(world.api.lines(), ["POST /ping"]);
}

#[test]
fn echolots_own_listener_is_never_a_target() {
    let world = World::new(Mode::Daemon);
    world.manifest("[agents]\nallowed-hosts = [\"127.0.0.1\", \"localhost\"]");
    let server = Server::start(&world, &[]);
    for address in [server.address.clone(), server.address.replace("127.0.0.1", "localhost")] {
        let url = format!("http://{address}/mcp");
        result(server.begin_send(None, json!({"url": url}))).fails(&["own listener"]);
        world.agent(&[]).send(json!({"url": format!("{{{{base}}}}/redirect?to={url}")})).fails(&["own listener"]);
    }
}

#[test]
fn the_port_the_token_and_sessions_outlive_the_daemon() {
    let mut world = World::new(Mode::Daemon);
    world.request("order", "POST", "/order", "");
    let server = Server::start(&world, &[]);
    let session = server.initialize();
    let sessions = [Some(session.as_str()), None];
    let open = sessions.map(|session| server.begin_send(session, json!({"url": "{{base}}/hang"})));
    wait_for("the requests", || (world.api.received().len() == 2).then_some(()));
    world.end_daemon(Signal::KILL);
    for stream in open {
        assert_has(finish(stream), &["200 OK", "outcome-unknown"]);
    }
    for session in sessions {
        assert_has(finish(server.begin_send(session, json!({"path": "order"}))), &["headless"]);
    }
    world.start_daemon();
    let asking = server.begin_send(Some(&session), json!({"path": "order"}));
    world.answer(&["allow"]);
    assert_has(finish(asking), &["handle"]);
    world.end_daemon(Signal::TERM);
    assert_has(finish(server.begin_send(Some(&session), json!({"path": "ping"}))), &["handle"]);
    assert_eq!(world.api.lines(), ["GET /hang", "GET /hang", "POST /order", "GET /ping"]);
}

#[test]
fn beyond_loopback_it_needs_the_flag_and_the_token_and_warns() {
    let world = World::new(Mode::Headless);
    world.run(&["mcp", "serve", "--http", "--host", "0.0.0.0"]).is(64, &["--allow-remote"]);
    world.run(&["mcp", "serve", "--port", "9"]).is(64, &["--http"]);
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut server = Server::start(&world, &["--host", "0.0.0.0", "--allow-remote", "--port", &port.to_string()]);
    assert_eq!(std::mem::replace(&mut server.address, format!("127.0.0.1:{port}")), format!("0.0.0.0:{port}"));
    for (header, status) in [
        (("Authorization", ""), "401"),
        (("Host", "build-box.lan"), "200"),
        (("Origin", "https://page.example"), "403"),
    ] {
        assert_eq!(&server.post(&[header], &initialize())[9..12], status, "{header:?}");
    }
    assert_has(fs::read_to_string(world.path().join("http.log")).unwrap(), &["not encrypted"]);
    world.run(&["mcp", "setup", "cursor", "--tools", "meta"]).is(0, &["\"--tools\"", "\"meta\""]);
}

#[test]
fn with_json_the_url_and_the_token_are_one_line() {
    let world = World::new(Mode::Headless);
    let log = world.path().join("http.log");
    let child =
        world.command(&["mcp", "serve", "--http", "--json"]).stderr(File::create(&log).unwrap()).spawn().unwrap();
    let line: Value = wait_for("the line", || serde_json::from_str(&fs::read_to_string(&log).ok()?).ok());
    let address = line["url"].as_str().unwrap().trim_start_matches("http://").trim_end_matches("/mcp").to_owned();
    let server = Server { child, address, token: line["token"].as_str().unwrap().to_owned() };
    assert_has(server.post(&[], &initialize()), &["200 OK"]);
}
