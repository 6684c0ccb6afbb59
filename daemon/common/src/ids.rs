//! Ids, digests and times as Echolot shows and stores them.

use sha2::{Digest, Sha256};

/// Eight random hex digits: short enough to type, and only ever compared among a few.
pub fn short_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()[..8].to_owned()
}

/// The first `digits` hex digits of a text's SHA-256.
pub fn short_digest(text: &str, digits: usize) -> String {
    short_digest_of_bytes(text.as_bytes(), digits)
}

/// The same for any bytes.
pub fn short_digest_of_bytes(content: &[u8], digits: usize) -> String {
    hex::encode(Sha256::digest(content))[..digits].to_owned()
}

/// The current time in RFC 3339, in UTC and to the millisecond.
pub fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}
