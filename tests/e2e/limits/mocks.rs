//! The limits on mock servers and their templates.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use serde_json::json;

use super::OVER_16_MB;
use crate::support::{Mode, World, assert_has};

const EDITOR: [&str; 4] = ["--toolsets", "all", "--policy", "permissive"];

fn with_body(body: &str) -> String {
    format!("[[routes]]\nmethod = 'any'\npath = '/'\nresponses = [{{body = '{body}'}}]")
}

#[test]
fn a_mock_past_a_limit_answers_with_it() {
    let world = World::new(Mode::Headless);
    world.write("mocks/it.toml", with_body(""));
    let mock = world.mock("it");
    let repeat = |count: usize, depth: usize, text: &str| {
        with_body(&format!("{}{text}{}", format!("{{{{#repeat {count}}}}}").repeat(depth), "{{/repeat}}".repeat(depth)))
    };
    for (file, told) in [
        (repeat(1_001, 1, ""), "no count up to 1000"),
        (repeat(1, 9, ""), "more than 8 deep"),
        (repeat(317, 2, ""), "100000 times"),
        (repeat(1_000, 1, &".".repeat(8_001)), "8.0 MB far"),
        (format!("delay = 600001\n{}", with_body("")), "longer than 10 minutes"),
    ] {
        world.write("mocks/it.toml", file);
        world.run(&["send", &mock.url]).is(22, &[told]);
    }

    world.write("mocks/it.toml", with_body(""));
    let host = mock.url.trim_start_matches("http://");
    let mut socket = TcpStream::connect(host).unwrap();
    write!(socket, "POST / HTTP/1.1\r\nHost: {host}\r\n").unwrap();
    write!(socket, "Content-Length: {OVER_16_MB}\r\n\r\n{}", ".".repeat(OVER_16_MB)).unwrap();
    assert_has(BufReader::new(socket).lines().next().unwrap().unwrap(), &[" 413 "]);
}

#[test]
fn twenty_mocks_run_and_an_example_is_of_bounded_size() {
    let world = World::new(Mode::Headless);
    let mut agent = world.agent(&EDITOR);
    for number in 0..=20 {
        world.write(&format!("mocks/m{number}.toml"), with_body(""));
        let started = agent.call("run_mock", json!({"action": "start", "name": format!("m{number}"), "port": 0}));
        assert_has(started.json, &[if number < 20 { "http://" } else { "20 mocks are running already" }]);
    }
    let handle = agent.send(json!({"url": "{{base}}/filler?size=200001"})).ok()["handle"].take();
    agent.call("save_example", json!({"handle": handle, "mock": "m0"})).fails(&["at most 200000 characters"]);
}
