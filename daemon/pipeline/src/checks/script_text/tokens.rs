//! Splits JavaScript into tokens and statements, well enough to recognise a few patterns.

use std::sync::LazyLock;

use regex::Regex;

/// The words, strings, signs and line breaks of JavaScript, without its comments. `?.` is given as `.`.
pub fn tokenize(source: &str) -> Vec<&str> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let comment = r"//.*|/\*(?s:.*?)(?:\*/|\z)";
        let string = r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?s:[^`\\]|\\.)*`"#;
        // A slash starts a regular expression only where no value has ended. The token then includes the sign before.
        let regex_literal = r"[(,=:!&|] */(?:[^/*\\\n]|\\.)(?:[^/\\\n]|\\.)*/";
        Regex::new(&format!(r"{comment}|{string}|{regex_literal}|[\w$]+|[=!<>]=+|=>|\?\.|\n|\S"))
            .expect("a constant pattern")
    });
    let mut tokens = Vec::new();
    for found in TOKEN.find_iter(source) {
        let token = found.as_str();
        if token.starts_with("//") || token.starts_with("/*") {
            continue;
        }
        tokens.push(match token {
            "?." => ".",
            // Of a regular expression, only the sign before it is kept.
            _ if token.ends_with('/') => &token[..1],
            _ => token,
        });
    }
    tokens
}

/// Groups tokens into statements. One ends at `;` or a brace, and at a line break between a value and a word.
pub fn statements<'a>(tokens: &[&'a str]) -> Vec<Vec<&'a str>> {
    let mut statements = Vec::new();
    let mut current: Vec<&str> = Vec::new();
    let mut is_new_line = false;
    for &token in tokens {
        if token == "\n" {
            is_new_line = true;
            continue;
        }
        let starts_anew = is_new_line && is_word(token) && current.last().is_some_and(|last| ends_value(last));
        if starts_anew || matches!(token, ";" | "{" | "}") {
            statements.push(std::mem::take(&mut current));
        }
        current.push(token);
        is_new_line = false;
    }
    statements.push(current);
    statements
}

fn ends_value(token: &str) -> bool {
    is_word(token) || string_content(token).is_some() || matches!(token, ")" | "]")
}

/// Whether `token` is a name, a keyword or a number.
pub fn is_word(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphanumeric() || matches!(first, '_' | '$'))
}

/// What stands between the quotes of `token`, or `None` if it is no string.
pub fn string_content(token: &str) -> Option<&str> {
    token.strip_prefix(['"', '\'', '`'])?.strip_suffix(['"', '\'', '`'])
}
