//! The types of auth that `--auth` takes whatever the source declares.

use echolot_proto::{Error, Result};
use serde::{Deserialize, Serialize};

/// The plain types, in words for hints.
pub(crate) const PLAIN_TYPES: &str = "bearer, bearer:PREFIX, basic, digest, header:NAME, query:NAME or none";

/// A type of auth, with all but its credential. A folder's lock stores it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum PlainAuth {
    None,
    Basic,
    Digest,
    /// A token in `Authorization`, after this word in the place of `Bearer`.
    Bearer(Option<String>),
    /// An API key in the header of this name.
    Header(String),
    /// An API key in the query field of this name.
    Query(String),
}

impl PlainAuth {
    /// Reads what a person typed. A text that names no plain type gives `None`.
    pub fn parse(typed: &str) -> Result<Option<Self>> {
        let (kind, detail) = match typed.split_once(':') {
            Some((kind, detail)) => (kind, Some(detail.trim())),
            None => (typed, None),
        };
        Ok(Some(match (kind.trim().to_lowercase().as_str(), detail) {
            ("none", None) => Self::None,
            ("basic", None) => Self::Basic,
            ("digest", None) => Self::Digest,
            ("bearer", prefix) => Self::Bearer(prefix.map(checked_prefix).transpose()?),
            ("header" | "api-key" | "apikey", Some(name)) if is_http_token(name) => Self::Header(name.to_owned()),
            ("query", Some(name)) if is_http_token(name) => Self::Query(name.to_owned()),
            _ => return Ok(None),
        }))
    }

    /// What `--auth` takes for this type.
    pub fn name(&self) -> String {
        match self {
            Self::None => "none".to_owned(),
            Self::Basic => "basic".to_owned(),
            Self::Digest => "digest".to_owned(),
            Self::Bearer(None) => "bearer".to_owned(),
            Self::Bearer(Some(prefix)) => format!("bearer:{prefix}"),
            Self::Header(name) => format!("header:{name}"),
            Self::Query(name) => format!("query:{name}"),
        }
    }
}

/// Returns a prefix if it is a short word. A token that was typed in its place must not reach a file.
pub(crate) fn checked_prefix(typed: &str) -> Result<String> {
    if is_prefix(typed) {
        return Ok(typed.to_owned());
    }
    Err(Error::usage("What follows the colon in --auth is the word before the token, and not the token itself.")
        .hint("Write it as in bearer:Token. The value is set afterwards, with `echolot secret set`."))
}

pub(crate) fn is_prefix(word: &str) -> bool {
    const MAX_LENGTH: usize = 16;
    (1..=MAX_LENGTH).contains(&word.len()) && word.chars().all(|c| c.is_ascii_alphabetic() || c == '-')
}

/// Whether HTTP allows a text as the name of a header.
pub(crate) fn is_http_token(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c))
}
