//! Whether a script tests the status in Postman's older style, as in `tests['ok'] = responseCode.code === 404`.

use echolot_proto::send::Check;

use super::tokens::{statements, string_content, tokenize};

/// A check's name of up to this length is never shortened.
const MAX_UNSHORTENED_NAME: usize = 100;

/// Whether a statement that mentions the status has made one of `checks`, as an entry of the older `tests[…]`.
pub fn legacy_tests_status(source: &str, checks: &[Check]) -> bool {
    statements(&tokenize(source)).iter().any(|statement| is_status_test(statement, checks))
}

fn is_status_test(statement: &[&str], checks: &[Check]) -> bool {
    let Some(start) = statement.iter().position(|token| *token == "tests") else { return false };
    let entry = &statement[start + 1..];
    let name = match entry {
        [".", name, "=", ..] => Some(*name),
        ["[", name, "]", "=", ..] => string_content(name).filter(|name| is_shown_as_written(name)),
        ["[", ..] if entry.windows(2).any(|pair| pair == ["]", "="]) => None,
        _ => return false,
    };
    match name {
        Some(name) => checks.iter().any(|check| check.name == name) && mentions_status(statement),
        // Without its name, it cannot be told whether this entry was made, so a condition before it proves nothing.
        None => mentions_status(entry),
    }
}

/// Whether the check of an entry has exactly the `name` that stands in the script.
fn is_shown_as_written(name: &str) -> bool {
    name.len() <= MAX_UNSHORTENED_NAME && !name.contains('\\') && !name.contains("${")
}

fn mentions_status(tokens: &[&str]) -> bool {
    tokens.contains(&"responseCode") || tokens.windows(3).any(|three| three == ["response", ".", "code"])
}

#[cfg(test)]
mod tests {
    use super::{Check, legacy_tests_status};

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
