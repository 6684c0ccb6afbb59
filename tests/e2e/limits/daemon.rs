//! The limits on the daemon's calls, page links and HTTP sessions.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::os::unix::net::UnixStream;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Mode, World, assert_has};

/// Sends a request, and returns the response's head. `start` is the request's method and path.
fn head(address: &str, start: &str, headers: &str, body: &str) -> String {
    let mut stream = TcpStream::connect(address).unwrap();
    let request =
        format!("{start} HTTP/1.1\r\nHost: {address}\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
    stream.write_all(request.as_bytes()).unwrap();
    let lines = BufReader::new(stream).lines().map(Result::unwrap);
    lines.take_while(|line| !line.is_empty()).map(|line| line + "\n").collect()
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    text.split_once(start).unwrap().1.split_once(end).unwrap().0
}

#[test]
fn a_sixty_fifth_call_on_a_connection_waits() {
    let world = World::new(Mode::Daemon);
    let socket = UnixStream::connect(world.home().join("daemon.sock")).unwrap();
    let call = |id: u32, method, params| {
        writeln!(&socket, "{}", json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})).unwrap();
    };
    call(0, "hello", json!({"protocol": {"min": 1, "max": 1}, "role": "control", "caller": {}}));
    for id in 1..=64 {
        call(id, "daemon.watch", json!({}));
    }
    call(65, "daemon.stop", json!({}));
    // Each watch begins with the status, and none of them ends.
    let frames = BufReader::new(&socket).lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    assert_eq!(frames.skip(1).take(64).filter(|frame| frame["method"].is_string()).count(), 64);
    world.run(&["daemon", "status"]).is(0, &[]);
}

#[test]
fn the_latest_twenty_links_and_browsers_hold() {
    let world = World::new(Mode::Daemon);
    let link = || {
        let mut terminal = world.terminal(&["ui", "--no-browser"]);
        terminal.expect("http://");
        (terminal.expect("/").replace('/', ""), format!("GET /{}", terminal.expect("\n").trim()))
    };
    let open = |(address, start): &(String, String)| head(address, start, "", "");
    let links = [(); 21].map(|()| link());
    assert_has(open(&links[0]), &["401 Unauthorized"]);
    let browsers: Vec<_> = links[1..].iter().map(open).collect();
    assert_has(open(&link()), &["303 See"]);

    let address = &links[0].0;
    for (admitted, status) in browsers.iter().zip(["401 Unauthorized", "101 Switching"]) {
        let cookie = between(admitted, "set-cookie: ", ";");
        let key = between(admitted, "#key=", "\n");
        let headers = format!(
            "Connection: upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
             Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Protocol: echolot, key.{key}\r\n\
             Cookie: {cookie}\r\nOrigin: http://{address}\r\n"
        );
        assert_has(head(address, "GET /call", &headers, ""), &[status]);
    }
}

#[test]
fn the_latest_hundred_sessions_outlast_the_daemon() {
    let mut world = World::new(Mode::Daemon);
    let mut server = world.terminal(&["mcp", "serve", "--http", "0"]);
    server.expect("http://");
    let address = server.expect("/").replace('/', "");
    server.expect("Bearer ");
    let token = server.expect("\n");
    let post = |session: &str, message: Value| {
        let headers = format!(
            "Authorization: Bearer {}\r\nAccept: application/json, text/event-stream\r\n\
             Content-Type: application/json\r\n{session}",
            token.trim()
        );
        head(&address, "POST /mcp", &headers, &message.to_string())
    };
    let params =
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}});
    let sessions = [(); 101].map(|()| {
        let opened = post("", json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}));
        format!("Mcp-Session-Id: {}\r\n", between(&opened, "mcp-session-id: ", "\n"))
    });
    let ping = |at: usize| post(&sessions[at], json!({"jsonrpc": "2.0", "id": 2, "method": "ping"}));
    assert_has(ping(0), &["200 OK"]);
    world.end_daemon(Signal::TERM);
    assert_has(ping(1), &["200 OK"]);
    assert_has(ping(0), &["404 Not Found"]);
}
