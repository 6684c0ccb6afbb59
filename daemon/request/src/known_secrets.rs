//! Every secret that has been seen in a workspace, whoever brought it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result, lock};
use echolot_redact::{Redactor, SecretSet};
use echolot_workspace::template::SecretUse;

const MAX_BYTES: usize = 500_000;

/// Each kind has its own set. A search is rebuilt when its set changes, and a signature is new with every request.
#[derive(Clone, Copy, PartialEq)]
pub enum SecretKind {
    /// From a file, a person's command or the environment: nothing that an agent can choose.
    Declared,
    Captured,
    Computed,
}

const MOST_OF_EACH: [(SecretKind, usize); 3] =
    [(SecretKind::Declared, 1_024), (SecretKind::Captured, 1_024), (SecretKind::Computed, 256)];

#[derive(Default)]
pub struct KnownSecrets(Mutex<[Recent; 3]>);

/// The most recently used values. A call learns the declared and captured ones again, so those never age out.
#[derive(Default)]
struct Recent {
    values: VecDeque<String>,
    compiled: Arc<SecretSet>,
}

impl SecretKind {
    pub fn of(secret: &SecretUse) -> Self {
        match (secret.derived, &secret.issuer) {
            (true, _) => Self::Computed,
            (_, Some(_)) => Self::Captured,
            _ => Self::Declared,
        }
    }
}

impl KnownSecrets {
    pub fn redactor(&self) -> Redactor {
        redactor(&*lock(&self.0))
    }

    /// For what a person approves. An agent can make any text a secret by capturing it, and must not hide it so.
    pub fn redactor_for_question<'a>(&self, in_request: impl Iterator<Item = &'a SecretUse>) -> Redactor {
        let declared = lock(&self.0)[SecretKind::Declared as usize].compiled.clone();
        Redactor::new(vec![declared, Arc::new(SecretSet::new(in_request.map(|secret| secret.value.as_str())))])
    }

    /// The redactor returned knows these, whatever other calls learn meanwhile.
    pub fn learn(&self, values: &[(SecretKind, &str)]) -> Result<Redactor> {
        let mut sets = lock(&self.0);
        for (kind, most) in MOST_OF_EACH {
            sets[kind as usize]
                .learn(values.iter().filter(|(of, _)| *of == kind).map(|(_, value)| *value).collect(), most)?;
        }
        Ok(redactor(&*sets))
    }
}

fn redactor(sets: &[Recent]) -> Redactor {
    Redactor::new(sets.iter().map(|set| set.compiled.clone()).collect())
}

impl Recent {
    fn learn(&mut self, mut values: Vec<&str>, most: usize) -> Result<()> {
        values.retain(|value| !value.is_empty());
        values.sort_unstable();
        values.dedup();
        if values.len() > most || values.iter().map(|value| value.len()).sum::<usize>() > MAX_BYTES {
            let limit = format!("{most} values or {}", bytes(MAX_BYTES as u64));
            return Err(Error::new(Code::Limit, format!("This needs more secrets masked than the limit of {limit}."))
                .hint("Use fewer secrets, and fewer values computed from them, in one request."));
        }
        let before = self.values.len();
        self.values.retain(|known| values.binary_search(&known.as_str()).is_err());
        self.values.extend(values.into_iter().map(str::to_owned));
        if self.values.len() > before {
            while self.values.len() > most || self.values.iter().map(String::len).sum::<usize>() > MAX_BYTES {
                self.values.pop_front();
            }
            self.compiled = Arc::new(SecretSet::new(self.values.iter().map(String::as_str)));
        }
        Ok(())
    }
}
