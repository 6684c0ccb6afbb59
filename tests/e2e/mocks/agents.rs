//! The tools with which an agent builds and runs mocks.

use serde_json::{Value, json};

use crate::support::{Agent, Mode, World, assert_has};

const EDITOR: [&str; 4] = ["--toolsets", "all", "--policy", "permissive"];

fn start(agent: &mut Agent, name: &str) -> String {
    agent.call("run_mock", json!({"action": "start", "name": name, "port": 0})).ok()["url"].as_str().unwrap().to_owned()
}

fn get(agent: &mut Agent, url: &str, path: &str) -> Value {
    agent.send(json!({"url": format!("{url}{path}")})).ok()
}

#[test]
fn an_agent_builds_runs_and_calls_a_mock() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        let mut agent = world.agent(&EDITOR);
        assert_eq!(agent.call("create_mock", json!({"name": "My Users"})).ok()["mock"], "my-users");
        world.write("mocks/my-users.toml", format!("# Ours.\n{}", world.read("mocks/my-users.toml")));
        let url = start(&mut agent, "my-users");
        assert_eq!(start(&mut agent, "My Users"), url);

        let missing = json!({"status": 404, "rules": [{"source": "path", "name": "id", "value": 0}]});
        let route =
            |body: &str| json!({"mock": "my-users", "path": "/users/{id}", "responses": [missing, {"body": body}]});
        agent.call("save_mock_route", route("{{#repeat 2}}")).fails(&["Nothing was written", "pair up"]);
        agent.call("save_mock_route", route("{{$hex(request.headers.a)}}")).fails(&["Refused"]);
        agent.call("save_mock_route", route("old")).ok();
        agent.call("save_mock_route", route(r#"{"id": {{request.params.id}}}"#)).ok();
        assert_eq!(get(&mut agent, &url, "/users/0")["status"], 404);
        let listed = agent.call("run_mock", json!({"action": "list", "name": "my-users"})).ok();
        assert_eq!(listed["routes"][0]["responses"].as_array().unwrap().len(), 2);

        assert_eq!(agent.call("create_requests_from_mock", json!({"mock": "my-users"})).ok()["requests"], 1);
        agent.send(json!({"path": "my-users/get-users-id"})).fails(&["needs a value for `id`"]);
        let with_id = json!({"path": "my-users/get-users-id", "variables": [{"name": "id", "value": "4"}]});
        assert_eq!(agent.send(with_id).ok()["body"], json!({"id": 4}));

        let handle = get(&mut agent, "{{base}}", "/items?count=1")["handle"].take();
        assert_eq!(
            agent.call("save_example", json!({"handle": handle, "mock": "my-users"})).ok()["route"],
            "GET /items"
        );
        assert_has(get(&mut agent, &url, "/items"), &["item 0", "placeholder"]);

        agent.call("delete_mock_route", json!({"mock": "my-users", "path": "/item"})).fails(&["GET /items"]);
        agent.call("delete_mock_route", json!({"mock": "my-users", "path": "/items"})).ok();
        assert_eq!(get(&mut agent, &url, "/items")["status"], 404);
        agent.call("create_mock", json!({"name": "my-users", "failure_rate": 100})).ok();
        assert_eq!(get(&mut agent, &url, "/users/1")["status"], 500);
        assert!(world.read("mocks/my-users.toml").starts_with("# Ours.\n"));
        world.run(&["validate", "--strict"]).is(0, &[]);

        agent.call("run_mock", json!({"action": "stop", "name": "my-users"})).ok();
        if mode == Mode::Headless {
            agent.send(json!({"url": url})).fails(&["new-host"]);
            agent.call("delete_mock", json!({"mock": "my-users"})).fails(&["destructive"]);
        }
    }
}

#[test]
fn the_daemon_holds_an_agents_mock_and_no_secret_reaches_it() {
    let world = World::new(Mode::Daemon);
    let body = "{{request.headers.authorization}} {{$hex($hex($hex(request.headers.authorization)))}}";
    world.write("mocks/echo.toml", format!("[[routes]]\npath = '/ping'\nresponses = [{{body = '{body}'}}]"));
    world
        .agent(&["--policy", "readonly"])
        .call("run_mock", json!({"action": "start", "name": "echo", "port": 0}))
        .fails(&["safe-send"]);
    let url = start(&mut world.agent(&[]), "echo");

    let mut agent = world.agent(&EDITOR);
    let sent = agent.send(json!({"path": "ping", "variables": [{"name": "base", "value": url}]})).ok();
    assert_has(&sent["body"], &["Bearer stand-in"]);
    world.run(&["send", "ping", "--var", &format!("base={url}")]).is(0, &["Bearer [REDACTED]"]);
    assert_has(&world.status()["mocks"], &[&url, "agent:test-agent", "\"requests\":2"]);

    let call = agent.begin_call("delete_mock", json!({"mock": "echo"}));
    world.answer(&["allow"]);
    agent.end_call(call).ok();
    assert_eq!(world.status()["mocks"], json!([]));

    world.write("specs/pets.yaml", world.pets());
    let url = start(&mut agent, "pets.yaml");
    assert_eq!(get(&mut agent, &url, "/pets/a")["body"], json!({"name": "Rex"}));
    world.run(&["close"]).is(0, &[]);
    assert_eq!(world.status()["mocks"], json!([]));
}

#[test]
fn fake_data_is_made_from_a_template() {
    let world = World::new(Mode::Headless);
    let mut agent = world.agent(&["--toolsets", "mocks"]);
    assert_has(agent.call("generate_fake_data", json!({})).ok(), &["$randomCity", "$randomInt(min, max)"]);
    let template = r#"[{{#repeat 3}}{"id": {{@index}}, "mail": "{{$randomEmail}}", "key": "{{token}}"}{{/repeat}}]"#;
    let data = agent.call("generate_fake_data", json!({"template": template})).ok()["data"].take();
    assert_has(&data[2], &["\"id\":2", "@", "{{token}}"]);
}
