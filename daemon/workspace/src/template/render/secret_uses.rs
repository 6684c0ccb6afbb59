//! Records the secrets that a template used, and the values that were made from them and must be masked too.

use std::collections::BTreeSet;
use std::ops::Range;

use echolot_proto::Result;
use echolot_redact::{MASK, enclosing_value, is_weak};

use super::limits::ExpansionLimits;
use crate::template::secret_members::{escaped_members, own_members};

/// A secret, or a value computed from one, that a template used.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct SecretUse {
    /// The variable that the secret came from.
    pub name: String,
    /// The value is empty for a secret that has yet to be captured.
    pub value: String,
    /// The origin whose response the secret was captured from.
    pub issuer: Option<String>,
    /// Whether the value was computed from the secret, and is not the secret itself.
    pub derived: bool,
}

impl SecretUse {
    /// Whether the secret has a value that is too short or too common to be masked inside other text.
    pub(super) fn is_short(&self) -> bool {
        !self.value.is_empty() && is_weak(self.value.trim())
    }
}

/// A rendered expression that holds a short secret.
pub(super) struct ShortSecretSpot {
    /// The place of the expression's value in the rendered text.
    pub span: Range<usize>,
    /// The entries of the renderer's `secrets` that the expression added.
    pub uses: Range<usize>,
}

/// Records `value` as computed from the given entries of `secrets`.
pub(super) fn derive(secrets: &mut Vec<SecretUse>, uses: Range<usize>, value: &str) {
    let sources: BTreeSet<_> =
        secrets[uses].iter().map(|secret| (secret.name.clone(), secret.issuer.clone())).collect();
    for (name, issuer) in sources {
        secrets.push(SecretUse { name, value: value.to_owned(), issuer, derived: true });
    }
}

/// Records the whole value around each short secret in `text` as a secret too, since a short secret is masked only
/// where it is a whole value. `masked` gets each such value without its secrets.
pub(super) fn derive_enclosing_values(
    secrets: &mut Vec<SecretUse>,
    masked: &mut BTreeSet<String>,
    text: &str,
    short_secrets: Vec<ShortSecretSpot>,
    limits: &mut ExpansionLimits,
) -> Result<()> {
    let mut seen = BTreeSet::new();
    let mut secret_texts = Vec::new();
    for spot in &short_secrets {
        let secret_text = &text[spot.span.clone()];
        if seen.insert(secret_text) {
            secret_texts.push(secret_text);
        }
    }
    for ShortSecretSpot { span, uses } in short_secrets {
        let whole_value = enclosing_value(text, span);
        let mut masked_value = whole_value.to_owned();
        for secret_text in &secret_texts {
            limits.spend(masked_value.len())?;
            masked_value = masked_value.replace(secret_text, MASK);
        }
        if masked_value != MASK {
            masked.insert(masked_value);
        }
        derive(secrets, uses, whole_value);
    }
    Ok(())
}

/// Records the members of each secret since `first_use`, since they are masked one by one once the list or the
/// object `text` is spread out.
///
/// No member is compared with what was written beside it, since a mask would then confirm a guess at a part of it.
pub(super) fn derive_members(
    secrets: &mut Vec<SecretUse>,
    first_use: usize,
    text: &str,
    limits: &mut ExpansionLimits,
) -> Result<()> {
    let used: BTreeSet<SecretUse> = secrets[first_use..].iter().cloned().collect();
    if used.is_empty() {
        return Ok(());
    }
    let escaped = escaped_members(text);
    for secret in used {
        limits.spend(secret.value.len())?;
        for member in own_members(&secret.value).union(&escaped).filter(|member| **member != secret.value) {
            limits.spend(member.len())?;
            secrets.push(SecretUse {
                name: secret.name.clone(),
                value: member.clone(),
                issuer: secret.issuer.clone(),
                derived: true,
            });
        }
    }
    Ok(())
}
