//! What a block inherits from the blocks that lead to it: captures, variables, cookies and named results.
//!
//! A [`Lane`] travels along the wires. It is copied where the flow forks and joined where ways meet, so no block sees
//! what a block beside it did, and nothing in it depends on which of them was faster.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::sync::Arc;

use bit_set::BitSet;

/// Values by their type and name. The flow cannot look into the types of its effects, which may hold secrets.
#[derive(Clone, Default)]
pub struct Lane(Arc<Contents>);

#[derive(Clone, Default)]
struct Contents {
    /// Every block run that has written on the way here. A value of one of them that is missing has been replaced.
    writers: BitSet,
    /// A name has several values once lanes that each wrote it have been joined.
    entries: BTreeMap<(TypeId, String), Vec<Entry>>,
}

#[derive(Clone)]
struct Entry {
    writer: usize,
    block: Arc<str>,
    value: Arc<dyn Any + Send + Sync>,
}

/// A value of a lane.
pub struct Written<'a, T> {
    /// The key of the block that wrote it.
    pub block: &'a str,
    pub value: &'a T,
}

impl Lane {
    /// The values of a name, in the order in which their lanes were joined.
    pub fn get<T: Any>(&self, name: &str) -> Vec<Written<'_, T>> {
        let entries = self.0.entries.get(&(TypeId::of::<T>(), name.to_owned()));
        entries.map(|entries| of_type(entries)).unwrap_or_default()
    }

    /// Each name that has values of this type, with those values.
    pub fn all<T: Any>(&self) -> impl Iterator<Item = (&str, Vec<Written<'_, T>>)> {
        let wanted = TypeId::of::<T>();
        let entries = self.0.entries.range((wanted, String::new())..).take_while(move |((kind, _), _)| *kind == wanted);
        entries.map(|((_, name), entries)| (name.as_str(), of_type(entries)))
    }

    /// Replaces all values of a name. No two block runs have the same number as `writer`.
    pub(crate) fn set<T: Any + Send + Sync>(&mut self, writer: usize, block: &Arc<str>, name: &str, value: T) {
        let contents = Arc::make_mut(&mut self.0);
        let entry = Entry { writer, block: block.clone(), value: Arc::new(value) };
        contents.writers.insert(writer);
        contents.entries.insert((TypeId::of::<T>(), name.to_owned()), vec![entry]);
    }

    /// Drops the values of this type whose names start with `prefix`.
    pub(crate) fn forget<T: Any>(&mut self, prefix: &str) {
        let entries = &mut Arc::make_mut(&mut self.0).entries;
        entries.retain(|(kind, name), _| *kind != TypeId::of::<T>() || !name.starts_with(prefix));
    }

    /// Takes in what `other` has. A value stays unless either lane has replaced it.
    pub(crate) fn join(&mut self, other: Self) {
        if other.0.writers.is_subset(&self.0.writers) {
            return;
        }
        if self.0.writers.is_subset(&other.0.writers) {
            *self = other;
            return;
        }
        let ours = Arc::make_mut(&mut self.0);
        let theirs = &*other.0;
        for (name, entries) in &mut ours.entries {
            let their_entries = theirs.entries.get(name).map(Vec::as_slice).unwrap_or_default();
            entries.retain(|entry| {
                !theirs.writers.contains(entry.writer) || their_entries.iter().any(|it| it.writer == entry.writer)
            });
        }
        for (name, entries) in &theirs.entries {
            let unseen = entries.iter().filter(|entry| !ours.writers.contains(entry.writer));
            ours.entries.entry(name.clone()).or_default().extend(unseen.cloned());
        }
        ours.entries.retain(|_, entries| !entries.is_empty());
        ours.writers.union_with(&theirs.writers);
    }

    pub(crate) fn joined(lanes: impl IntoIterator<Item = Self>) -> Self {
        let mut joined = Self::default();
        for lane in lanes {
            joined.join(lane);
        }
        joined
    }
}

fn of_type<T: Any>(entries: &[Entry]) -> Vec<Written<'_, T>> {
    entries.iter().filter_map(|it| Some(Written { block: &it.block, value: it.value.downcast_ref()? })).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(lane: &Lane, writer: usize, name: &str, value: &'static str) -> Lane {
        let mut lane = lane.clone();
        lane.set(writer, &Arc::from("block"), name, value);
        lane
    }

    fn values(lane: &Lane, name: &str) -> Vec<&'static str> {
        lane.get::<&str>(name).iter().map(|written| *written.value).collect()
    }

    #[test]
    fn a_value_that_one_lane_replaced_is_gone_after_the_join_in_either_order() {
        let before = after(&Lane::default(), 0, "token", "old");
        let left = after(&before, 1, "token", "new");
        let right = after(&before, 2, "id", "7");
        assert_eq!(values(&right, "token"), ["old"]);
        for joined in [Lane::joined([left.clone(), right.clone()]), Lane::joined([right, left])] {
            assert_eq!(values(&joined, "token"), ["new"]);
            assert_eq!(values(&joined, "id"), ["7"]);
        }
    }

    #[test]
    fn values_of_lanes_side_by_side_both_stay_until_a_later_block_replaces_them() {
        let left = after(&Lane::default(), 1, "token", "alice");
        let right = after(&Lane::default(), 0, "token", "bob");
        let joined = Lane::joined([left.clone(), right]);
        assert_eq!(values(&joined, "token"), ["alice", "bob"]);

        let settled = after(&joined, 2, "token", "carol");
        let late_branch = after(&left, 3, "id", "7");
        assert_eq!(values(&Lane::joined([late_branch, settled]), "token"), ["carol"]);
    }
}
