//! The short digests by which a lock remembers the parts of a file.

use std::collections::BTreeMap;

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::parts::FileParts;

/// The digest of each part of a file, by the part's name.
pub(super) type PartDigests = BTreeMap<String, String>;

/// The digest of a part's value. The order of keys, the kind of line ends and a last newline do not count, since Git
/// and editors change those.
pub(super) fn digest(value: &Value) -> String {
    let mut hash = Sha256::new();
    feed(&mut hash, value);
    hex::encode(&hash.finalize()[..6])
}

pub(super) fn text_digest(text: &str) -> String {
    digest(&text.into())
}

pub(super) fn part_digests(parts: &FileParts) -> PartDigests {
    parts.iter().map(|(part, value)| (part.clone(), digest(value))).collect()
}

/// Moves the digest of the part `from`, if there is one, to the part `to`.
pub(super) fn rename_part(digests: &mut PartDigests, from: &str, to: String) {
    if let Some(digest) = digests.remove(from) {
        digests.insert(to, digest);
    }
}

fn feed(hash: &mut Sha256, value: &Value) {
    match value {
        Value::String(text) => {
            for piece in text.trim_end().split('\r') {
                hash.update(piece);
            }
        }
        Value::Object(members) => {
            let sorted: BTreeMap<_, _> = members.iter().collect();
            for (key, value) in sorted {
                hash.update(key);
                feed(hash, value);
            }
        }
        other => hash.update(other.to_string()),
    }
    hash.update([0]);
}
