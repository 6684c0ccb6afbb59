//! Reads `WWW-Authenticate` as servers write it, which includes URLs without quotes and missing commas.

use serde::{Deserialize, Serialize};

/// No real server asks for more, and what one asks for is kept on disk.
pub(super) const MAX_SCOPES: usize = 200;

/// What a `Bearer` challenge says.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Challenge {
    pub resource_metadata: Option<String>,
    pub scopes: Vec<String>,
    pub wants_more_scopes: bool,
}

impl Challenge {
    /// Several headers are joined with commas. The parameters of other schemes are passed over.
    pub fn parse(header: &str) -> Self {
        let (mut challenge, mut rest, mut is_bearer) = (Self::default(), header, true);
        loop {
            rest = rest.trim_start_matches([' ', '\t', ',']);
            if rest.is_empty() {
                return challenge;
            }
            let (word, after) = rest.split_at(rest.find([' ', '\t', ',', '=']).unwrap_or(rest.len()));
            let Some(after) = after.trim_start().strip_prefix('=') else {
                (is_bearer, rest) = (word.eq_ignore_ascii_case("bearer"), after);
                continue;
            };
            let value;
            (value, rest) = read_value(after.trim_start());
            match word.to_ascii_lowercase().as_str() {
                _ if !is_bearer => {}
                "resource_metadata" => challenge.resource_metadata = Some(value),
                "scope" => challenge.scopes = super::scopes(value.split_whitespace().take(MAX_SCOPES)),
                "error" => challenge.wants_more_scopes = value == "insufficient_scope",
                _ => {}
            }
        }
    }

    /// This one, and what an earlier one asked for that it does not repeat.
    pub(crate) fn after(self, earlier: &Self) -> Self {
        let mut scopes = super::scopes(earlier.scopes.iter().chain(&self.scopes).map(String::as_str));
        scopes.drain(..scopes.len().saturating_sub(MAX_SCOPES));
        Self {
            resource_metadata: self.resource_metadata.or_else(|| earlier.resource_metadata.clone()),
            scopes,
            wants_more_scopes: self.wants_more_scopes || earlier.wants_more_scopes,
        }
    }
}

/// The value at the start of `text`, and what follows it.
fn read_value(text: &str) -> (String, &str) {
    let Some(quoted) = text.strip_prefix('"') else {
        let (value, rest) = text.split_at(text.find([' ', '\t', ',']).unwrap_or(text.len()));
        return (value.to_owned(), rest);
    };
    let (mut value, mut characters) = (String::new(), quoted.chars());
    while let Some(c) = characters.next().filter(|c| *c != '"') {
        value.extend(if c == '\\' { characters.next() } else { Some(c) });
    }
    (value, characters.as_str())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn sloppy_headers_and_other_schemes() {
        let wanted = Challenge {
            resource_metadata: Some("https://a.example/m?x=1".into()),
            scopes: vec!["read".into()],
            wants_more_scopes: true,
        };
        for header in [
            r#"Bearer error="insufficient_scope", scope="read", resource_metadata="https://a.example/m?x=1""#,
            "bearer Resource_Metadata=https://a.example/m?x=1 scope = read,error=insufficient_scope",
            r#"Negotiate YQ==, Basic scope="x", Bearer scope="read" error="insufficient_scope",
               resource_metadata="https://a.example/m?x=1", DPoP scope="y""#,
        ] {
            assert_eq!(Challenge::parse(&header.replace('\n', "")), wanted, "{header}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn quoted_text_stays_text(description in r#"(scope=|[a-z ,="\\é])*"#, address in r#"[a-z ,="\\é]*"#) {
            let quote = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"");
            let (description, quoted) = (quote(&description), quote(&address));
            let header = format!(r#"Bearer scope="a b", error_description="{description}", resource_metadata="{quoted}""#);
            let challenge = Challenge::parse(&header);
            prop_assert_eq!(challenge.scopes, ["a", "b"]);
            prop_assert_eq!(challenge.resource_metadata, Some(address));
        }

        #[test]
        fn any_text_is_read_to_its_end(header in r#"(Bearer|scope|[ \t\n\u{a0},="\\aé])*"#) {
            let scopes = Challenge::parse(&header).scopes;
            prop_assert!(scopes.iter().all(|scope| !scope.is_empty() && !scope.contains(char::is_whitespace)));
        }
    }
}
