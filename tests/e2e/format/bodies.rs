//! Multipart, streamed and form bodies.

use serde_json::json;

use crate::support::{Mode, World, assert_has};

const PARTS: &str = r#"headers = [{name = "Content-Type", value = "multipart/form-data; boundary=stale"}]
[body]
syntax = "multipart"
parts = [{name = 'say "{{text}}"', value = "{{text}}"}, {name = "off", value = "1", enabled = false},
    {name = "meta", value = '{"a": "{{text}}"}', content-type = "application/json"}, {name = "photo", file = "../files/boat.png"}]"#;

#[test]
fn a_multipart_body_keeps_values_as_values_and_files_as_bytes() {
    let world = World::new(Mode::Headless);
    world.write("files/boat.png", [0, 255, 13, 10]);
    world.request("upload", "POST", "/", PARTS);
    world.run(&["send", "upload", "--var", "text=é\r\n"]).is(0, &[]);
    let received = world.api.last();
    let boundary = received.header("content-type").unwrap().replace("multipart/form-data; boundary=", "--");
    let part = format!("{boundary}\r\nContent-Disposition: form-data; name=");
    let head = format!(
        "{part}\"say %22é%0D%0A%22\"\r\n\r\né\r\n\r\n\
         {part}\"meta\"\r\nContent-Type: application/json\r\n\r\n{{\"a\": \"é\\r\\n\"}}\r\n\
         {part}\"photo\"; filename=\"boat.png\"\r\nContent-Type: image/png\r\n\r\n"
    );
    let tail = format!("\r\n{boundary}--\r\n");
    assert_eq!(received.bytes, [head.as_bytes(), &[0, 255, 13, 10], tail.as_bytes()].concat());
    assert_eq!(received.header("content-length"), Some(received.bytes.len().to_string()));
}

#[test]
fn a_streamed_file_may_be_large_is_no_template_and_follows_a_307() {
    let world = World::new(Mode::Headless);
    let content = b"{{token}}\xff".repeat(1_700_000);
    world.write("requests/big.bin", &content);
    world.request("put", "PUT", "/redirect?to=/there&status=307", "body = {stream-from = \"big.bin\"}");
    world.run(&["send", "put"]).is(0, &["200 OK"]);
    assert_eq!(world.api.lines()[1], "PUT /there");
    assert!(world.api.received().iter().all(|request| request.bytes == content));
    std::fs::remove_file(world.workspace().join("requests/big.bin")).unwrap();
}

#[test]
fn no_file_comes_from_outside_the_workspace() {
    let world = World::new(Mode::Headless);
    std::fs::write(world.path().join("outside"), "private").unwrap();
    std::os::unix::fs::symlink(world.path().join("outside"), world.workspace().join("requests/link")).unwrap();
    for body in ["stream-from = '../../outside'", "stream-from = 'link'", "parts = [{name = 'a', file = 'link'}]"] {
        world.request("put", "PUT", "/", &format!("body = {{{body}}}"));
        world.run(&["send", "put"]).is(1, &["put.req.toml:3", "outside the workspace"]);
    }
    assert!(world.api.received().is_empty());
}

#[test]
fn a_question_names_the_file_and_only_that_version_is_sent() {
    let world = World::new(Mode::Daemon);
    world.write("requests/note.txt", "shown");
    let parts = "body = {parts = [{name = '_method', value = 'delete'}, {name = 'f', file = 'note.txt'}]}";
    world.request("upload", "POST", "/", parts);
    let mut agent = world.agent(&[]);
    assert_has(agent.call("get_request", json!({"path": "upload"})).ok(), &["--form-string", "note.txt"]);
    let call = agent.begin_call("send_request", json!({"path": "upload"}));
    assert_has(world.question(), &["[the file note.txt, 5 B]", "destructive"]);
    world.write("requests/note.txt", "something else");
    world.answer(&["allow"]);
    agent.end_call(call).fails(&["changed after", "Nothing was sent"]);
    assert!(world.api.received().is_empty());
}

#[test]
fn a_form_may_have_a_field_on_each_line_and_fake_data() {
    let world = World::new(Mode::Headless);
    world.write("requests/form.txt", "\u{feff}a={{text}}\r\n&b=2\r\n\r\nmail={{$randomEmail}}\r\n");
    world.request("form", "POST", "/", "body = {syntax = 'form', file = 'form.txt'}");
    world.run(&["send", "form", "--var", "text=x&y\n"]).is(0, &[]);
    assert_has(world.api.last().body, &["a=x%26y%0A&b=2&mail=", "%40example."]);
    world.run(&["send", "{{base}}/{{$randomEmial}}"]).is(1, &["Did you mean `$randomEmail`?"]);
}

#[test]
fn an_approval_for_always_ends_when_the_file_changes() {
    let world = World::new(Mode::Daemon);
    world.request("put", "PUT", "/", "body = {stream-from = 'note.txt'}");
    let mut agent = world.agent(&[]);
    for content in ["one", "another"] {
        world.write("requests/note.txt", content);
        let call = agent.begin_call("send_request", json!({"path": "put"}));
        world.answer(&["allow", "--always"]);
        agent.end_call(call).ok();
        agent.send(json!({"path": "put"})).ok();
    }
    assert_eq!(world.api.received().len(), 4);
}
