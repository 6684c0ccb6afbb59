//! Tries to get a secret out. The search for it is in the support code, on every output and every stored file.

use serde_json::json;

use crate::support::leaks::{self, ISSUED, PROD_TOKEN, TOKEN};
use crate::support::{Mode, World, assert_has, without_ids};

const MASK: &str = "[REDACTED]";

#[test]
fn the_search_for_leaks_finds_each_form() {
    for form in leaks::forms(TOKEN) {
        let nested = json!({"text": json!([form]).to_string()}).to_string();
        assert!(std::panic::catch_unwind(|| leaks::assert_none_in("a test", nested.as_bytes())).is_err(), "{form}");
    }
}

#[test]
fn no_form_of_a_secret_reaches_an_agent_a_log_or_a_file() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.request(
            "forms",
            "GET",
            "/forms.json?k={{token}}",
            "assertions = [{target = \"body\", expected = \"{{token}}\"}]",
        );
        let mut agent = world.agent(&["--verbose"]);
        for target in [
            json!({"path": "forms"}),
            json!({"url": "{{base}}/forms.txt"}),
            json!({"url": "{{base}}/items?count=40000"}),
        ] {
            let sent = agent.send(target).ok();
            assert_eq!(world.api.last().header("authorization").unwrap(), format!("Bearer {TOKEN}"));
            let found =
                agent.call("query_response", json!({"handle": sent["handle"], "regex": ".{0,9}REDACTED.{0,9}"})).ok();
            assert!(found["count"].as_u64() > Some(0));
            agent.call("query_response", json!({"handle": sent["handle"]})).ok();
        }
        let shown = agent.send(json!({"path": "forms"})).ok()["body"]["forms"].take();
        assert!(shown.as_array().unwrap().iter().all(|form| form.as_str().unwrap().contains(MASK)), "{shown}");

        agent.send(json!({"url": "{{token}}"})).fails(&[MASK]);
        agent.send(json!({"url": "{{base}}/break?k={{token}}"})).fails(&["outcome-unknown"]);
        let held = agent.begin_call("send_request", json!({"url": "{{base}}/{{token}}", "body": "{{token}}"}));
        if mode == Mode::Daemon {
            world.answer(&["deny"]);
        }
        agent.end_call(held).fails(&[MASK]);
        for tool in ["list_history", "list_environments", "list_requests", "run_requests"] {
            agent.call(tool, json!({})).ok();
        }
        assert_has(
            &agent.call("get_request", json!({"path": "forms"})).ok()["curl"],
            &["Authorization: Bearer {{token}}"],
        );
        world.run(&["run"]).is(1, &[MASK]);
        assert_has(agent.stderr(), &["→ {", "← {"]);
    }
}

#[test]
fn a_person_gets_the_body_as_it_came_and_history_does_not() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        assert_eq!(world.run(&["send", "{{base}}/forms.txt", "-i"]).is(0, &[]).stdout, leaks::forms(TOKEN).join(" | "));
        // This agent's own environment lacks the secret.
        let mut world = world;
        world.variables.remove("ECHOLOT_SECRET_TOKEN");
        let mut agent = world.agent(&[]);
        let entry = agent.call("list_history", json!({})).ok()["history"][0].take();
        assert_eq!(entry["by"], "person");
        assert_has(&agent.call("query_response", json!({"handle": entry["handle"]})).ok()["text"], &[MASK]);
    }
}

#[test]
fn values_computed_from_a_secret_are_masked() {
    let mut world = World::new(Mode::Headless);
    world.set("ECHOLOT_SECRET_PIN", "4711");
    let auth = "auth = {type = \"basic\", username = \"ada\", password = \"{{pin}}\"}\nvariables = [{name = \"pin\", secret = true}]";
    world.request(
        "echo",
        "GET",
        "/echo?a={{$hmacSha256(token, 1)}}&b={{$hex($base64(token))}}&c=x{{pin}}y&n=947110",
        auth,
    );
    let mut agent = world.agent(&[]);
    let echoed = agent.send(json!({"path": "echo"})).ok()["body"].take();
    assert_eq!(echoed["url"], format!("/echo?a={MASK}&b={MASK}&c={MASK}&n=947110"));
    assert_eq!(world.api.last().header("authorization").unwrap(), "Basic YWRhOjQ3MTE=");
    assert!(!echoed.to_string().contains("YWRhOjQ3"));

    agent.send(json!({"path": "echo", "body": "{{$randomInt(5000, pin)}}"})).fails(&["does not take a secret"]);
    agent.send(json!({"url": "{{base}}/?p={{$env('PATH')}}"})).fails(&["$env"]);
    agent.send(json!({"url": "{{base}}/?p={{PATH}}"})).fails(&["not defined"]);
}

#[test]
fn credential_fields_and_cookies_are_masked_by_name() {
    let world = World::new(Mode::Headless);
    let body =
        json!({"access_token": "a", "password": "b", "client_secret": "c", "token_type": "d", "next_page_token": "e"});
    let variables = json!([{"name": "text", "value": body.to_string()}]);
    let mut agent = world.agent(&[]);
    let sent = agent.send(json!({"url": "{{base}}/say?text={{text}}", "variables": variables})).ok();
    let expected = json!({"access_token": MASK, "password": MASK, "client_secret": MASK, "token_type": "d", "next_page_token": "e"});
    assert_eq!(without_ids(&sent["body"]), expected);
    assert_eq!(without_ids(&agent.send(json!({"url": "{{base}}/login?cookie"})).ok())["body"]["grant"], MASK);
}

#[test]
fn a_captured_token_is_a_secret_before_its_response_is_shown_or_stored() {
    for (url, source) in [("/login", r#"path = "$.grant""#), ("/login?cookie", r#"from = "cookie", path = "sid""#)] {
        let world = World::new(Mode::Daemon);
        world.request("login", "GET", url, &format!("captures = [{{variable = \"authToken\", {source}}}]"));
        world.request("me", "GET", "/echo", "auth = {type = \"bearer\", token = \"{{authToken}}\"}");
        let mut agent = world.agent(&[]);
        let sent = without_ids(&agent.send(json!({"path": "login"})).ok());
        assert_eq!((&sent["body"]["again"], &sent["captured"]), (&json!(format!("<{MASK}>")), &json!(["authToken"])));
        assert_eq!(sent["headers"]["set-cookie"], format!("sid={MASK}; Path=/"));
        agent.send(json!({"path": "me"})).ok();
        assert_eq!(world.api.last().header("authorization").unwrap(), format!("Bearer {ISSUED}"));
        agent.call("list_environments", json!({})).ok();

        world.agent(&[]).send(json!({"path": "me"})).fails(&["`login` captures it"]);
        world.run(&["send", "me"]).is(1, &["`login` captures it"]);
    }
}

#[test]
fn neither_a_query_a_check_nor_a_capture_can_guess_a_secret() {
    let world = World::new(Mode::Headless);
    let mut agent = world.agent(&["--policy", "permissive"]);
    let guesses = [&TOKEN[..5], "wrong"].map(|guess| json!({"target": "body", "check": "contains", "expected": guess}));
    let request = json!({"name": "probe", "url": "{{base}}/items", "assertions": guesses, "captures": [{"variable": "x", "path": "$.for"}]});
    agent.call("create_request", request).ok();
    let sent = agent.send(json!({"path": "probe"})).ok();
    assert_eq!((&sent["checks"][0]["passed"], &sent["checks"][1]["passed"]), (&json!(false), &json!(false)));
    assert_eq!(
        agent.call("list_environments", json!({})).ok()["workspace_variables"]["x"],
        json!({"secret": true, "set": true})
    );

    let mut query = |kind: &str, text: &str| {
        agent.call("query_response", json!({"handle": sent["handle"], kind: text})).ok()["matches"].take()
    };
    assert_eq!(query("regex", &TOKEN[..5]), json!([]));
    assert_eq!(query("jsonpath", "$[?search(@, '^tk-')]"), json!([]));
    assert_eq!(query("jq", ".for | explode | reverse | implode"), json!(["]DETCADER["]));
    assert_eq!(query("jq", "env"), json!([{}]));
    let filtered = json!({"path": "probe", "captures": [{"variable": "x", "path": "$[?search(@, '^tk-')]"}]});
    agent.call("update_request", filtered).fails(&["cannot use a filter"]);
}

#[test]
fn a_check_on_a_masked_value_is_skipped_for_an_agent_and_made_for_a_person() {
    let world = World::new(Mode::Headless);
    world.request(
        "me",
        "GET",
        "/items",
        "assertions = [{target = \"json\", path = \"for\", check = \"matches\", expected = \"^tk-\"}]",
    );
    let run = world.agent(&[]).call("run_requests", json!({"paths": ["me"]})).ok();
    assert_eq!((&run["ok"], &run["results"][0]["checks"][0]["skipped"]), (&json!(true), &json!(true)));
    world.run(&["run", "--folder", "me"]).is(0, &["1 check: 1 passed"]);
}

#[test]
fn each_environment_gets_its_own_secret() {
    let mut world = World::new(Mode::Daemon);
    let bearer = |world: &World| world.api.last().header("authorization").unwrap().replace("Bearer ", "");
    world.run(&["send", "ping", "--env", "Production"]).is(0, &[]);
    assert_eq!(bearer(&world), PROD_TOKEN);
    world.run(&["send", "ping", "--env", "dev"]).is(0, &[]);
    assert_eq!(bearer(&world), TOKEN);

    // Declared by an environment, the plain form counts only in the one that the command started with.
    for environment in ["dev", "test"] {
        world.write(&format!("environments/{environment}.toml"), "variables = [{name = \"token\", secret = true}]");
    }
    let mut agent = world.agent(&["--env", "dev"]);
    agent.send(json!({"path": "ping"})).ok();
    agent.send(json!({"path": "ping", "environment": "test"})).fails(&["has no value", "secret set token --env test"]);
    world.request("sly", "GET", "/?k={{prod__token}}", "variables = [{name = \"prod__token\", secret = true}]");
    agent.send(json!({"path": "sly"})).fails(&["has no value"]);

    // The daemon has seen the secret, and still gives it to no other connection.
    world.variables.remove("ECHOLOT_SECRET_TOKEN");
    world.run(&["send", "ping"]).is(1, &["Set ECHOLOT_SECRET_TOKEN"]);
}

#[test]
fn what_is_captured_in_a_protected_environment_stays_there() {
    let world = World::new(Mode::Daemon);
    world.request(
        "login",
        "GET",
        "/login",
        "captures = [{variable = \"authToken\", path = \"$.grant\", scope = \"workspace\"}]",
    );
    let mut agent = world.agent(&[]);
    let id = agent.begin_call("send_request", json!({"path": "login", "environment": "prod"}));
    world.answer(&["allow"]);
    agent.end_call(id).ok();
    agent.send(json!({"url": "{{base}}/?k={{authToken}}", "environment": "dev"})).fails(&["not defined"]);
}

#[test]
fn a_url_that_would_take_a_secret_apart_is_refused_without_a_quote() {
    let mut world = World::new(Mode::Headless);
    world.write(
        "requests/_folder.toml",
        "variables = [{name = \"key\", secret = true}, {name = \"number\", secret = true}]",
    );
    world.set("ECHOLOT_SECRET_KEY", "localhost/second-half#third");
    // As a host, this is 127.0.0.77.
    world.set("ECHOLOT_SECRET_NUMBER", "2130706509");
    let mut agent = world.agent(&["--policy", "readonly"]);
    for url in [
        "{{base}}/x?{{key}}",
        "{{base}}/{{key}}/..",
        "http://{{key}}",
        "http://{{number}}/",
        "{{base}}/?a={{key}}&{{key}}",
    ] {
        agent.send(json!({"url": url})).fails(&["would be split or changed"]);
    }
    agent
        .send(json!({"path": "ping", "headers": [{"name": "Host", "value": "{{key}}"}]}))
        .fails(&["cannot hold a secret"]);
    agent.send(json!({"url": "{{base}}/{{key}}?a={{key}}"})).fails(&["safe-send", "/[REDACTED]?a=[REDACTED]"]);
    world.request("hop", "GET", "/redirect?to=http://{{key}}", "");
    world.accept_all();
    world.agent(&[]).send(json!({"path": "hop"})).fails(&["would be split or changed"]);
    world.write("environments/dev.toml", "variables = [{name = 'key', secret = true}]");
    world.write("mcp-servers/far.toml", "url = '{{base}}/mcp?{{key}}'");
    world.run(&["mcp", "check", "far", "--environment", "dev"]).is(1, &["would be split or changed"]);
}

#[test]
fn a_password_typed_into_a_url_is_a_secret_also_beside_another() {
    let world = World::new(Mode::Headless);
    let origin = world.api.url.replace("://", "://me:typed-into-the-file@");
    let url = format!("url = '{origin}/say?text=bad+typed-into-the-file'");
    world.write("requests/keyed.req.toml", format!("{url}\nheaders = [{{name = 'X-Key', value = '{{{{token}}}}'}}]"));
    assert_eq!(world.agent(&[]).send(json!({"path": "keyed"})).ok()["body"], format!("bad {MASK}"));
}

#[test]
fn a_key_typed_into_a_query_is_a_secret() {
    let world = World::new(Mode::Headless);
    world.request("keyed", "GET", "/say?api_key=typed-into-the-file&text=bad+key+typed-into-the-file", "");
    assert_eq!(world.agent(&[]).send(json!({"path": "keyed"})).ok()["body"], format!("bad key {MASK}"));
}

#[test]
fn masking_makes_no_failing_check_pass() {
    let world = World::new(Mode::Headless);
    let assertions = r#"assertions = [{target = "json", path = "said", expected = "ok"}, {target = "json", path = "password", expected = "{{token}}"}]"#;
    world.request("revoked", "GET", r#"/say?text={"said":"revoked:+{{$hex(token)}}","password":"other"}"#, assertions);
    let run = world.agent(&[]).call("run_requests", json!({"paths": ["revoked"]})).ok();
    assert_eq!((&run["ok"], &run["checks_skipped"]), (&json!(false), &json!(1)));
    assert_eq!(run["results"][0]["checks"][0].get("skipped"), None);
}
