//! Damaged lines, through the shim and on the daemon's socket. The samples only read, and the policy allows no more.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};

use crate::support::{Mode, WAIT_TIMEOUT, World};

#[test]
fn an_agent_is_answered_after_any_line() {
    let samples = [
        r#"{"jsonrpc":"2.0","id":"a","method":"tools/list","params":{"cursor":null}}"#,
        r#"{"jsonrpc":"2.0","id":"b","method":"tools/call","params":{"name":"get_request","arguments":{"path":"ping"}}}"#,
        r#"{"jsonrpc":"2.0","id":-1,"method":"prompts/get","params":{"name":"write_tests","_meta":{"progressToken":1}}}"#,
        r#"{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"b","reason":"late"}}"#,
        r#"[{"jsonrpc":"2.0","id":"c","error":{"code":1,"message":"no"}},{"id":"d","result":{}}]"#,
    ];
    for mode in Mode::BOTH {
        let world = World::new(mode);
        let agent = RefCell::new(world.agent(&["--policy", "readonly"]));
        echolot_fuzz::bytes(&samples, |line| {
            let mut agent = agent.borrow_mut();
            agent.write_line(line);
            let id = agent.begin("prompts/list", json!({}));
            agent.receive(|answer| answer["id"] == id && answer["result"]["prompts"].is_array());
            agent.forget();
        });
        assert!(!agent.borrow().stderr().contains("panicked"), "{}", agent.borrow().stderr());
    }
}

#[test]
fn the_daemon_answers_any_first_lines_with_frames_and_lives_on() {
    let world = World::new(Mode::Daemon);
    let caller = json!({"directory": world.path(), "environment": {"ECHOLOT_KEYCHAIN": "0"}});
    let params = json!({"protocol": {"min": 1, "max": 1}, "role": "control", "caller": caller});
    let hello = json!({"jsonrpc": "2.0", "id": 1, "method": "hello", "params": params});
    let samples = [
        format!("{hello}\n{}", r#"{"jsonrpc":"2.0","id":2,"method":"daemon.status","params":null}"#),
        format!("{hello}\n{}", r#"{"method":"event","params":{"id":2,"event":[]}}"#),
    ];
    let exchange_lines = |lines: &[u8]| {
        let mut socket = UnixStream::connect(world.home().join("daemon.sock")).unwrap();
        socket.set_read_timeout(Some(WAIT_TIMEOUT)).unwrap();
        // The daemon hangs up on a wrong hello, without reading the rest.
        let _ = socket.write_all(&[lines, b"\n"].concat()).and_then(|()| socket.shutdown(std::net::Shutdown::Write));
        let answers = BufReader::new(socket).lines().map_while(Result::ok);
        answers.map(|line| serde_json::from_str(&line).unwrap()).collect::<Vec<Value>>()
    };
    assert_eq!(exchange_lines(samples[0].as_bytes())[0]["result"]["protocol"], 1);
    echolot_fuzz::bytes(&samples, |lines| {
        let answers = exchange_lines(&lines[..lines.len().min(20_000)]);
        assert!(!answers.is_empty() && answers.iter().all(|answer| answer["error"]["data"]["code"] != "internal"));
    });
    assert_eq!(world.status()["pid"], world.daemon.as_ref().unwrap().id());
    assert!(!std::fs::read_to_string(world.path().join("echolotd.log")).unwrap().contains("panicked"));
}
