//! Importing and linting a spec, and checking responses against it.

use serde_json::json;

use crate::support::{Api, Mode, World, assert_has, leaks};

#[test]
fn each_operation_becomes_a_request_with_its_parameters_in_their_styles() {
    for mode in Mode::BOTH {
        let world = World::with_pets(mode, &[]);
        world.run(&["validate", "--strict"]).is(0, &["6 requests"]);
        world.run(&["spec", "check", "pets"]).is(0, &["in step"]);
        let send = |path: &str, more: &[&str]| {
            world.run(&[&["send", path], more].concat());
            world.api.last()
        };

        let bare = send("pets/pets/list-pets", &[]);
        assert_eq!((&*bare.path, bare.header("x-key").unwrap()), ("/v1/pets", leaks::PROD_TOKEN.to_owned()));
        assert_eq!(["authorization", "x-trace", "cookie"].map(|name| bare.header(name)), [None, None, None]);

        let values = [r#"tags=["a b","c&d"]"#, "ids=[1,2]", r#"filter={"age":3}"#, "X-Trace=t1", "theme=a;b"];
        let options: Vec<_> = values.iter().flat_map(|value| ["--var", value]).chain(["--env", "next"]).collect();
        let full = send("pets/pets/list-pets", &options);
        assert_eq!(full.path, "/v2/pets?tags=a%20b&tags=c%26d&ids=1%7C2&filter%5Bage%5D=3");
        assert_eq!(["x-trace", "cookie"].map(|name| full.header(name).unwrap()), ["t1", "theme=a%3Bb"]);

        assert_eq!(send("pets/pets/show-pet", &[]).path, "/v1/pets/rex");
        assert_eq!(send("pets/pets/show-pet", &["--var", "name=a/b?c"]).path, "/v1/pets/a%2Fb%3Fc");
        assert_eq!(send("pets/pets/add-pet", &["--examples"]).body, "{\n  \"name\": \"Rex\"\n}\n");
        let visit = send("pets/visits/book-visit", &["--examples"]);
        assert_eq!((&*visit.body, visit.header("x-key")), ("day=2025-01-11", None));
        let note = send("pets/visits/add-note", &["--examples"]).body;
        assert!(note.contains("name=\"title\"\r\n\r\ntext\r\n") && !note.contains("remark"), "{note}");
    }
}

#[test]
fn swagger_2_comes_in_from_a_url_with_its_other_files_and_makes_a_workspace() {
    let world = World::new(Mode::Headless);
    let elsewhere = Api::start();
    let spec = json!({
        "swagger": "2.0", "info": {"title": "Old Shop", "version": "1"}, "basePath": "/v0",
        "securityDefinitions": {"login": {"type": "basic"}}, "security": [{"login": []}],
        "paths": {"/items": {"post": {
            "parameters": [{"$ref": "body.json"}, {"$ref": format!("{}/a.json", elsewhere.url)}, {"$ref": "moved.json"}],
            "responses": {"204": {"description": "Done."}},
        }}},
    });
    let body =
        json!({"name": "item", "in": "body", "schema": {"properties": {"size": {"type": "integer", "example": 7}}}});
    let route = |path: &str, rest: String| format!("[[routes]]\npath = '{path}'\n[[routes.responses]]\n{rest}\n");
    let serve = |spec: String| {
        let moved = format!("status = 302\nheaders = [{{name = 'Location', value = '{}/b.json'}}]", elsewhere.url);
        let routes = [
            ("/api.json", format!("body = '{spec}'")),
            ("/body.json", format!("body = '{body}'")),
            ("/moved.json", moved),
        ];
        world.write("mocks/host.toml", routes.map(|(path, rest)| route(path, rest)).concat());
    };
    serve(spec.to_string());
    let host = world.mock("host");
    let url = format!("{}/api.json", host.url);
    world
        .run(&["import", &url, "-w", "new"])
        .is(0, &["Made the workspace", "Swagger 2.0", "another origin", "old-shop-login-password"]);
    assert!(elsewhere.received().is_empty());
    assert_has(world.read("../new/workspace.toml"), &[&format!("{}/v0", host.url)]);
    assert_has(world.read("../new/requests/old-shop/post-items.body.json"), &["\"size\": 7"]);

    world.run(&["spec", "check", "old-shop", "-w", "new"]).is(0, &["in step"]);
    serve(spec.to_string().replace("/items", "/things"));
    world.run(&["spec", "apply", "old-shop", "-w", "new"]).is(0, &["POST /things", "specs/old-shop.json"]);
    world.run(&["spec", "lint", &url]).is(1, &["[outside-ref]"]);
}

#[test]
fn the_openapi_assertion_says_where_an_answer_breaks_the_spec() {
    let world = World::with_pets(Mode::Headless, &[]);
    let answer = |keys: &str| {
        world.write(
            "mocks/pets.toml",
            format!("spec = 'pets.yaml'\n[[routes]]\npath = '/pets/{{name}}'\n[[routes.responses]]\n{keys}"),
        );
    };
    answer(r#"body = '{"name": "Rex", "parent": {"name": "Max"}}'"#);
    let mock = world.mock("pets");
    let run = || world.run(&["run", "--folder", "pets", "--examples", "--var", &format!("baseUrl={}", mock.url)]);
    run().is(0, &["5 passed"]);
    answer(r#"body = '{"parent": {"name": "Max", "age": -1}}'"#);
    run().is(1, &["1 failed", "$.parent.age", "\"name\" is a required property", "show-pet.req.toml:"]);
    answer("status = 418");
    run().is(1, &["has no status 418, only 200, 404"]);
    answer("body = 'Rex'");
    run().is(1, &["The Content-Type is text/plain"]);

    world.request("alone", "GET", "/v1/pets/rex", "assertions = [{target = 'openapi'}]");
    world.run(&["validate"]).is(0, &["alone.req.toml", "no spec to check against"]);
    world.request("alone", "GET", "/v1/pets/rex", "spec = 'pets.yaml'\nassertions = [{target = 'openapi'}]");
    world.run(&["run", "--folder", "alone"]).is(1, &["\"name\" is a required property"]);
}

#[test]
fn lint_gives_file_line_column_and_rule() {
    let world = World::new(Mode::Headless);
    world.write_beside("api.yaml", world.pets());
    world.run(&["spec", "lint", "api.yaml", "--strict"]).is(0, &["OpenAPI 3.0: 5 operations, no problems"]);
    world.write_beside("api.yaml", world.pets().replace("      operationId: addPet\n", ""));
    world.run(&["spec", "lint", "api.yaml"]).is(0, &["api.yaml:27:5: warning", "[operation-id]"]);
    world.run(&["spec", "lint", "api.yaml", "--strict"]).is(1, &["0 errors, 1 warning"]);
    world.write_beside("api.yaml", world.pets().replacen("schemas/Pet", "schemas/Pat", 1));
    let report = world.run(&["spec", "lint", "api.yaml", "--json"]).is(1, &[]).json();
    assert_eq!(
        (&report["findings"][0]["rule"], &report["findings"][0]["line"]),
        (&json!("unresolved-ref"), &json!(26))
    );
    world.run(&["spec", "lint", "missing.yaml"]).is(1, &["missing.yaml"]);
}
