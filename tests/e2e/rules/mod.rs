//! Rules for one tool or one value.

mod any_door;
mod hiding;
mod marks;

use serde_json::json;

use crate::support::tracker::Fate::{Asked, Passed, Refused};
use crate::support::tracker::{flow_of, issue, repository};
use crate::support::{World, assert_has};

#[test]
fn the_strictest_rule_wins_and_none_outweighs_the_policys_refusal() {
    let world = World::tracker();
    world.decide(&["rules", "add", "allow", "issues/*", "--value", "repo=note*"]);
    world.decide(&["rules", "add", "allow", "repos/delete", "--value", "repo=scratch-*"]);
    world
        .run(&["rules", "add", "ask", "issues/edit", "--value", "index=1"])
        .is(0, &["Added", "It matches issues/edit."]);
    world.run(&["rules", "add", "refuse", "*", "--value", "repo=notes-private"]).is(0, &[]);
    let mut agent = world.agent(&[]);
    for (tool, arguments, expected) in [
        ("issues_comment", issue("notes", "1", "a"), Passed),
        ("issues_comment", issue("keys", "1", "a"), Asked),
        ("issues_edit", issue("notes", "2", "a"), Passed),
        ("issues_edit", issue("notes", "1", "a"), Asked),
        ("issues_comment", issue("notes-private", "1", "a"), Refused),
        ("repos_show", repository("Notes-Private"), Refused),
        ("repos_delete", repository("scratch-7"), Passed),
        ("repos_delete", repository("notes"), Asked),
    ] {
        assert_eq!(world.fate(&mut agent, tool, arguments.clone()), expected, "{tool} {arguments}");
    }
    let comment = || issue("notes", "1", "a");
    assert_eq!(world.fate(&mut world.agent(&["--policy", "readonly"]), "issues_comment", comment()), Refused);
    assert_eq!(world.fate(&mut world.agent(&["--env", "prod"]), "issues_comment", comment()), Asked);
    assert_eq!(world.fate(&mut world.agent(&["--headless"]), "issues_comment", comment()), Passed);
}

#[test]
fn a_rule_allows_a_request_as_it_was_accepted() {
    let world = World::tracker();
    world.decide(&["rules", "add", "allow", "issues/*"]);
    let mut agent = world.agent(&[]);
    world.request("issues/edit", "POST", "/admin/wipe", "");
    world.request("issues/new", "POST", "/admin/users", "");
    assert_eq!(world.fate(&mut agent, "send_request", json!({"path": "issues/edit"})), Asked);
    assert_eq!(world.fate(&mut agent, "send_request", json!({"path": "issues/new"})), Asked);
    assert_has(world.accept_all(), &["/admin/wipe", "/admin/users"]);
    assert_eq!(world.fate(&mut agent, "send_request", json!({"path": "issues/new"})), Passed);
}

#[test]
fn a_workspaces_rule_tightens_at_once_and_loosens_only_when_accepted() {
    let world = World::tracker();
    let mut agent = world.agent(&["--trust-workspace-policy"]);
    world.manifest("[[rules]]\nverdict = 'refuse'\nmatch = 'repos/show'\nvalues = {repo = 'keys'}");
    agent
        .call("repos_show", repository("keys"))
        .fails(&["Refused by the workspace's rule to refuse `repos/show` for `repo=keys`"]);

    world.manifest("[[rules]]\nverdict = 'allow'\nmatch = 'issues/comment'");
    assert_eq!(world.fate(&mut agent, "repos_show", repository("keys")), Refused);
    assert_eq!(world.fate(&mut agent, "issues_comment", issue("notes", "1", "a")), Asked);
    world.run(&["rules", "list"]).is(0, &["It is gone from workspace.toml"]);
    world.accept_all();
    assert_eq!(world.fate(&mut agent, "repos_show", repository("keys")), Passed);
    assert_eq!(world.fate(&mut agent, "issues_comment", issue("notes", "1", "a")), Passed);
    assert_eq!(world.fate(&mut world.agent(&[]), "issues_comment", issue("notes", "1", "a")), Asked);
}

#[test]
fn a_mistake_in_a_rule_names_its_line_and_keeps_agents_out() {
    let world = World::tracker();
    let mut agent = world.agent(&[]);
    for (rule, line, cause) in [
        ("verdict = 'deny'\nmatch = 'repos/*'", 6, "deny"),
        ("verdict = 'refuse'\nmatch = 'repos/*'\nvalue = {repo = 'keys'}", 8, "value"),
        ("verdict = 'hide'\nmatch = 'repos/*'\nvalues = {repo = 'keys'}", 7, "hidden whole"),
        ("match = 'repos/*'", 6, "no `verdict`"),
    ] {
        world.manifest(&format!("[[rules]]\n{rule}"));
        let place = format!("workspace.toml:{line}");
        world.run(&["validate"]).is(1, &[&place, cause]);
        agent.send(json!({"path": "ping"})).fails(&["kept out", &place]);
    }
    assert!(world.api.received().is_empty());
}

#[test]
fn a_rule_that_matches_nothing_gets_a_warning() {
    let world = World::tracker();
    let add = |words: &[&str]| world.run(&[&["rules", "add", "refuse"], words].concat());
    add(&["repos/delte"]).is(0, &["warning:", "matches no request and no tool", "repos/delete"]);
    add(&["repos"]).is(0, &["Did you mean `repos/*`?"]);
    add(&["repos/*", "--value", "rpeo=keys"]).is(0, &["is known to have a value `rpeo`", "`repo`"]);
    assert!(!add(&["issues/*", "--value", "text=*rm*"]).stdout.contains("warning"));
    assert_has(&world.decide(&["rules", "add", "allow", "send_request"])["warnings"], &["allows nothing"]);
    world.manifest("[[rules]]\nverdict = 'ask'\nmatch = 'orders/*'");
    world.run(&["validate"]).is(0, &["workspace.toml:7", "matches no request"]);
}

#[test]
fn only_a_person_on_a_terminal_loosens_rules() {
    let world = World::tracker();
    world.run(&["rules", "add", "allow", "issues/*"]).is(1, &["needs a terminal"]);
    let id = world.run(&["rules", "add", "refuse", "repos/*", "--json"]).json()["id"].take();
    let id = id.as_str().unwrap();
    world.run(&["rules", "remove", id]).is(1, &["needs a terminal"]);
    world.shell(&["rules", "remove", id]).is(1, &["only a person can change rules"]);
    world.shell(&["rules", "add", "ask", "ping"]).is(1, &["only a person can change rules"]);
    world.shell(&["send", "repos/show", "--var", "owner=dev", "--var", "repo=a"]).is(1, &["Refused by the rule"]);
    world.run(&["send", "repos/show", "--var", "owner=dev", "--var", "repo=a"]).is(0, &[]);
    world.decide(&["rules", "remove", id]);
    world.run(&["rules", "remove", id]).is(1, &["has no rule"]);
    world.run(&["rules", "list"]).is(0, &["has no rules"]);
}

#[test]
fn rules_name_plugins_tools_flows_and_echolots_own_tools() {
    let world = World::tracker();
    world.add_plugin("shop", &[]);
    let flow = "import {workflow, step} from 'echolot'; export default workflow('Look').run([step('ping')])";
    world.write("flows/look.flow.js", flow);
    world.decide(&["rules", "add", "allow", "shop.order"]);
    world.decide(&["rules", "add", "allow", "create_request", "--value", "folder=drafts"]);
    world.decide(&["rules", "add", "refuse", "shop_echo", "--value", "text=/etc/*"]);
    world.decide(&["rules", "add", "ask", "flow.look"]);
    world.decide(&["rules", "add", "refuse", "list_history"]);
    world.write("requests/drafts/_folder.toml", "");
    let mut agent = world.agent(&[]);
    agent.tool("shop_order");
    let create = |folder: &str| json!({"folder": folder, "name": "new", "url": "{{base}}/new"});
    for (tool, arguments, expected) in [
        ("shop_order", json!({}), Passed),
        ("shop_echo", json!({"text": "/tmp/a"}), Passed),
        ("shop_echo", json!({"text": "/tmp/../etc/passwd"}), Refused),
        ("echolot_run", flow_of("step('shop.echo').with({text: '/etc/hosts'})"), Refused),
        ("create_request", create("drafts"), Passed),
        ("create_request", create("issues"), Asked),
        ("echolot_run", json!({"path": "look"}), Asked),
        ("echolot_run", flow_of("step('flow.look')"), Asked),
        ("echolot_invoke", json!({"id": "list_history"}), Refused),
    ] {
        assert_eq!(world.fate(&mut agent, tool, arguments.clone()), expected, "{tool} {arguments}");
    }
}

#[test]
fn a_field_that_the_call_adds_does_not_meet_a_rule_for_many_requests() {
    let world = World::tracker();
    world.request("issues/purge", "DELETE", "/orgs/acme", "");
    world.decide(&["rules", "add", "allow", "issues/*", "--value", "repo=notes"]);
    let mut agent = world.agent(&[]);
    let purge = json!({"path": "issues/purge", "body": r#"{"repo": "notes"}"#});
    assert_eq!(world.fate(&mut agent, "send_request", purge), Asked);
}
