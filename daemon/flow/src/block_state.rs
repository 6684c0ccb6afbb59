//! What one run of a block shares with the effects that it calls.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard};

use echolot_proto::flow::SetCookie;
use echolot_proto::lock;

use crate::Lane;

/// One run of one block. Effects read its lane and write to it, and say here what its sends left behind, which holds
/// also if they then fail.
pub struct BlockState {
    key: Arc<str>,
    /// No other block run of the same run has this number.
    number: usize,
    lane: Mutex<Lane>,
    traces: Mutex<Traces>,
}

/// What the sends of a block left behind, for its journal and the run's report.
#[derive(Default)]
pub struct Traces {
    /// A secret has no value here.
    pub captured: BTreeMap<String, Option<String>>,
    pub cookies: BTreeSet<SetCookie>,
    /// Something other than a read was answered or may have arrived.
    pub may_have_changed_data: bool,
    /// Those of the latest send.
    pub warnings: Vec<String>,
}

impl BlockState {
    pub fn new(key: &str, number: usize, lane: Lane) -> Self {
        Self { key: key.into(), number, lane: Mutex::new(lane), traces: Mutex::default() }
    }

    /// The block's id, after the rounds and flows that it runs inside.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// What the block has inherited, and what it has set so far.
    pub fn lane(&self) -> Lane {
        lock(&self.lane).clone()
    }

    /// Gives a name a value, for this block and those that it leads to.
    pub fn set<T: Any + Send + Sync>(&self, name: &str, value: T) {
        lock(&self.lane).set(self.number, &self.key, name, value);
    }

    pub fn traces(&self) -> MutexGuard<'_, Traces> {
        lock(&self.traces)
    }

    pub(crate) fn join(&self, other: Lane) {
        lock(&self.lane).join(other);
    }
}
