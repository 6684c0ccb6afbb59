//! Requests and responses are checked against their operation.

use echolot_proto::send::Pair;

use super::load;
use crate::{CheckedMessage, PathMatch, UrlParameters, check_request, check_response};

const SPEC: &str = "
openapi: 3.0.3
paths:
  /a/{ids}:
    post:
      parameters:
        - {name: ids, in: path, style: matrix, explode: true, schema: {type: array, items: {type: integer}}}
        - {name: limit, in: query, required: true, schema: {type: integer, maximum: 9}}
        - {name: filter, in: query, style: deepObject, schema: {properties: {tags: {items: {type: boolean}}}}}
        - {name: X-Size, in: header, schema: {properties: {w: {type: number}}}}
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: '#/components/schemas/A'}}
          application/x-www-form-urlencoded: {schema: {$ref: '#/components/schemas/A'}}
      responses:
        2XX:
          headers: {ETag: {required: true}}
          content: {application/*: {schema: {$ref: '#/components/schemas/A'}}}
        404: {}
components:
  schemas:
    A:
      allOf: [{properties: {id: {type: integer, readOnly: true}}}, {required: [id, n]}]
      properties:
        n: {type: number, minimum: 0, exclusiveMinimum: true, required: true}
        at: {type: string, format: date, nullable: true}
";

fn pairs(text: &str) -> Vec<Pair> {
    text.split(' ').filter_map(|pair| pair.split_once('=')).map(|(name, value)| Pair::new(name, value)).collect()
}

fn request(path: &str, query: &str, headers: &str, body: &str) -> Vec<String> {
    let spec = load(SPEC);
    let PathMatch { operation, parameters, .. } = spec.match_path(path).remove(0);
    let message = CheckedMessage { headers: &pairs(headers), body: body.as_bytes() };
    check_request(operation, UrlParameters { path: &parameters, query: &pairs(query) }, message)
}

fn response(status: u16, headers: &str, body: &str) -> Vec<String> {
    let message = CheckedMessage { headers: &pairs(headers), body: body.as_bytes() };
    check_response(load(SPEC).operations().next().unwrap(), status, message)
}

#[test]
fn a_request_is_read_back_from_its_styles() {
    let headers = "x-size=w,1.5 content-type=application/x-www-form-urlencoded";
    assert_eq!(request("/a/;ids=1;ids=2", "limit=9 filter[tags][0]=true", headers, "n=1"), [""; 0]);
    assert_eq!(
        request("/a/;ids=1;ids=x", "filter[tags][]=2", "x-size=w,wide content-type=application/json", r#"{"n":0}"#),
        [
            r#"The path parameter `ids` at $[1]: value is not of type "integer""#,
            "The query parameter `limit` is missing",
            r#"The query parameter `filter` at $.tags[0]: value is not of type "boolean""#,
            r#"The header `X-Size` at $.w: value is not of type "number""#,
            "The body at $.n: value is less than or equal to the minimum of 0",
        ]
    );
    assert_eq!(request("/a/;ids=1", "limit=1", "", ""), ["The body is missing"]);
}

#[test]
fn a_response_is_checked_by_status_headers_type_and_body() {
    let json = "etag=1 content-type=application/hal+json";
    assert_eq!(response(201, json, r#"{"id":123456789012345678901234567890,"n":1,"at":null}"#), [""; 0]);
    assert_eq!(response(200, json, r#"{"id":"[REDACTED]","n":1}"#), [""; 0]);
    assert_eq!(response(404, "", "anything"), [""; 0]);
    assert_eq!(response(500, "", ""), ["POST /a/{ids} has no status 500, only 2XX, 404"]);
    assert_eq!(
        response(200, "content-type=text/html", ""),
        ["The header `ETag` is missing", "The Content-Type is text/html, and the spec has application/*"]
    );
    let mut problems = response(200, json, r#"{"n":1,"at":"soon"}"#);
    problems.sort();
    assert_eq!(problems, [r#"The body at $.at: value is not a "date""#, r#"The body: "id" is a required property"#]);
    assert!(response(200, json, "{")[0].starts_with("The body is not JSON"));
}

fn response_problems(response: &str, body: &str) -> String {
    let spec = load(&format!("openapi: 3.0.3\npaths: {{/a: {{get: {{responses: {{200: {response}}}}}}}}}"));
    let message = CheckedMessage { headers: &pairs("content-type=application/json"), body: body.as_bytes() };
    check_response(spec.match_path("/a")[0].operation, 200, message).join("; ")
}

#[test]
fn a_reference_that_leads_nowhere_fails_the_responses_that_reach_it() {
    let inner = "{content: {application/json: {schema: {properties: {a: {$ref: '#/gone'}}}}}}";
    assert_eq!(response_problems(inner, r#"{"b": 1}"#), "");
    for response in [inner, "{$ref: '#/gone'}", "{headers: {A: {$ref: '#/gone'}}}"] {
        assert!(response_problems(response, r#"{"a": 1}"#).ends_with("`$ref` to #/gone leads nowhere"));
    }
}

#[test]
fn of_alternatives_the_nearest_names_the_place() {
    let schema = "{oneOf: [{type: string}, {required: [x, y]}, {properties: {a: {type: string}}}]}";
    let problems =
        response_problems(&format!("{{content: {{application/json: {{schema: {schema}}}}}}}"), r#"{"a": 1}"#);
    assert!(problems.ends_with(r#"The nearest fails at $.a: value is not of type "string""#), "{problems}");
}
