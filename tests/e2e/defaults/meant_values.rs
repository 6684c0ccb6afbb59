//! A value that happens to be at hand does not take the place of the one that the sender meant.

use serde_json::json;

use super::{flow, variables};
use crate::support::{Mode, World, assert_has, leaks};

const CAPTURE: &str = "captures = [{variable = 'id', path = 'items[2].id'}]";

#[test]
fn a_value_under_a_wrong_name_stops_a_change_whoever_sends_it() {
    for world in World::trackers() {
        world.write(
            "environments/dev.toml",
            "variables = [{name = 'index', value = '5'}, {name = 'zone', value = 'a'}]",
        );
        let said = ["`index` would have a value from elsewhere", "`number`"];
        let misnamed = ["--env", "dev", "--var", "number=77"];
        for command in [&["send"][..], &["run", "--folder"], &["run", "--dry-run", "--folder"]] {
            world.run(&[command, &["tracker/remove"], &misnamed].concat()).is(1, &said);
        }
        let mut agent = world.agent(&["--policy", "permissive", "--env", "dev"]);
        let given = variables(&[("number", "77")]);
        agent.send(json!({"path": "tracker/lock", "variables": given, "body": "{}"})).fails(&said);
        let run = agent.call("run_requests", json!({"paths": ["tracker/remove"], "variables": given})).ok();
        assert_has(&run["results"][0]["error"], &said);
        world.write("../rows.csv", "number\n77\n");
        let by_rows = ["run", "--folder", "tracker/remove", "--env", "dev", "--data", "rows.csv"];
        world.run(&by_rows).is(64, &["No request uses a column of the data file: `number`"]);
        assert_eq!(world.api.lines(), [""; 0]);

        world.run(&["send", "tracker/remove", "--env", "dev", "--var", "zone=b"]).is(0, &[]);
        assert_eq!(world.api.lines(), ["DELETE /issues/5"]);
    }
}

#[test]
fn a_misnamed_filter_or_a_near_miss_stops_a_change() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        let filter = "variables = [{name = 'state', value = ''}]";
        world.request("purge", "DELETE", r#"/issues?{{$query("state", state)}}"#, filter);
        world.run(&["send", "purge", "--var", "status=closed"]).is(1, &["`state` would have a value from elsewhere"]);
        world.write("environments/dev.toml", "variables = [{name = 'boatId', value = '5'}]");
        world.request("sink", "DELETE", "/boats/{{boatId}}", "");
        world.run(&["send", "sink", "--env", "dev", "--var", "boatid=7"]).is(1, &["`boatId` would have a value"]);
        assert_eq!(world.api.lines(), [""; 0]);
    }
}

#[test]
fn a_secret_fills_a_parameter_of_its_name_only_at_its_own_api() {
    for world in World::trackers() {
        let secret = "{name = 'token', secret = true}";
        world.write("environments/other.toml", format!("variables = [{secret}]"));
        world.run(&["send", "tracker/token", "--env", "other"]).is(0, &["the example stands in"]);
        assert_eq!(world.api.last().path, "/tokens/text");

        let host = format!("{{name = 'baseUrl', value = '{}'}}", world.api.url);
        world.write("environments/own.toml", format!("variables = [{secret}, {host}]"));
        world.run(&["send", "tracker/token", "--env", "own"]).is(0, &[]);
        assert!(world.api.last().path.starts_with(&format!("/tokens/{}", &leaks::TOKEN[..6])));
    }
}

#[test]
fn a_captured_secret_fills_no_parameter_at_another_origin() {
    let world = World::with_tracker(Mode::Headless);
    let elsewhere = world.api.url.replace("127.0.0.1", "localhost");
    for (origin, expected) in [(&elsewhere, "/tokens/text"), (&world.api.url, "/tokens/2")] {
        let capture = "captures = [{variable = 'token', path = 'items[2].id'}]";
        world.write("requests/login.req.toml", format!("url = '{origin}/items'\n{capture}"));
        world.run(&["run", "--folder", "login", "--folder", "tracker/token"]).is(0, &[]);
        assert_eq!(world.api.last().path, expected);
    }
}

#[test]
fn no_change_is_made_by_a_capture_that_a_single_send_failed_to_renew() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.request("create", "POST", "/items?status={{status}}", CAPTURE);
        world.request("show", "GET", "/orders/{{id}}", "");
        world.request("drop", "DELETE", "/orders/{{id}}", "");
        let mut agent = world.agent(&["--policy", "permissive"]);
        for status in ["201", "500"] {
            agent.send(json!({"path": "create", "variables": variables(&[("status", status)])}));
        }
        agent.send(json!({"path": "show"})).ok();
        world.request("refund", "POST", "/orders/{{id}}", "");
        agent.send(json!({"path": "refund"})).fails(&["`id`, which `create` failed to give when it was last sent"]);
        agent.send(json!({"path": "create", "variables": variables(&[("status", "201")])})).ok();
        agent.send(json!({"path": "refund"})).ok();
        if mode == Mode::Daemon {
            world.run(&["send", "create", "--var", "status=201"]).is(0, &[]);
            world.run(&["run", "--folder", "create", "--var", "status=500"]).is(1, &[]);
            world.run(&["send", "drop"]).is(1, &["`create` failed to give"]);
        }
    }
}

#[test]
fn a_flow_does_not_fall_back_on_an_older_value() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.write("environments/dev.toml", "variables = [{name = 'id', value = '5'}]");
        world.request("list", "GET", "/items", "");
        world.request("drop", "DELETE", "/orders/{{id}}", "");
        let run = |steps: &str| {
            world.write("flows/f.flow.js", flow(steps));
            world.run(&["flow", "run", "f", "--env", "dev"])
        };
        for given in ["{id: null}", "({found}) => ({id: found.body.nothing})"] {
            run(&format!("step('list').as('found'), step('drop').with({given})")).is(1, &["left `id` without a value"]);
        }
        world.request("create", "POST", "/items?status=500", "");
        world.write("requests/create.test.js", "if (pm.response.json().id) pm.environment.set('id', 1)");
        run("step('create').catch(), step('drop')").is(1, &["did not capture `id`"]);
        assert!(!world.api.lines().join(" ").contains("DELETE"));
    }
}

#[test]
fn a_flow_fails_when_what_one_of_our_tools_sent_did_not_pass() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.request("gone", "GET", "/items?status=404", "");
        for (step, said) in [
            ("step('send_request').with({path: 'gone'})", "It got a 404"),
            ("step('run_requests').with({paths: ['gone']})", "0 passed and 1 failed"),
        ] {
            world.write("flows/f.flow.js", flow(step));
            world.run(&["flow", "run", "f"]).is(1, &[said]);
        }
    }
}

#[test]
fn examples_go_to_one_server_only() {
    let world = World::new(Mode::Headless);
    let post = json!({"responses": {"default": {"description": "Anything."}}});
    let elsewhere = json!([{"url": world.api.url.replace("127.0.0.1", "localhost")}]);
    let paths = json!({"/a": {"post": post}, "/b": {"servers": elsewhere, "post": post}});
    let info = json!({"title": "Two", "version": "1"});
    world.import_text(
        json!({"openapi": "3.0.3", "info": info, "servers": [{"url": world.api.url}], "paths": paths}),
        &[],
    );
    world.run(&["run", "--folder", "two", "--examples"]).is(64, &["more than one server", "localhost"]);
    assert_eq!(world.api.lines(), [""; 0]);
}
