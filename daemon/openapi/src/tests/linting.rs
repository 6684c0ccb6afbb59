//! Each lint rule finds its mistake, at the right line and column.

use super::load;
use crate::lint;

const CLEAN: &str = "\
openapi: 3.0.3
info: {title: Shop, version: '1'}
servers: [{url: 'https://shop.example'}]
paths:
  /pets/{id}:
    get:
      operationId: show
      summary: Show
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer, example: 1}}
      responses:
        200: {$ref: '#/components/responses/Pet'}
components:
  responses:
    Pet: {description: One}
";

fn findings(text: &str) -> String {
    let all = lint(&load(text));
    all.iter()
        .map(|finding| format!("{}:{} {}", finding.line, finding.column, finding.rule))
        .collect::<Vec<_>>()
        .join(", ")
}

#[test]
fn each_rule_finds_its_mistake_where_it_is() {
    let another = "put: {operationId: show, summary: s, responses: {200: {description: d}}}";
    let cases = [
        ("", "", ""),
        ("summary: Show", "summary: Show\n      summary: Again", "9:7 duplicate-key"),
        ("responses/Pet", "responses/Pets", "12:15 unresolved-ref, 15:5 unused-component"),
        ("{description: One}", "{$ref: ../up.yaml}", "15:11 outside-ref"),
        ("{description: One}", "{$ref: '#/components/responses/Pet'}", "12:15 circular-ref, 15:11 circular-ref"),
        ("title: Shop, ", "", "2:1 missing-key"),
        ("version: '1'", "version: 1", "2:21 wrong-type"),
        ("type: integer", "type: int", "10:57 wrong-value"),
        ("required: true, ", "", "10:11 path-parameter"),
        ("{id}", "{id}/{x}", "6:5 path-parameter"),
        ("paths:", "paths:\n  /pets/{name}: {}", "6:3 duplicate-path"),
        ("components:", &format!("  /b: {{{another}}}\ncomponents:"), "13:14 duplicate-operation-id"),
        (
            "      responses:",
            "        - {name: id, in: path, required: true, schema: {}}\n      responses:",
            "11:11 duplicate-parameter",
        ),
        ("paths:", "security: [{key: []}]\npaths:", "4:13 unknown-security-scheme"),
        ("//shop", "//{region}", "3:12 server-variable"),
        ("summary:", "sumary:", "6:5 operation-description, 8:7 unknown-key"),
        ("example: 1", "pattern: '('", "10:72 pattern"),
        ("example: 1", "example: one", "10:72 example"),
        ("operationId:", "x-id:", "6:5 operation-id"),
        ("200:", "404:", "6:5 success-response"),
    ];
    for (old, new, expected) in cases {
        assert_eq!(findings(&CLEAN.replacen(old, new, 1)), expected, "{new}");
    }
}

#[test]
fn json_has_places_too() {
    let text = "{\r\n\t\"openapi\": \"3.1.0\",\r\n\t\"info\": {\"title\": \"\\ud83d\\ude00 ä\", \"version\": 1},\r\n\t\"a/b~\": []\r\n}";
    assert_eq!(findings(text), "3:38 wrong-type, 4:2 unknown-key");
}
