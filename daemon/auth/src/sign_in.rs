//! What is kept of a sign-in, and the line that it is printed as.

use std::time::{SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};

use crate::oauth::{Client, Tokens};
use crate::store::format;

const LINE_PREFIX: &str = "echolot.";
/// A token counts as expired a tenth of its life early, and at most this much.
const MAX_MARGIN_MS: u64 = 60_000;

/// Everything that renewing a token needs. So no file, however it is edited, has a say in where the tokens go.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SignIn {
    /// See [`crate::Slot::binding`].
    pub binding: String,
    pub issuer: String,
    pub client: Client,
    /// As they were asked for.
    pub scopes: Vec<String>,
    pub access_token: String,
    pub refresh_token: Option<String>,
    /// In milliseconds since 1970. A token without one is used until it is refused.
    pub expires_at: Option<u64>,
}

impl SignIn {
    pub(crate) fn new(binding: &str, issuer: &str, client: Client, scopes: Vec<String>, tokens: Tokens) -> Self {
        let (binding, issuer, access_token) = (binding.to_owned(), issuer.to_owned(), String::new());
        Self { binding, issuer, client, scopes, access_token, refresh_token: None, expires_at: None }.with(tokens)
    }

    /// A server that sends no new refresh token means the old one to be used again.
    pub(crate) fn with(self, tokens: Tokens) -> Self {
        let life_ms = tokens.lifetime.map(|life| life.as_secs().saturating_mul(1000)).filter(|life| *life > 0);
        Self {
            access_token: tokens.access_token,
            refresh_token: tokens.refresh_token.or(self.refresh_token),
            expires_at: life_ms.map(|life| now_ms().saturating_add(life - (life / 10).min(MAX_MARGIN_MS))),
            ..self
        }
    }

    pub(crate) fn is_expired(&self) -> bool {
        self.expires_at.is_some_and(|expiry| expiry <= now_ms())
    }

    pub fn secrets(&self) -> Vec<&str> {
        let optional = [&self.refresh_token, &self.client.secret].into_iter().flatten();
        [&self.access_token].into_iter().chain(optional).map(String::as_str).collect()
    }

    /// Has no character that a shell or a CI system would treat specially.
    pub fn to_line(&self) -> String {
        format!("{LINE_PREFIX}{}", URL_SAFE_NO_PAD.encode(format::encode(self)))
    }

    /// Also takes it with the quotes that it was printed in. The error completes "It …".
    pub(crate) fn from_line(line: &str) -> Result<Self, String> {
        let encoded = bare_line(line).strip_prefix(LINE_PREFIX).ok_or("is not a sign-in that Echolot printed")?;
        format::decode(&URL_SAFE_NO_PAD.decode(encoded).map_err(|_| format::DAMAGED)?)
    }
}

pub(crate) fn bare_line(line: &str) -> &str {
    line.trim().trim_matches(['\'', '"'])
}

fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// People keep such lines in CI for years, so this one must always be read.
    const FIRST_FORMAT: &str = r#"{"echolot":1,"binding":"https://a.example/mcp","issuer":"https://id.example",
        "client":{"id":"c","secret":null,"secret_in_body":false,"token_url":"https://id.example/token",
        "parameters":[["resource","https://a.example/mcp"]]},
        "scopes":["read"],"access_token":"a","refresh_token":"r","expires_at":5}"#;

    fn line(json: &str) -> String {
        format!("echolot.{}", URL_SAFE_NO_PAD.encode(json))
    }

    #[test]
    fn the_first_format_is_read_and_a_newer_one_is_named() {
        let sign_in = SignIn::from_line(&line(FIRST_FORMAT)).unwrap();
        assert!(sign_in.is_expired());
        assert_eq!(sign_in.secrets(), ["a", "r"]);
        assert!(SignIn::from_line(&line(r#"{"echolot":2}"#)).is_err_and(|why| why.contains("newer version")));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_line_reads_back_whole_and_never_in_part(token in ".*", cut in 1..200_usize) {
            let sign_in = SignIn { access_token: token, ..SignIn::from_line(&line(FIRST_FORMAT)).unwrap() };
            let line = sign_in.to_line();
            prop_assert!(line.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c)));
            let quoted = format!("'{line}'\n");
            prop_assert!(SignIn::from_line(&quoted) == Ok(sign_in));
            prop_assert!(SignIn::from_line(&line[..line.len() - cut]).is_err());
        }
    }
}
