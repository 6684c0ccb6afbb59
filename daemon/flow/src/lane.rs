//! What a block inherits from the blocks that lead to it: captures, variables, cookies and named results.
//!
//! A [`Lane`] travels along the wires. It is copied where the flow forks and joined where ways meet, so no block sees
//! what a block beside it did, and nothing in it depends on which of them was faster.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::sync::Arc;

use bit_set::BitSet;

/// The values that have reached a block, by their type and name. The flow cannot look into the types of its effects,
/// which may hold secrets.
#[derive(Clone, Default)]
pub struct Lane(Arc<LaneContents>);

#[derive(Clone, Default)]
struct LaneContents {
    /// The number of every block run that has written on the way here. If a value of one of them is missing, a later
    /// block has replaced it.
    writers: BitSet,
    /// The values by type and name. A name has several values once lanes that each wrote it have been joined.
    entries: BTreeMap<(TypeId, String), Vec<LaneEntry>>,
}

/// One value of a lane, with the number and the key of the block run that wrote it.
#[derive(Clone)]
struct LaneEntry {
    writer: usize,
    block: Arc<str>,
    value: Arc<dyn Any + Send + Sync>,
}

/// A value of a lane, as a reader gets it.
pub struct LaneValue<'a, T> {
    /// The key of the block that wrote it.
    pub block: &'a str,
    pub value: &'a T,
}

impl Lane {
    /// Returns the values of a name, in the order in which their lanes were joined.
    pub fn get<T: Any>(&self, name: &str) -> Vec<LaneValue<'_, T>> {
        let entries = self.0.entries.get(&(TypeId::of::<T>(), name.to_owned()));
        entries.map(|entries| of_type(entries)).unwrap_or_default()
    }

    /// Returns each name that has values of this type, with those values.
    pub fn all<T: Any>(&self) -> impl Iterator<Item = (&str, Vec<LaneValue<'_, T>>)> {
        let wanted = TypeId::of::<T>();
        let from_first = self.0.entries.range((wanted, String::new())..);
        let entries = from_first.take_while(move |((kind, _), _)| *kind == wanted);
        entries.map(|((_, name), entries)| (name.as_str(), of_type(entries)))
    }

    /// Replaces all values of a name. `writer` is the block run's number, which no other block run has.
    pub(crate) fn set<T: Any + Send + Sync>(&mut self, writer: usize, block: &Arc<str>, name: &str, value: T) {
        let contents = Arc::make_mut(&mut self.0);
        let entry = LaneEntry { writer, block: block.clone(), value: Arc::new(value) };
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
                let have_they_seen_it = theirs.writers.contains(entry.writer);
                !have_they_seen_it || their_entries.iter().any(|their_entry| their_entry.writer == entry.writer)
            });
        }
        for (name, entries) in &theirs.entries {
            let unseen = entries.iter().filter(|entry| !ours.writers.contains(entry.writer));
            ours.entries.entry(name.clone()).or_default().extend(unseen.cloned());
        }
        ours.entries.retain(|_, entries| !entries.is_empty());
        ours.writers.union_with(&theirs.writers);
    }

    /// Joins lanes in their order.
    pub(crate) fn joined(lanes: impl IntoIterator<Item = Self>) -> Self {
        let mut joined = Self::default();
        for lane in lanes {
            joined.join(lane);
        }
        joined
    }
}

fn of_type<T: Any>(entries: &[LaneEntry]) -> Vec<LaneValue<'_, T>> {
    let mut values = Vec::new();
    for entry in entries {
        if let Some(value) = entry.value.downcast_ref() {
            values.push(LaneValue { block: &entry.block, value });
        }
    }
    values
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
