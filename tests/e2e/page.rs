//! Who gets to the page, over raw TCP. What it shows is tested in a browser, under `tests/interop`.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use rustix::process::Signal;
use serde_json::json;

use crate::support::{Mode, World, assert_has};

const UPGRADE: &str = "Connection: upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n";

/// Asks for a link to the page. Returns its address, and its path with the token.
fn link(world: &World) -> (String, String) {
    let mut terminal = world.terminal(&["ui", "--no-browser"]);
    terminal.expect("http://");
    (terminal.expect("/").replace('/', ""), format!("/{}", terminal.expect("\n").trim()))
}

/// Sends a GET, and returns the response's head. `headers` may hold a `Host` of its own.
fn get(address: &str, path: &str, headers: &str) -> String {
    let host = if headers.contains("Host:") { String::new() } else { format!("Host: {address}\r\n") };
    let mut stream = TcpStream::connect(address).unwrap();
    write!(stream, "GET {path} HTTP/1.1\r\n{host}{headers}\r\n").unwrap();
    BufReader::new(stream)
        .lines()
        .map(Result::unwrap)
        .take_while(|line| !line.is_empty())
        .map(|line| line + "\n")
        .collect()
}

#[test]
fn the_link_is_printed_only_to_a_terminal() {
    let mut world = World::new(Mode::Headless);
    world.run(&["ui"]).is(1, &["not running", "echolot daemon start"]);
    world.start_daemon();
    world.set("ECHOLOT_BROWSER", "false");
    assert!(!world.run(&["ui"]).is(1, &["only to a terminal"]).stderr.contains("token"));
    world.set("ECHOLOT_BROWSER", "true");
    for arguments in [&["ui"][..], &["ui", "--json"]] {
        assert!(!world.run(arguments).is(0, &["http://127.0.0.1:"]).stdout.contains("token"));
    }
}

#[test]
fn a_call_takes_the_cookie_the_key_and_the_pages_own_origin_also_after_a_restart() {
    let mut world = World::new(Mode::Daemon);
    let (address, path) = link(&world);
    assert_has(get(&address, &path, "Host: rebound.example\r\n"), &["403 Forbidden"]);
    let admitted = get(&address, &path, "");
    assert_has(&admitted, &["303 See", "HttpOnly; SameSite=Strict", "default-src 'none'", "frame-ancestors 'none'"]);
    assert_has(get(&address, &path, ""), &["401 Unauthorized"]);

    let between = |start, end| admitted.split_once(start).unwrap().1.split_once(end).unwrap().0;
    let cookie = between("set-cookie: ", ";");
    let key = between("#key=", "\n");
    let all = [
        format!("Cookie: {cookie}"),
        format!("Sec-WebSocket-Protocol: echolot, key.{key}"),
        format!("Origin: http://{address}"),
    ];
    let call = |headers: &[String]| get(&address, "/call", &format!("{UPGRADE}{}\r\n", headers.join("\r\n")));
    world.end_daemon(Signal::KILL);
    world.start_daemon();
    assert_has(call(&all), &["101 Switching"]);
    for missing in 0..3 {
        assert_has(call(&[&all[..missing], &all[missing + 1..]].concat()), &["401 Unauthorized"]);
    }
    assert_has(call(&[&all[..2], &["Origin: http://127.0.0.1:1".to_owned()]].concat()), &["403 Forbidden"]);
    let stored = std::fs::read_to_string(world.home().join("page.json")).unwrap();
    assert!(!stored.contains(key) && !stored.contains(cookie.split_once('=').unwrap().1));
}

#[test]
fn an_agent_cannot_send_to_the_page() {
    let world = World::new(Mode::Daemon);
    let (address, path) = link(&world);
    world
        .agent(&["--policy", "permissive"])
        .send(json!({"url": format!("http://{address}{path}")}))
        .fails(&["own listener"]);
}
