//! `.mcp.toml` requests, as a person saves, sends and runs them.

use serde_json::json;

use super::fixture::{FIXTURE, HttpFixture};
use crate::support::{Mode, World, assert_has};

pub fn save(world: &World, path: &str, tool: &str, more: &str) {
    world.write(&format!("requests/{path}.mcp.toml"), format!("server = 'shop'\ntool = '{tool}'\n{more}"));
}

#[test]
fn a_saved_call_keeps_its_variables_and_its_types() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.add_shop(&[]);
        let arguments =
            ["--args", r#"{"loud": true}"#, "-a", "text=at {{place}}", "-a", "count={{n}}", "-a", "tags=1,2"];
        let call = [&["mcp", "call", "shop", "--tool", "echo", "--save", "calls/echo"], &arguments[..]].concat();
        let call = [&call[..], &["--var", "place=home", "--var", "n=1"]].concat();
        world.run(&call).is(0, &["saved as requests/calls/echo.mcp.toml"]);
        world.run(&call).is(1, &["exists already"]);
        assert_eq!(world.received("tools/call").len(), 1);

        let sent = world.run(&["send", "calls/echo", "--var", "place=\"sea\"", "--var", "n=2"]).is(0, &["✓ mcp-error"]);
        assert_eq!(
            sent.json()["structuredContent"],
            json!({"loud": true, "text": "at \"sea\"", "count": 2, "tags": ["1", "2"]})
        );
        world.run(&["mcp", "call", "shop", "--tool", "total", "--save", "calls/total"]).is(0, &[]);
        world.run(&["send", "calls/total"]).is(0, &["✓ mcp-output-schema"]);
        world.run(&["validate"]).is(0, &[]);
    }
}

#[test]
fn a_call_is_not_saved_with_a_credential_or_without_its_server() {
    let world = World::new(Mode::Headless);
    world.add_shop(&[]);
    let call = ["mcp", "call", "shop", "--tool", "echo", "--save", "a", "--args", r#"{"text": "a", "password": "b"}"#];
    world.run(&call).is(1, &["holds a credential"]);
    world.run(&["mcp", "call", "shop", "--tool", "total", "--save", "../a"]).is(64, &["not a path inside"]);
    world.inspect(&["call", "--tool", "total", "--save", "a"], &[]).is(64, &["echolot mcp add"]);
    assert_eq!(world.received("tools/call").len(), 0);
}

#[test]
fn errors_and_output_schemas_are_checked() {
    let world = World::new(Mode::Headless);
    world.add_shop(&[]);
    for (fail, passing) in [("null", "false"), ("\"tool\"", "tool true"), ("\"protocol\"", "protocol true")] {
        for expected in ["false", "true", "tool", "protocol"] {
            let check = format!("assertions = [{{target = 'mcp-error', expected = '{expected}'}}]");
            save(&world, "order", "order", &format!("arguments = '{{\"fail\": {fail}}}'\n{check}"));
            world.run(&["send", "order"]).is(i32::from(!passing.contains(expected)), &[]);
        }
    }
    save(&world, "order", "order", r#"arguments = '{"fail": "tool"}'"#);
    world.run(&["send", "order"]).is(1, &["tool error"]);
    save(&world, "total", "total", "arguments = '{\"wrong\": true}'\nassertions = [{target = 'mcp-output-schema'}]");
    world.run(&["send", "total"]).is(1, &["✗ mcp-output-schema", "$.sum"]);
}

#[test]
fn a_run_shares_one_connection_and_passes_captures_on() {
    let world = World::new(Mode::Daemon);
    world.add_shop(&[]);
    save(
        &world,
        "calls/a",
        "total",
        "captures = [{variable = 'sum', from = 'json', path = '$.structuredContent.sum'}]",
    );
    let check = "assertions = [{target = 'json', path = '$.structuredContent.count', expected = 3}]";
    save(&world, "calls/b", "echo", &format!("arguments = '{{\"count\": {{{{sum}}}}}}'\n{check}"));
    world.write("requests/calls/c.mcp.toml", "server = 'shop'\nresource = 'fixture://menu'");
    world.write("requests/calls/d.mcp.toml", "server = 'shop'\nmethod = 'prompts/list'");
    world.run(&["run", "--folder", "calls"]).is(0, &["4 passed"]);
    assert_eq!(world.received("initialize").len(), 1);
}

#[test]
fn send_and_run_need_the_review_too() {
    let world = World::new(Mode::Daemon);
    world.write("mcp-servers/shop.toml", format!("command = {:?}", *FIXTURE));
    save(&world, "total", "total", "");
    for command in [&["send", "total"][..], &["run", "--folder", "total"]] {
        world.run(command).is(1, &["echolot trust"]);
        world.run(&[command, &["--trust"]].concat()).is(0, &[]);
    }
}

#[test]
fn the_workspaces_auth_does_not_go_to_an_mcp_server() {
    let world = World::new(Mode::Headless);
    let server = HttpFixture::start(&world, &["http", "journal=journal"]);
    world.run(&["mcp", "add", "shop", "--url", &server.url, "-H", "X-Tenant: 1"]).is(0, &[]);
    save(&world, "total", "total", "headers = [{name = 'x-tenant', value = '2'}]");
    world.run(&["send", "total"]).is(0, &[]);
    let headers = &world.journal()[0]["headers"];
    assert_eq!((&headers["authorization"], &headers["x-tenant"]), (&json!(null), &json!("2")));
}

#[test]
fn a_broken_request_is_reported_with_its_line() {
    let world = World::new(Mode::Headless);
    world.add_shop(&[]);
    save(&world, "both", "total", "prompt = 'greet'");
    assert_has(world.run(&["send", "both"]).is(1, &[]).stderr, &["requests/both.mcp.toml:3", "exactly one thing"]);
}

#[test]
fn only_a_call_that_can_be_sent_again_is_saved() {
    let world = World::new(Mode::Headless);
    world.add_shop(&[]);
    let save = |more: &[&str]| world.run(&[&["mcp", "call", "shop", "--tool", "echo", "--save", "it"], more].concat());
    save(&["-a", "text=a", "-a", "tags={{t}}", "--var", "t=a,b"]).is(64, &["`tags` cannot be saved"]);
    save(&["-a", "text=a", "-a", "loud={{t}}", "--var", "t=yes"]).is(64, &["`loud` cannot be saved"]);
    save(&["--args", r#"{"text": "a", "count": 1}"#, "-a", "count={{t}}", "--var", "t=2"]).is(0, &[]);
    assert_eq!(world.read("requests/it.mcp.toml").matches("count").count(), 1);
    world.run(&["send", "it", "--var", "t=3"]).is(0, &[r#""count":3"#]);
}

#[test]
fn mistakes_in_files_show_without_a_call() {
    let world = World::new(Mode::Headless);
    world.write("mcp-servers/shop.toml", format!("command = '{}'\nargs = ['stateless']", *super::fixture::FIXTURE));
    world.check(&["--server", "shop", "--trust"]).passes(&["Did you mean `arguments`"]);
    world.write("requests/bad.mcp.toml", "server = 'shop'\ntool = ''\narguments = '{bad'");
    world.run(&["validate"]).is(1, &["`tool` is empty", "bad.mcp.toml:3", "not valid JSON"]);
    world.run(&["mcp", "check", "shop"]).is(1, &["nobody has reviewed"]);
}
