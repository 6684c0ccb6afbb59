//! Derives names and keys from texts that must stay secret.

/// Returns a name for `parts` that does not give them away.
pub fn digest(parts: &[&str]) -> String {
    hex::encode(&sha256(parts)[..16])
}

/// Hashes `parts` as a JSON array, so that no two different lists have the same input.
pub(crate) fn sha256(parts: &[&str]) -> Vec<u8> {
    let unambiguous = serde_json::Value::from(parts).to_string();
    ring::digest::digest(&ring::digest::SHA256, unambiguous.as_bytes()).as_ref().to_vec()
}
