//! A mock's definition answers requests from its routes and its spec, without any network.

use std::sync::Arc;

use echolot_openapi::load_spec;
use echolot_proto::send::Pair;
use echolot_workspace::model::Mock;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{MockDefinition, MockReply, MockRequest, fake_data};

const SPEC: &str = "
openapi: 3.0.3
servers: [{url: 'https://shop.example/v1'}]
paths:
  /pets/{id}:
    get:
      operationId: show
      parameters: [{name: id, in: path, schema: {type: integer}}]
      responses:
        default: {content: {application/json: {schema: {properties: {error: {type: string}}}}}}
        200:
          headers: {X-Left: {schema: {type: integer, minimum: 5}}, Content-Length: {schema: {type: integer}}}
          content:
            application/xml: {example: <pet/>}
            application/json:
              schema: {required: [name]}
              examples: {old: {value: {}}, rex: {value: '{\"name\": \"Rex\"}'}}
";

const ROUTES: &str = r#"
[[routes]]
method = "any"
path = "/users/{id}"
responses = [{ body = "any {{request.params.id}}" }]

[[routes]]
path = "users/me"
responses = [{ body = "me", headers = { X-Method = "{{request.method}}" } }]

[[routes]]
method = "POST"
path = "/users"
response = "made"
responses = [
  { name = "anonymous", status = 401, rules = [{ source = "header", name = "Authorization", value = "" }] },
  { name = "taken", status = 409, rules = [{ source = "body", name = "names[0]", value = "ada" }, { source = "query", name = "q", value = "*" }] },
  { name = "made", status = 201 },
]
"#;

fn definition(file: &str) -> MockDefinition {
    let spec = load_spec("a.yaml", SPEC.into(), |_| unreachable!()).unwrap();
    MockDefinition { mock: Mock::parse("shop", file).usable().unwrap().clone(), spec: Some(Arc::new(spec)) }
}

fn ask(file: &str, line: &str, header: &str, body: &str) -> MockReply {
    let (method, target) = line.split_once(' ').unwrap();
    let headers = Vec::from_iter(header.split_once(": ").map(|(name, value)| Pair::new(name, value)));
    definition(file).answer(&MockRequest::new(method, target, headers, body.into()))
}

fn short(reply: &MockReply) -> String {
    let body = serde_json::from_str::<Value>(&reply.body).map_or(reply.body.clone(), |body| body.to_string());
    format!("{} {body}", reply.status)
}

#[test]
fn a_literal_segment_beats_a_parameter_and_a_route_the_spec() {
    assert_eq!(short(&ask(ROUTES, "GET /users/me/", "", "")), "200 me");
    assert_eq!(ask(ROUTES, "HEAD /users/me", "", "").status, 200);
    assert_eq!(short(&ask(ROUTES, "PUT /users/me", "", "")), "200 any me");
    assert_eq!(short(&ask("routes = [{ path = '/pets/{x}' }]", "GET /pets/1", "", "")), "204 ");
    assert!(ask(ROUTES, "GET /users", "", "").headers.contains(&Pair::new("Allow", "POST")));
    assert_eq!(ask(ROUTES, "GET /nothing", "", "").status, 404);
}

#[test]
fn the_response_is_the_one_asked_for_else_by_rules_else_the_default() {
    let status = |target: &str, header, body| ask(ROUTES, &format!("POST {target}"), header, body).status;
    assert_eq!(status("/users", "", ""), 401);
    assert_eq!(status("/users?q=", "authorization: x", r#"{"names":["ada"]}"#), 409);
    assert_eq!(status("/users", "authorization: x", r#"{"names":["ada"]}"#), 201);
    assert_eq!(
        [status("/users", "prefer: code=409", ""), status("/users", "Prefer: example=\"made\"", "")],
        [409, 201]
    );
    assert!(ask(ROUTES, "POST /users", "prefer: code=418", "").body.contains("401 anonymous, 409 taken"));
}

#[test]
fn a_route_answers_under_the_base_path_too_and_only_where_its_rules_hold() {
    let route = |path: &str| {
        let gone = "{ status = 410, rules = [{ source = 'path', name = 'id', value = '0' }] }";
        format!("routes = [{{ path = '{path}/{{id}}', responses = [{gone}] }}]")
    };
    let status = |line| ask(&route("/pets"), line, "", "").status;
    assert_eq!(["GET /pets/0", "GET /v1/pets/0", "GET /pets/1"].map(status), [410, 410, 200]);
    assert!(ask(&route("/cats"), "GET /cats/1", "", "").body.contains("no response whose rules hold"));
}

#[test]
fn a_field_of_a_json_body_keeps_its_type() {
    let route = r#"routes = [{ path = "/", responses = [{ body = '[{{request.body.a}}, "{{request.body.a}}"]' }] }]"#;
    for (body, echoed) in
        [(r#"{"a": "12"}"#, r#"["12","12"]"#), (r#"{"a": 12}"#, r#"[12,"12"]"#), (r#"{"a": ""}"#, r#"["",""]"#)]
    {
        assert_eq!(short(&ask(route, "GET /", "", body)), format!("200 {echoed}"));
    }
}

#[test]
fn a_spec_answers_with_an_example_that_fits_or_with_the_one_that_is_named() {
    let reply = ask("", "GET /v1/pets/1", "", "");
    assert_eq!(short(&reply), r#"200 {"name":"Rex"}"#);
    assert_eq!(reply.headers, [Pair::new("X-Left", "5"), Pair::new("Content-Type", "application/json")]);
    assert_eq!(short(&ask("", "GET /pets/1", "accept: text/html, application/xml;q=0.9", "")), "200 <pet/>");
    assert_eq!(short(&ask("", "GET /pets/1", "accept: application/json; q=0.1, application/xml", "")), "200 <pet/>");
    assert_eq!(short(&ask("", "GET /pets/1", "prefer: example=old", "")), "200 {}");
    assert_eq!(short(&ask("", "GET /pets/1", "prefer: code=404", "")), r#"404 {"error":"text"}"#);
    assert!(ask("", "GET /pets/1", "prefer: example=new", "").body.contains("It has: old, rex"));
    assert_eq!(ask("scenarios = [{ operation = 'show', status = 503 }]", "GET /pets/1", "", "").status, 503);
    assert_eq!(ask("", "GET /pets/rex", "", "").status, 422);
    assert_eq!(ask("validate-requests = false", "GET /pets/rex", "", "").status, 200);
}

#[test]
fn repeats_are_joined_and_bounded() {
    let list =
        "[{{#repeat 2}}{\"i\":{{@index}},\"l\":[{{ #repeat request.query.n 3 }}{{@index}}, {{/repeat}}]} {{/repeat}}]";
    assert_eq!(fake_data(list).unwrap(), r#"[{"i":0,"l":[0,1,2]},{"i":1,"l":[0,1,2]}]"#);
    let nested = |depth| "{{#repeat 1000}}".repeat(depth) + &"{{/repeat}}".repeat(depth);
    for template in
        [&nested(8), &nested(9), "{{#repeat 1001}}{{/repeat}}", "{{#repeat 1}}", "{{/repeat}}", "{{$env('HOME')}}"]
    {
        assert!(fake_data(template).is_err(), "{template}");
    }
    let person: Value =
        serde_json::from_str(&fake_data(r#"{"a": {{$randomEmail}}, "b": "{{api_key}}"}"#).unwrap()).unwrap();
    assert!(person["a"].as_str().unwrap().contains('@') && person["b"] == "{{api_key}}");
}

#[test]
fn problems_have_their_lines() {
    let file = "[[scenarios]]\noperation = 'shwo'\n[[scenarios]]\noperation = 'show'\nexample = 'x'\n[[routes]]\npath = '/'\n[[routes.responses]]\nbody = '{{$randomEmial}}'\n[[routes.responses]]\nbody = '{{token}}'\n[[routes.responses]]\nbody = '{a}'\n[[routes.responses]]\nbody = '{{$randomInt(1, request.query.n)}}'";
    let problems = definition(file).problems();
    assert_eq!(problems.iter().map(|problem| problem.line.unwrap()).collect::<Vec<_>>(), [1, 3, 8, 10, 12]);
    assert_eq!(problems[0].remedy, "Did you mean `show`?");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_part_of_the_request_stays_one_value(text in r#"([ -~\né]|\{\{\$uuid\}\}|\{\{#repeat 9\}\}|1,"x":2){0,12}"#) {
        let file = r#"routes = [{ method = "POST", path = "/", responses = [{ body = '{"a":"{{request.body.t}}","b":{{request.body.t}}}' }] }]"#;
        let body: Value = serde_json::from_str(&ask(file, "POST /", "", &json!({"t": text}).to_string()).body).unwrap();
        prop_assert_eq!((&body["a"], body.as_object().unwrap().len()), (&json!(text), 2));
    }
}
