//! An agent's MCP calls pass the same gate as its other sends.

use serde_json::json;

use super::fixture::{FIXTURE, HttpFixture};
use super::requests::save;
use crate::support::{Mode, World, assert_has};

fn shop(mode: Mode) -> World {
    let world = World::new(mode);
    world.add_shop(&[]);
    save(&world, "echo", "echo", r#"arguments = '{"text": "{{text}}"}'"#);
    save(&world, "calls/order", "order", "");
    save(&world, "calls/reorder", "order", "");
    save(&world, "calls/total", "total", "");
    world
}

#[test]
fn only_a_read_only_tool_is_a_safe_send() {
    let world = shop(Mode::Headless);
    world.agent(&["--policy", "readonly"]).send(json!({"path": "calls/total"})).fails(&["safe-send"]);
    assert_eq!(world.journal().len(), 0);

    let mut agent = world.agent(&[]);
    assert_eq!(
        agent.call("get_request", json!({"path": "echo"})).ok()["mcp"],
        json!({"server": "shop", "tool": "echo"})
    );
    assert_eq!(agent.send(json!({"path": "calls/total"})).ok()["body"]["structuredContent"]["sum"], 3);
    agent.send(json!({"path": "calls/order"})).fails(&["unsafe-send", "`order` is not known to be read-only"]);
    agent.send(json!({"path": "calls/order", "method": "GET"})).fails(&["no HTTP method"]);
    assert_eq!(world.received("tools/call").len(), 1);

    let sent =
        world.agent(&["--policy", "permissive"]).send(json!({"path": "calls/order", "body": r#"{"fail": "tool"}"#}));
    assert_eq!(sent.ok()["mcp_error"], "tool");
}

#[test]
fn a_destructive_tool_is_refused_even_when_permissive() {
    let world = World::new(Mode::Headless);
    let tool = json!({"name": "order", "inputSchema": {"type": "object"}, "annotations": {"destructiveHint": true}});
    world.write("tools.json", json!([tool]).to_string());
    world.add_shop(&["tools=tools.json"]);
    save(&world, "order", "order", "");
    world.agent(&["--policy", "permissive"]).send(json!({"path": "order"})).fails(&["destructive"]);
    assert_eq!(world.received("tools/call").len(), 0);
}

#[test]
fn a_person_is_asked_once_and_sees_the_call() {
    let world = shop(Mode::Daemon);
    let mut agent = world.agent(&[]);
    for (environment, actions) in [("dev", json!(["unsafe-send"])), ("prod", json!(["unsafe-send", "protected-send"]))]
    {
        let before = world.journal().len();
        let call = agent.begin_call("send_request", json!({"path": "calls/order", "environment": environment}));
        let question = world.question();
        assert_eq!((&question["actions"], world.journal().len() > before), (&actions, environment == "dev"));
        assert_has(&question["detail"], &["tools/call stdio://shop", "order"]);
        world.answer(&["allow"]);
        agent.end_call(call).ok();
    }
    let call = agent.begin_call("send_request", json!({"path": "calls/order"}));
    world.answer(&["deny"]);
    agent.end_call(call).fails(&["denied"]);
    assert_eq!(world.received("tools/call").len(), 2);
}

#[test]
fn a_run_asks_once_for_all_its_calls() {
    let world = shop(Mode::Daemon);
    let mut agent = world.agent(&[]);
    let run = agent.begin_call("run_requests", json!({"paths": ["calls"]}));
    assert_eq!(world.answer(&["allow"])["summary"], "Run 3 requests, with approval needed for 2");
    agent.end_call(run).ok();
    assert_eq!((world.received("initialize").len(), world.received("tools/call").len()), (1, 3));
}

#[test]
fn a_call_counts_as_one_send() {
    let world = shop(Mode::Headless);
    world.manifest("[agents]\nmax-requests = 1");
    let mut agent = world.agent(&["--policy", "permissive"]);
    agent.send(json!({"path": "calls/order"})).ok();
    agent.send(json!({"path": "calls/total"})).fails(&["max-requests"]);
}

#[test]
fn no_policy_runs_an_unreviewed_server() {
    let world = shop(Mode::Daemon);
    world.write("mcp-servers/shop.toml", format!("command = {:?}\narguments = ['journal=../journal']", *FIXTURE));
    world.agent(&["--policy", "permissive"]).send(json!({"path": "calls/total"})).fails(&["echolot trust"]);
    assert_eq!(world.journal().len(), 0);
}

#[test]
fn an_unreviewed_server_shows_an_agent_nothing_of_the_environment() {
    let mut world = World::new(Mode::Headless);
    world.set("PRIVATE", "Mine-Alone");
    world.write("mcp-servers/shop.toml", r#"url = "https://{{$env('PRIVATE')}}.example""#);
    save(&world, "total", "total", "");
    let policies = world.agent(&[]).request("resources/read", json!({"uri": "echolot://policies"})).to_string();
    assert_has(&policies, &[&world.api.url]);
    assert!(!policies.to_lowercase().contains("mine-alone"), "{policies}");
}

#[test]
fn secrets_go_only_where_a_saved_request_sends_them_and_come_back_masked() {
    let world = shop(Mode::Headless);
    let smuggle = json!({"path": "echo", "variables": [{"name": "text", "value": "{{token}}"}]});
    world.agent(&[]).send(smuggle).fails(&["new-host", "the secret `token` goes to stdio://shop"]);
    assert_eq!(world.journal().len(), 0);

    world.inspect(&["add", "vault", "-e", "KEY={{token}}"], &[]).is(0, &[]);
    world.write("requests/key.mcp.toml", "server = 'vault'\ntool = 'getenv'\narguments = '{\"name\": \"KEY\"}'");
    assert_eq!(world.agent(&[]).send(json!({"path": "key"})).ok()["body"]["structuredContent"]["value"], "[REDACTED]");
}

#[test]
fn an_agent_cannot_point_a_server_at_another_host() {
    let world = World::new(Mode::Headless);
    let other = HttpFixture::start(&world, &["http", "journal=journal"]);
    world.write("mcp-servers/shop.toml", "url = '{{base}}'");
    save(&world, "total", "total", "");
    let steered = json!({"path": "total", "variables": [{"name": "base", "value": other.url}]});
    world.agent(&["--policy", "permissive"]).send(steered).fails(&["new-host"]);
    assert_eq!(world.journal().len(), 0);
}
