//! How one reading of a list differs from the one before.

use std::collections::BTreeMap;

use echolot_proto::inspect::check::Change;
use echolot_proto::inspect::watch::Heard;
use serde_json::Value;

use crate::{Kind, Log, baseline};

/// Of each sort. A server can replace 50,000 resources at once.
const MAX_NAMED: usize = 200;

pub(super) fn difference(kind: Kind, before: &[Value], now: &[Value], log: &Log) -> Heard {
    let (old, new) = (by_key(kind, before), by_key(kind, now));
    let named = |keys: Vec<&&str>| {
        let more = keys.len().checked_sub(MAX_NAMED + 1).map(|more| format!("and {} more", more + 1));
        keys.into_iter().take(MAX_NAMED).map(|key| log.quote(key)).chain(more).collect::<Vec<_>>()
    };
    let changed = named(new.keys().filter(|key| old.get(*key).is_some_and(|old| *old != new[*key])).collect());
    let details = if kind == Kind::Tools { baseline::compare(before, now) } else { Vec::new() };
    let masked = details.into_iter().map(|Change { grade, tool, path, message }| Change {
        grade,
        tool: log.quote(&tool),
        path: log.quote(&path),
        message: log.quote(&message),
    });
    Heard::ListChanged {
        list: format!("{}s", kind.noun()),
        added: named(new.keys().filter(|key| !old.contains_key(*key)).collect()),
        removed: named(old.keys().filter(|key| !new.contains_key(*key)).collect()),
        details: masked.filter(|change| changed.contains(&change.tool)).take(MAX_NAMED).collect(),
        changed,
    }
}

pub(super) fn by_key(kind: Kind, items: &[Value]) -> BTreeMap<&str, &Value> {
    items.iter().filter_map(|item| Some((item[kind.key()].as_str()?, item))).collect()
}
