//! The record of a sign-in, and the line that it is printed as.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};

use super::{IssuedTokens, OAuthClient};
use crate::format;

const LINE_PREFIX: &str = "echolot.";
/// A token counts as expired a tenth of its life early, and at most this much.
const MAX_MARGIN_MS: u64 = 60_000;

/// A sign-in's tokens, with everything that renewing them needs. So no file, however it is edited, has a say in where
/// the tokens go.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SignInRecord {
    /// What the sign-in was made for. See [`crate::SignInSlot::binding`].
    pub binding: String,
    pub issuer: String,
    pub client: OAuthClient,
    /// The scopes as they were asked for, which may be more than were granted.
    pub scopes: Vec<String>,
    pub access_token: String,
    pub refresh_token: Option<String>,
    /// When the access token expires, in milliseconds since 1970. A token without an expiry is used until refused.
    pub expires_at: Option<u64>,
}

impl SignInRecord {
    pub(super) fn new(
        binding: &str,
        issuer: &str,
        client: OAuthClient,
        scopes: Vec<String>,
        tokens: IssuedTokens,
    ) -> Self {
        Self {
            binding: binding.to_owned(),
            issuer: issuer.to_owned(),
            client,
            scopes,
            access_token: tokens.access_token,
            refresh_token: tokens.refresh_token,
            expires_at: tokens.lifetime.and_then(expiry_of),
        }
    }

    /// Takes in the tokens of a renewal. A server that sends no new refresh token means the old one to be used again.
    pub(crate) fn renewed(self, tokens: IssuedTokens) -> Self {
        Self {
            access_token: tokens.access_token,
            refresh_token: tokens.refresh_token.or(self.refresh_token),
            expires_at: tokens.lifetime.and_then(expiry_of),
            ..self
        }
    }

    pub(crate) fn is_expired(&self) -> bool {
        self.expires_at.is_some_and(|expiry| expiry <= now_ms())
    }

    /// Lists the values that must be masked.
    pub fn secrets(&self) -> Vec<&str> {
        let secrets = [Some(self.access_token.as_str()), self.refresh_token.as_deref(), self.client.secret.as_deref()];
        secrets.into_iter().flatten().collect()
    }

    /// Encodes the record as one line, with no character that a shell or a CI system would treat specially.
    pub fn to_line(&self) -> String {
        format!("{LINE_PREFIX}{}", URL_SAFE_NO_PAD.encode(format::encode(self)))
    }

    /// Reads a printed line, also with the quotes that it was printed in. The error is a predicate such as "is damaged
    /// or cut short", for the caller to give a subject.
    pub(crate) fn from_line(line: &str) -> Result<Self, String> {
        let encoded = bare_line(line).strip_prefix(LINE_PREFIX).ok_or("is not a sign-in that Echolot printed")?;
        format::decode(&URL_SAFE_NO_PAD.decode(encoded).map_err(|_| format::DAMAGED)?)
    }
}

/// Takes off the spaces and quotes that a pasted line may have around it.
pub(crate) fn bare_line(line: &str) -> &str {
    line.trim().trim_matches(['\'', '"'])
}

/// Returns the time from which a token that was issued just now counts as expired. A lifetime of zero means no expiry.
fn expiry_of(lifetime: Duration) -> Option<u64> {
    let life_ms = lifetime.as_secs().saturating_mul(1000);
    if life_ms == 0 {
        return None;
    }
    let margin_ms = (life_ms / 10).min(MAX_MARGIN_MS);
    Some(now_ms().saturating_add(life_ms - margin_ms))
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
        let sign_in = SignInRecord::from_line(&line(FIRST_FORMAT)).unwrap();
        assert!(sign_in.is_expired());
        assert_eq!(sign_in.secrets(), ["a", "r"]);
        assert!(SignInRecord::from_line(&line(r#"{"echolot":2}"#)).is_err_and(|why| why.contains("newer version")));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_line_reads_back_whole_and_never_in_part(token in ".*", cut in 1..200_usize) {
            let sign_in = SignInRecord { access_token: token, ..SignInRecord::from_line(&line(FIRST_FORMAT)).unwrap() };
            let line = sign_in.to_line();
            prop_assert!(line.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c)));
            let quoted = format!("'{line}'\n");
            prop_assert!(SignInRecord::from_line(&quoted) == Ok(sign_in));
            prop_assert!(SignInRecord::from_line(&line[..line.len() - cut]).is_err());
        }
    }
}
