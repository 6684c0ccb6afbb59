//! Old names, kept until the other crates have moved to the new ones.

#[deprecated(note = "use SecretSet")]
pub type Secrets = crate::SecretSet;
