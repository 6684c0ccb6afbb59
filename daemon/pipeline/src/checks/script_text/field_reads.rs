//! Whether a script reads a given field of the response's body.

use super::tokens::{is_word, string_content, tokenize};

/// The methods of Chai, Postman, Lodash and JavaScript that read the field which a string names.
const METHODS_TAKING_A_NAME: [&str; 9] =
    ["property", "ownProperty", "haveOwnProperty", "hasOwnProperty", "key", "keys", "jsonBody", "get", "has"];
/// How many tokens are searched for the end of a destructuring pattern.
const MAX_PATTERN_TOKENS: usize = 100;

/// Whether a script reads `field` of the body, other than to log it. Only the text tells, so a computed name is missed.
pub fn reads_field(source: &str, field: &str) -> bool {
    let tokens = without_logging(&tokenize(source));
    (0..tokens.len()).any(|index| {
        let token = tokens[index];
        let before = &tokens[..index];
        let after = &tokens[index + 1..];
        if token == field {
            is_name_read(before, after)
        } else {
            string_content(token).is_some_and(|path| starts_at(path, field)) && is_string_read(before, after)
        }
    })
}

/// Whether the first step of a JSONPath, or of a path such as `errors[0].message`, is `field`.
pub fn starts_at(path: &str, field: &str) -> bool {
    let steps = path.trim().trim_start_matches(['$', '.', '[', '\'', '"']);
    steps.strip_prefix(field).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[', '\'', '"']))
}

/// Whether a bare name between the tokens `before` and `after` reads a field of the body, as in `body.errors`.
fn is_name_read(before: &[&str], after: &[&str]) -> bool {
    match (before, after) {
        // An assignment to a field and a call of a method are no reads.
        ([.., "."], ["=" | "(", ..]) => false,
        ([owner @ .., "."], _) => may_be_body(owner),
        ([.., "{" | ","], _) => is_destructured(after),
        _ => false,
    }
}

/// Whether a string between the tokens `before` and `after` reads a field of the body, as in `body['errors']`.
fn is_string_read(before: &[&str], after: &[&str]) -> bool {
    match (before, after) {
        (_, ["in", ..]) => true,
        ([.., "headers" | "variables" | "environment" | "globals" | "collectionVariables", ".", _, "("], _) => false,
        ([.., method, "("] | [.., method, "(", "["] | [.., "_", ".", method, "(", _, ","], _) => {
            METHODS_TAKING_A_NAME.contains(method)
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

/// Whether the chain of fields that `before` ends with leads through `data` or `structuredContent`.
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
    let mut depth = 1;
    for pair in after.windows(2).take(MAX_PATTERN_TOKENS) {
        match pair[0] {
            "{" => depth += 1,
            "}" => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            return pair[1] == "=";
        }
    }
    false
}

/// Leaves out line breaks, and what is passed to `console`.
fn without_logging<'a>(tokens: &[&'a str]) -> Vec<&'a str> {
    let mut kept = Vec::new();
    let mut depth = 0;
    for &token in tokens.iter().filter(|token| **token != "\n") {
        let opens_console_call = token == "(" && matches!(kept[..], [.., "console", ".", _]);
        if depth == 0 && !opens_console_call {
            kept.push(token);
            continue;
        }
        match token {
            "(" => depth += 1,
            ")" => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            kept.extend(["(", ")"]);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::{reads_field, starts_at};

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
}
