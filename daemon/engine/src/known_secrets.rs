//! Every secret that has been seen in a workspace, whoever brought it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};
use echolot_redact::{Redactor, Secrets};
use echolot_workspace::template::SecretUse;

use crate::lock;

const MAX_LASTING: usize = 1_024;
const MAX_COMPUTED: usize = 256;
const MAX_BYTES: usize = 500_000;

/// Two sets, because a signature is new with every request and the search is rebuilt when its set changes.
#[derive(Default)]
pub(crate) struct KnownSecrets(Mutex<[Recent; 2]>);

/// The most recently used values. A call learns the declared and captured ones again, so those never age out.
#[derive(Default)]
struct Recent {
    values: VecDeque<String>,
    compiled: Arc<Secrets>,
}

impl KnownSecrets {
    pub fn redactor(&self) -> Redactor {
        redactor(&*lock(&self.0))
    }

    /// The redactor returned knows these, whatever other calls learn meanwhile.
    pub fn learn(&self, lasting: &[&str], uses: &[SecretUse]) -> Result<Redactor> {
        let values = |derived| uses.iter().filter(move |each| each.derived == derived).map(|each| each.value.as_str());
        let mut sets = lock(&self.0);
        sets[0].learn(lasting.iter().copied().chain(values(false)).collect(), MAX_LASTING)?;
        sets[1].learn(values(true).collect(), MAX_COMPUTED)?;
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
            self.compiled = Arc::new(Secrets::new(self.values.iter().map(String::as_str)));
        }
        Ok(())
    }
}
