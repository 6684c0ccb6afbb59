//! An answer that reports a failure fails its request, unless a check expects that failure.

use echolot_proto::send::Check;
use std::sync::LazyLock;

use echolot_proto::send::McpError;
use echolot_query::{JsonPath, MatchWindow};
use echolot_request::Draft;
use echolot_workspace::model::{Assertion, Comparison, Target};
use regex::Regex;

use super::compare::compare;
use crate::sent::Sent;

/// A failed check for an error status, an MCP error or GraphQL errors that the request's own checks have let pass.
pub fn unexpected_failure(draft: &Draft, sent: &Sent) -> Option<Check> {
    let exchange = &sent.exchange;
    if !exchange.passed() {
        return None;
    }
    let assertions = &draft.request.assertions;
    let check = if exchange.status >= 400 {
        let has_legacy_test = || draft.scripts.test.iter().any(|it| legacy_tests_status(&it.source, &exchange.checks));
        if sent.script_checks_status || assertions.iter().any(expects_error_status) || has_legacy_test() {
            return None;
        }
        Check::failed("status is below 400", format!("It is {}, and no assertion expects that.", exchange.status))
    } else if let Some(kind) = exchange.mcp_error {
        let field = if kind == McpError::Tool { "isError" } else { "error" };
        if looks_for_errors(draft, Target::McpError, field) {
            return None;
        }
        Check::failed("the call succeeds", format!("It ended with a {kind} error, and no assertion expects that."))
    } else {
        if draft.request.graphql.is_none()
            || looks_for_errors(draft, Target::GraphqlErrors, "errors")
            || !has_graphql_errors(sent)
        {
            return None;
        }
        Check::failed("there are no GraphQL errors", "The response has `errors`, and no assertion expects them.")
    };
    Some(Check { at: draft.file.clone(), ..check })
}

/// Of an assertion that has passed. `at-least 200` or `not-equals 500` passes for a 404 without expecting one.
fn expects_error_status(assertion: &Assertion) -> bool {
    let holds_for_success = || {
        let expected = assertion.expected.as_deref().unwrap_or_default();
        compare(assertion.check, Some(&200.into()), expected).is_ok_and(|finding| finding.passed)
    };
    match assertion.check {
        _ if assertion.target != Target::Status => false,
        Comparison::Equals | Comparison::IsOneOf | Comparison::Matches => true,
        Comparison::LessThan | Comparison::AtMost => true,
        _ => !holds_for_success(),
    }
}

/// Whether an assertion or a test script is about the `field` in which a body reports errors, and so has had its say.
fn looks_for_errors(draft: &Draft, target: Target, field: &str) -> bool {
    let is_about_errors = |assertion: &Assertion| {
        assertion.target == target || assertion.path.as_deref().is_some_and(|path| starts_at(path, field))
    };
    draft.request.assertions.iter().any(is_about_errors)
        || draft.scripts.test.iter().any(|script| reads_field(&script.source, field))
}

/// Whether the first step of a JSONPath, or of a path such as `errors[0].message`, is `field`.
fn starts_at(path: &str, field: &str) -> bool {
    let steps = path.trim().trim_start_matches(['$', '.', '[', '\'', '"']);
    steps.strip_prefix(field).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[', '\'', '"']))
}

fn has_graphql_errors(sent: &Sent) -> bool {
    let found = JsonPath::parse("$.errors[0]")
        .and_then(|path| path.select(&sent.body, MatchWindow { skip: 0, memory: 10_000 }));
    found.is_ok_and(|found| !found.kept.is_empty())
}

/// Whether a script reads `field` of the body, other than to log it. Only the text tells, so a computed name is missed.
fn reads_field(source: &str, field: &str) -> bool {
    let tokens = without_logging(&tokens(source));
    (0..tokens.len()).any(|at| is_read(&tokens[..at], tokens[at], &tokens[at + 1..], field))
}

fn is_read(before: &[&str], token: &str, after: &[&str], field: &str) -> bool {
    const TAKE_A_NAME: [&str; 9] =
        ["property", "ownProperty", "haveOwnProperty", "hasOwnProperty", "key", "keys", "jsonBody", "get", "has"];
    if token == field {
        return match (before, after) {
            (_, ["=" | "(", ..]) if before.last() == Some(&".") => false,
            ([owner @ .., "."], _) => may_be_body(owner),
            ([.., "{" | ","], _) => is_destructured(after),
            _ => false,
        };
    }
    if !string_content(token).is_some_and(|path| starts_at(path, field)) {
        return false;
    }
    match (before, after) {
        (_, ["in", ..]) => true,
        ([.., "headers" | "variables" | "environment" | "globals" | "collectionVariables", ".", _, "("], _) => false,
        ([.., method, "("] | [.., method, "(", "["] | [.., "_", ".", method, "(", _, ","], _) => {
            TAKE_A_NAME.contains(method)
        }
        ([.., "["], ["]", "=", ..]) => false,
        ([owner @ .., ".", "["] | [owner @ .., "["], ["]", ..]) => may_be_body(owner),
        _ => false,
    }
}

/// Whether the expression that `before` ends with can be a response's body.
fn may_be_body(before: &[&str]) -> bool {
    match before {
        // Chai has the word `error`, and validators have errors of their own.
        [.., ".", "to" | "be" | "not" | "is" | "have" | "and" | "an"] | [.., "tv4" | "ajv" | "validate"] => false,
        // What lies within GraphQL's `data` or a tool's content is part of the answer, whatever its name.
        [.., ".", "data" | "structuredContent"] => false,
        [owner @ .., ".", name] if is_word(name) => !is_within_data(owner),
        [.., last] => is_word(last) || matches!(*last, ")" | "]"),
        [] => false,
    }
}

fn is_within_data(mut before: &[&str]) -> bool {
    while let [owner @ .., ".", name] = before {
        if matches!(*name, "data" | "structuredContent") {
            return true;
        }
        before = owner;
    }
    false
}

/// Whether `after` goes on as a pattern does, as in `const { errors, data } = body`.
fn is_destructured(after: &[&str]) -> bool {
    const MAX_PATTERN: usize = 100;
    let mut depth = 1;
    for pair in after.windows(2).take(MAX_PATTERN) {
        depth += i32::from(pair[0] == "{") - i32::from(pair[0] == "}");
        if depth == 0 {
            return pair[1] == "=";
        }
    }
    false
}

/// Whether a statement that mentions the status has made one of `checks`, as an entry of the older `tests[…]`.
fn legacy_tests_status(source: &str, checks: &[Check]) -> bool {
    statements(&tokens(source)).into_iter().any(|statement| {
        let Some(start) = statement.iter().position(|token| *token == "tests") else { return false };
        let has_run = |name: &str| checks.iter().any(|check| check.name == name);
        let entry = &statement[start + 1..];
        let name = match entry {
            [".", name, "=", ..] => Some(*name),
            ["[", name, "]", "=", ..] => string_content(name).filter(|name| is_shown_as_written(name)),
            ["[", ..] if entry.windows(2).any(|pair| pair == ["]", "="]) => None,
            _ => return false,
        };
        match name {
            Some(name) => has_run(name) && mentions_status(&statement),
            // It cannot be told whether this entry was made, so a condition before it proves nothing.
            None => mentions_status(entry),
        }
    })
}

fn is_shown_as_written(name: &str) -> bool {
    const NEVER_SHORTENED: usize = 100;
    name.len() <= NEVER_SHORTENED && !name.contains('\\') && !name.contains("${")
}

fn mentions_status(tokens: &[&str]) -> bool {
    tokens.contains(&"responseCode") || tokens.windows(3).any(|three| three == ["response", ".", "code"])
}

/// The words, strings, signs and line breaks of JavaScript, without its comments. `?.` is given as `.`.
fn tokens(source: &str) -> Vec<&str> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let comment = r"//.*|/\*(?s:.*?)(?:\*/|\z)";
        let string = r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?s:[^`\\]|\\.)*`"#;
        // A slash starts a regular expression only where no value has ended. The token then includes the sign before.
        let pattern = r"[(,=:!&|] */(?:[^/*\\\n]|\\.)(?:[^/\\\n]|\\.)*/";
        Regex::new(&format!(r"{comment}|{string}|{pattern}|[\w$]+|[=!<>]=+|=>|\?\.|\n|\S")).expect("a constant pattern")
    });
    let found = TOKEN.find_iter(source).map(|found| found.as_str());
    let code = found.filter(|token| !token.starts_with("//") && !token.starts_with("/*"));
    code.map(|token| match token {
        "?." => ".",
        _ if token.ends_with('/') => &token[..1],
        _ => token,
    })
    .collect()
}

/// Leaves out line breaks, and what is passed to `console`.
fn without_logging<'a>(tokens: &[&'a str]) -> Vec<&'a str> {
    let mut kept = Vec::new();
    let mut depth = 0;
    for &token in tokens.iter().filter(|token| **token != "\n") {
        if depth > 0 || (token == "(" && matches!(kept[..], [.., "console", ".", _])) {
            depth += i32::from(token == "(") - i32::from(token == ")");
            if depth == 0 {
                kept.extend(["(", ")"]);
            }
        } else {
            kept.push(token);
        }
    }
    kept
}

/// A statement ends at `;` or a brace, and at a line break between a value and a word.
fn statements<'a>(tokens: &[&'a str]) -> Vec<Vec<&'a str>> {
    let mut statements = Vec::new();
    let mut open: Vec<&str> = Vec::new();
    let mut is_new_line = false;
    for &token in tokens {
        if token == "\n" {
            is_new_line = true;
            continue;
        }
        let ends_value = |last: &&str| is_word(last) || string_content(last).is_some() || matches!(*last, ")" | "]");
        let starts_anew = is_new_line && is_word(token) && open.last().is_some_and(ends_value);
        if starts_anew || matches!(token, ";" | "{" | "}") {
            statements.push(std::mem::take(&mut open));
        }
        open.push(token);
        is_new_line = false;
    }
    statements.push(open);
    statements
}

fn is_word(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphanumeric() || matches!(first, '_' | '$'))
}

fn string_content(token: &str) -> Option<&str> {
    token.strip_prefix(['"', '\'', '`'])?.strip_suffix(['"', '\'', '`'])
}

#[cfg(test)]
mod tests {
    use super::{Check, legacy_tests_status, reads_field, starts_at};

    #[test]
    fn a_path_is_about_errors_if_it_starts_at_them() {
        for path in ["errors", "errors[0].message", "$.errors[*]", "$['errors'][0]", "$..errors"] {
            assert!(starts_at(path, "errors"), "{path}");
        }
        for path in ["", "$", "errorsSeen", "$.data.order.errors", "$.error"] {
            assert!(!starts_at(path, "errors"), "{path}");
        }
    }

    #[test]
    fn each_way_to_read_a_field_counts() {
        for source in [
            "pm.expect(pm.response.json().errors).to.have.length(1)",
            "const data = pm.response.json(); tests.a = data?.errors[0].message === 'no'",
            "check(body\n  .errors === undefined)",
            "check(body['errors'])",
            "check(body?.['errors'])",
            "const { data, errors: [first] } = pm.response.json()",
            "const { errors = [] } = pm.response.json()",
            "pm.expect(body).to.have.property('errors')",
            "pm.response.to.have.jsonBody('errors[0].message', 'no')",
            "check(_.get(body, 'errors.0'))",
            "check('errors' in body)",
            "check('http://a'); check(body.errors)",
            "text.replace(/'/g, ''); check(body.errors, 'a')",
            "console.log(f(1)); check(body.errors)",
        ] {
            assert!(reads_field(source, "errors"), "{source}");
        }
    }

    #[test]
    fn a_mention_is_no_read() {
        for (field, source) in [
            ("errors", "// body.errors"),
            ("errors", "/* one\n body.errors */"),
            ("errors", "pm.test('has no body.errors', () => {}); pm.test('errors', () => {})"),
            ("errors", "const errors = []; f(1, errors); g({ errors }); h(['errors'])"),
            ("errors", "console.log(JSON.stringify(body), body.errors)"),
            ("errors", "check(body.data.order.errors, body.data.errors, body.errorsSeen, validate.errors)"),
            ("errors", "report.errors = 1; tests['errors'] = true; pm.environment.get('errors')"),
            ("errors", "text.match(/body.errors/)"),
            ("errors", "pm.response.to.not.be.error"),
            ("error", "pm.response.to.not.be.error; pm.response.to.be.not.error"),
            ("error", "console.error('a'); log.error('b'); check(tv4.error)"),
            ("isError", "check(body.error)"),
        ] {
            assert!(!reads_field(source, field), "{source}");
        }
    }

    #[test]
    fn an_older_test_is_about_the_status_if_its_own_statement_is() {
        let checks = [Check::failed("a", "")];
        for (source, expected) in [
            ("tests['a'] = responseCode.code === 404", true),
            ("tests.a =\n  pm.response.code === 400 ||\n  pm.response.code === 404;", true),
            ("if (responseCode.code === 404) tests.a = true", true),
            ("tests['is ' + code] = responseCode.code === code", true),
            ("console.log(responseCode.code); tests.a = true", false),
            ("var code = responseCode.code\ntests.a = true\nlog(responseCode)", false),
            ("tests.a = true // responseCode", false),
            ("tests.a = responseBody.has('responseCode')", false),
            ("tests.a = true; if (false) { tests.b = responseCode.code === 404 }", false),
            ("if (responseCode.code === 200) tests['is ' + 1] = true", false),
        ] {
            assert_eq!(legacy_tests_status(source, &checks), expected, "{source}");
        }
    }
}
