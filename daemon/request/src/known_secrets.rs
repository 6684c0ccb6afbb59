//! Every secret that has been seen in a workspace, whoever brought it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result, lock};
use echolot_redact::{Redactor, SecretSet};
use echolot_workspace::template::SecretUse;

/// The most bytes that the secrets of one kind may have together.
const MAX_BYTES: usize = 500_000;

/// The most secrets of each kind.
const MAX_VALUES: [(SecretKind, usize); 3] =
    [(SecretKind::Declared, 1_024), (SecretKind::Captured, 1_024), (SecretKind::Computed, 256)];

/// The secrets that are masked in all that a workspace shows or stores, in one set for each [`SecretKind`].
#[derive(Default)]
pub struct KnownSecrets(Mutex<[RecentSecrets; 3]>);

/// Where a secret comes from.
///
/// Each kind has its own set: a search is rebuilt when its set changes, and a signature is new with every request.
#[derive(Clone, Copy, PartialEq)]
pub enum SecretKind {
    /// From a file, a person's command or the environment: nothing that an agent can choose.
    Declared,
    Captured,
    Computed,
}

/// The most recently used secrets of one kind, the oldest first.
///
/// A call learns the declared and captured ones again, so those never age out.
#[derive(Default)]
struct RecentSecrets {
    values: VecDeque<String>,
    compiled: Arc<SecretSet>,
}

impl SecretKind {
    pub fn of(secret: &SecretUse) -> Self {
        if secret.derived {
            Self::Computed
        } else if secret.issuer.is_some() {
            Self::Captured
        } else {
            Self::Declared
        }
    }
}

impl KnownSecrets {
    /// A redactor for all secrets that are known now.
    pub fn redactor(&self) -> Redactor {
        redactor(&*lock(&self.0))
    }

    /// A redactor for what a person approves, which masks only the declared secrets and those `in_request`. An agent
    /// can make any text a secret by capturing it, and must not hide it so.
    pub fn redactor_for_question<'a>(&self, in_request: impl Iterator<Item = &'a SecretUse>) -> Redactor {
        let declared = lock(&self.0)[SecretKind::Declared as usize].compiled.clone();
        let in_request = SecretSet::new(in_request.map(|secret| secret.value.as_str()));
        Redactor::new(vec![declared, Arc::new(in_request)])
    }

    /// Adds secrets, and returns a redactor that knows them whatever other calls learn meanwhile.
    pub fn learn(&self, values: &[(SecretKind, &str)]) -> Result<Redactor> {
        let mut sets = lock(&self.0);
        for (set_kind, most) in MAX_VALUES {
            let of_kind = values.iter().filter(|(kind, _)| *kind == set_kind).map(|(_, value)| *value);
            sets[set_kind as usize].learn(of_kind.collect(), most)?;
        }
        Ok(redactor(&*sets))
    }
}

fn redactor(sets: &[RecentSecrets]) -> Redactor {
    Redactor::new(sets.iter().map(|set| set.compiled.clone()).collect())
}

impl RecentSecrets {
    /// Makes `values` the most recent ones. The search is rebuilt only if one of them is new.
    fn learn(&mut self, mut values: Vec<&str>, most: usize) -> Result<()> {
        values.retain(|value| !value.is_empty());
        values.sort_unstable();
        values.dedup();
        if values.len() > most || values.iter().map(|value| value.len()).sum::<usize>() > MAX_BYTES {
            let limit = format!("{most} values or {}", bytes(MAX_BYTES as u64));
            return Err(Error::new(Code::Limit, format!("This needs more secrets masked than the limit of {limit}."))
                .hint("Use fewer secrets, and fewer values computed from them, in one request."));
        }
        let count_before = self.values.len();
        self.values.retain(|known| values.binary_search(&known.as_str()).is_err());
        self.values.extend(values.into_iter().map(str::to_owned));
        if self.values.len() > count_before {
            while self.values.len() > most || self.values.iter().map(String::len).sum::<usize>() > MAX_BYTES {
                self.values.pop_front();
            }
            self.compiled = Arc::new(SecretSet::new(self.values.iter().map(String::as_str)));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secret_use(value: &str) -> SecretUse {
        SecretUse { name: "token".into(), value: value.into(), issuer: None, derived: false }
    }

    fn masks(redactor: &Redactor, value: &str) -> bool {
        redactor.finds_secret(value.as_bytes())
    }

    #[test]
    fn a_secrets_kind_follows_from_how_it_came_about() {
        let declared = secret_use("a value");
        let captured = SecretUse { issuer: Some("https://example.com".into()), ..declared.clone() };
        let computed = SecretUse { derived: true, ..captured.clone() };
        assert!(SecretKind::of(&declared) == SecretKind::Declared);
        assert!(SecretKind::of(&captured) == SecretKind::Captured);
        assert!(SecretKind::of(&computed) == SecretKind::Computed);
    }

    #[test]
    fn a_question_masks_a_captured_secret_only_if_its_request_has_it() {
        let known = KnownSecrets::default();
        let values = [
            (SecretKind::Declared, "declared-value"),
            (SecretKind::Captured, "captured-value"),
            (SecretKind::Captured, "value-in-request"),
            (SecretKind::Computed, "computed-value"),
        ];
        known.learn(&values).unwrap();
        assert!(values.iter().all(|(_, value)| masks(&known.redactor(), value)));

        let redactor = known.redactor_for_question([secret_use("value-in-request")].iter());
        assert_eq!(values.map(|(_, value)| masks(&redactor, value)), [true, false, true, false]);
    }

    #[test]
    fn the_least_recently_used_secret_ages_out() {
        let mut recent = RecentSecrets::default();
        for value in ["first", "second", "first", "third"] {
            recent.learn(vec![value], 2).unwrap();
        }
        assert_eq!(recent.values, ["first", "third"]);
    }

    #[test]
    fn known_empty_and_repeated_values_rebuild_no_search() {
        let mut recent = RecentSecrets::default();
        recent.learn(vec!["first"], 1).unwrap();
        let compiled = recent.compiled.clone();
        recent.learn(vec!["first", "", "first"], 1).unwrap();
        assert!(Arc::ptr_eq(&compiled, &recent.compiled));
    }

    #[test]
    fn more_than_can_be_masked_is_refused() {
        let mut recent = RecentSecrets::default();
        assert_eq!(recent.learn(vec!["first", "second"], 1).unwrap_err().code, Code::Limit);
        assert_eq!(recent.learn(vec![&"x".repeat(MAX_BYTES + 1)], 1).unwrap_err().code, Code::Limit);
        assert!(recent.values.is_empty());
    }
}
