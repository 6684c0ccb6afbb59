//! `echolot mock serve`, from routes and from a spec.

use serde_json::{Value, json};

use crate::support::{Mock, Mode, World, assert_has, wait_for, wait_until};

const USERS: &str = r#"
[[routes]]
method = "any"
path = "/users/{id}"

[[routes.responses]]
name = "gone"
status = 410
rules = [{ source = "path", name = "id", value = 0 }]

[[routes.responses]]
headers = [{ name = "X-Id", value = "{{request.params.id}}" }]
body = """{"id": {{request.params.id}}, "q": "{{request.query.q}}", "from": "{{request.headers.X-From}}",
  "city": "{{request.body.home.city}}", "token": "{{token}}", "mails": [{{#repeat 2}}"{{@index}} {{$randomEmail}}"{{/repeat}}]}"""

[[routes]]
path = "/users/me"
responses = [{ body = "me" }]
"#;

/// Returns the exchange, with its body.
fn send(world: &World, mock: &Mock, path: &str, options: &[&str]) -> Value {
    world.run(&[&["send", &format!("{}{path}", mock.url), "--json"], options].concat()).json()
}

#[test]
fn routes_answer_with_rules_request_parts_and_fake_data_and_edits_count_at_once() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.write("mocks/users.toml", USERS);
        world.run(&["mock", "list"]).is(0, &["users  2 routes  port 4010"]);
        let mut mock = world.mock("users");
        assert_has(&mock.warnings, &["{{token}}", "reads no variable"]);

        let url = format!("{}/users/7?q=%22a", mock.url);
        let user = world.run(&["send", &url, "-H", "x-from: here", "-d", r#"{"home": {"city": "Kiel"}}"#]).json();
        assert_eq!(
            json!(["id", "q", "from", "city", "token"].map(|key| &user[key])),
            json!([7, "\"a", "here", "Kiel", "{{token}}"])
        );
        assert_has(&user["mails"][1], &["1 ", "@"]);
        assert_has(mock.event(), &["POST", "/users/7", "ANY /users/{id}"]);
        assert_eq!(send(&world, &mock, "/users/me", &[])["body"], "me");
        let statuses = [
            ("/users/0", "A: b"),
            ("/users/1", "Prefer: code=410"),
            ("/users/1", "Prefer: example=gone"),
            ("/none", "A: b"),
        ];
        assert_eq!(
            statuses.map(|(path, header)| send(&world, &mock, path, &["-H", header])["status"].take()),
            [410, 410, 410, 404]
        );

        let preflight =
            ["-X", "OPTIONS", "-H", "Origin: http://localhost:3000", "-H", "Access-Control-Request-Method: PUT"];
        assert_has(&send(&world, &mock, "/users/1", &preflight)["headers"], &["allow-origin", "localhost:3000", "PUT"]);

        world.write("mocks/users.toml", format!("delay = 60\nfailure-rate = 100\n{USERS}"));
        let failed = send(&world, &mock, "/users/me", &[]);
        assert!(failed["status"] == 500 && failed["time_ms"].as_u64() >= Some(60), "{failed}");
        world.write("mocks/users.toml", "routes = [");
        assert_has(send(&world, &mock, "/users/me", &[]), &["mocks/users.toml:1"]);
        world.write("mocks/users.toml", USERS.replace("\"me\"", "\"you\""));
        assert_eq!(send(&world, &mock, "/users/me", &[])["body"], "you");
    }
}

#[test]
fn a_spec_answers_and_checks_requests_without_a_workspace() {
    let world = World::new(Mode::Headless);
    std::fs::remove_dir_all(world.workspace()).unwrap();
    std::fs::write(world.path().join("pets.yaml"), world.pets()).unwrap();
    let mock = world.mock("pets.yaml");
    let answers = |path, options: &[&str], parts: &[&str]| assert_has(send(&world, &mock, path, options), parts);
    answers("/v1/pets/a", &[], &["Rex"]);
    answers("/pets/a", &["-H", "Prefer: example=cat"], &["Tom"]);
    answers("/pets/a", &["-H", "Prefer: code=404"], &["\"status\":404"]);
    answers("/pets?limit=many", &[], &["\"status\":422", "`limit`"]);
    answers("/pets", &["-d", r#"{"age": 1}"#], &["\"status\":422", "required"]);
    answers("/", &[], &["\"status\":404", "Try GET /pets"]);
    answers("/pets", &["-X", "PUT"], &["\"status\":405", "GET, POST"]);
    std::fs::write(world.path().join("pets.yaml"), world.pets().replace("Rex", "Max")).unwrap();
    answers("/pets/a", &[], &["Max"]);

    let port = mock.url.rsplit(':').next().unwrap();
    world
        .run(&["mock", "serve", "pets.yaml", "--port", port])
        .is(1, &[&format!("Port {port} is in use"), "another port"]);
    world.run(&["mock", "serve", "pet.yaml"]).is(1, &["no file pet.yaml"]);
}

#[test]
fn scenarios_choose_a_specs_answer_and_validate_finds_their_mistakes() {
    let world = World::new(Mode::Headless);
    world.write("specs/pets.yaml", world.pets());
    let scenarios = "[{operation = 'showPet', example = 'cat'}, {operation = 'GET /pet', status = 500}]";
    world.write("mocks/pets.toml", format!("spec = 'pets.yaml'\nvalidate-requests = false\nscenarios = {scenarios}"));
    world.run(&["validate"]).is(0, &["mocks/pets.toml:3", "no operation `GET /pet`", "GET /pets"]);
    world.run(&["mock", "serve", "pest"]).is(1, &["no mock `pest`", "pets"]);
    let mock = world.mock("Shop.echolot/mocks/pets.toml");
    assert_has(send(&world, &mock, "/pets/a", &[]), &["Tom"]);
    assert_eq!(send(&world, &mock, "/pets?limit=many", &[])["status"], 200);
}

#[test]
fn a_persons_mock_in_the_daemon_ends_with_its_command_or_when_it_is_stopped() {
    let world = World::new(Mode::Daemon);
    world.write("mocks/users.toml", USERS);
    let mock = world.mock("users");
    world.run(&["mock", "list"]).is(0, &[&format!("running at {}", mock.url)]);
    world.agent(&[]).call("run_mock", json!({"action": "stop", "name": "users"})).fails(&["a person started"]);
    drop(mock);
    wait_until("the mock's end", || world.status()["mocks"] == json!([]));

    let mut mock = world.mock("users");
    world.run(&["mock", "stop", "users"]).is(0, &["Stopped 1 mock"]);
    assert!(wait_for("the command's end", || mock.child.try_wait().unwrap()).success());
    world.run(&["mock", "stop", "users"]).is(1, &["holds no mock"]);
}
