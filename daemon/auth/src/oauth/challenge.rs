//! Reads `WWW-Authenticate` as servers write it, which includes URLs without quotes and missing commas.

use serde::{Deserialize, Serialize};

/// Bounds the scopes of a challenge, which are kept on disk. No real server asks for more.
pub(super) const MAX_SCOPES: usize = 200;

/// What a server asks for in a `Bearer` challenge.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BearerChallenge {
    pub resource_metadata: Option<String>,
    pub scopes: Vec<String>,
    pub wants_more_scopes: bool,
}

impl BearerChallenge {
    /// Reads one header, or several that are joined with commas. The parameters of other schemes are passed over.
    pub fn parse(header: &str) -> Self {
        let mut challenge = Self::default();
        let mut rest = header;
        let mut is_bearer = true;
        loop {
            rest = rest.trim_start_matches([' ', '\t', ',']);
            if rest.is_empty() {
                return challenge;
            }
            let (word, after) = rest.split_at(rest.find([' ', '\t', ',', '=']).unwrap_or(rest.len()));
            let Some(after) = after.trim_start().strip_prefix('=') else {
                // A word without a value is the name of a scheme.
                is_bearer = word.eq_ignore_ascii_case("bearer");
                rest = after;
                continue;
            };
            let (value, after_value) = read_value(after.trim_start());
            rest = after_value;
            if !is_bearer {
                continue;
            }
            match word.to_ascii_lowercase().as_str() {
                "resource_metadata" => challenge.resource_metadata = Some(value),
                "scope" => challenge.scopes = super::scopes(value.split_whitespace().take(MAX_SCOPES)),
                "error" => challenge.wants_more_scopes = value == "insufficient_scope",
                _ => {}
            }
        }
    }

    /// Adds what an earlier challenge asked for and this one does not repeat.
    pub(crate) fn merged_with(self, earlier: &Self) -> Self {
        let mut scopes = super::scopes(earlier.scopes.iter().chain(&self.scopes).map(String::as_str));
        scopes.drain(..scopes.len().saturating_sub(MAX_SCOPES));
        Self {
            resource_metadata: self.resource_metadata.or_else(|| earlier.resource_metadata.clone()),
            scopes,
            wants_more_scopes: self.wants_more_scopes || earlier.wants_more_scopes,
        }
    }
}

/// Splits `text` into the value at its start, and what follows that.
fn read_value(text: &str) -> (String, &str) {
    let Some(quoted) = text.strip_prefix('"') else {
        let (value, rest) = text.split_at(text.find([' ', '\t', ',']).unwrap_or(text.len()));
        return (value.to_owned(), rest);
    };
    let mut value = String::new();
    let mut characters = quoted.chars();
    while let Some(character) = characters.next() {
        match character {
            '"' => break,
            '\\' => {
                let Some(escaped) = characters.next() else { break };
                value.push(escaped);
            }
            _ => value.push(character),
        }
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
        let wanted = BearerChallenge {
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
            assert_eq!(BearerChallenge::parse(&header.replace('\n', "")), wanted, "{header}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn quoted_text_stays_text(description in r#"(scope=|[a-z ,="\\é])*"#, address in r#"[a-z ,="\\é]*"#) {
            let quote = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"");
            let description = quote(&description);
            let quoted = quote(&address);
            let header = format!(r#"Bearer scope="a b", error_description="{description}", resource_metadata="{quoted}""#);
            let challenge = BearerChallenge::parse(&header);
            prop_assert_eq!(challenge.scopes, ["a", "b"]);
            prop_assert_eq!(challenge.resource_metadata, Some(address));
        }

        #[test]
        fn any_text_is_read_to_its_end(header in r#"(Bearer|scope|[ \t\n\u{a0},="\\aé])*"#) {
            let scopes = BearerChallenge::parse(&header).scopes;
            prop_assert!(scopes.iter().all(|scope| !scope.is_empty() && !scope.contains(char::is_whitespace)));
        }
    }
}
