//! Reads the `NAME=value` lines of an env file. Nothing in a value is expanded.

use std::sync::LazyLock;

use echolot_proto::encoding::without_bom;
use echolot_proto::send::Pair;
use regex::Regex;

/// The variables of a file. Of two with one name, the later counts.
pub(crate) fn parse(text: &str) -> Vec<Pair> {
    static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
        let value = r#""((?:\\.|[^"\\])*)"|'([^']*)'|([^\n]*)"#;
        Regex::new(&format!(r"(?m)^[ \t]*(?:export[ \t]+)?([A-Za-z0-9_.-]+)[ \t]*=[ \t]*(?:{value})"))
            .expect("a constant pattern")
    });
    let mut variables: Vec<Pair> = Vec::new();
    for found in ASSIGNMENT.captures_iter(&without_bom(text).replace("\r\n", "\n").replace('\r', "\n")) {
        let value = match (found.get(2), found.get(3)) {
            (Some(quoted), _) => quoted.as_str().replace("\\n", "\n").replace("\\\"", "\""),
            (_, Some(literal)) => literal.as_str().to_owned(),
            _ => found[4].split(" #").next().unwrap_or_default().trim().to_owned(),
        };
        variables.retain(|earlier| earlier.name != found[1]);
        variables.push(Pair::new(&found[1], value));
    }
    variables
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_comments_and_exports_read_as_in_a_shell() {
        let text = "\u{feff}A=0\r\n# B=no\r\nexport A = 1 # one\r\nC='$x # y'\r\nD=\"two\nlines\"\r\nE=\rF=a#b=c";
        let expected = [("A", "1"), ("C", "$x # y"), ("D", "two\nlines"), ("E", ""), ("F", "a#b=c")];
        assert_eq!(parse(text), expected.map(|(name, value)| Pair::new(name, value)));
    }
}
