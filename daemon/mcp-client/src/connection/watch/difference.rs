//! Says how one reading of a list differs from the one before.

use std::collections::BTreeMap;

use echolot_proto::inspect::check::Change;
use echolot_proto::inspect::watch::Heard;
use serde_json::Value;

use crate::{ConnectionLog, ListKind, baseline};

/// How many added, removed or changed items are named. A server can replace 50,000 resources at once.
const MAX_NAMED: usize = 200;

pub(super) fn difference(kind: ListKind, before: &[Value], now: &[Value], log: &ConnectionLog) -> Heard {
    let old = by_key(kind, before);
    let new = by_key(kind, now);
    let added = new.keys().filter(|key| !old.contains_key(*key));
    let removed = old.keys().filter(|key| !new.contains_key(*key));
    let changed = new.keys().filter(|key| old.get(*key).is_some_and(|old| *old != new[*key]));
    let changed = quoted_names(changed.copied().collect(), log);
    let details = if kind == ListKind::Tools { baseline::compare(before, now) } else { Vec::new() };
    let details = details.iter().map(|change| quoted_change(change, log));
    Heard::ListChanged {
        list: format!("{}s", kind.noun()),
        added: quoted_names(added.copied().collect(), log),
        removed: quoted_names(removed.copied().collect(), log),
        details: details.filter(|change| changed.contains(&change.tool)).take(MAX_NAMED).collect(),
        changed,
    }
}

/// Makes the first names safe to show, and counts the rest.
fn quoted_names(names: Vec<&str>, log: &ConnectionLog) -> Vec<String> {
    let mut quoted: Vec<_> = names.iter().take(MAX_NAMED).map(|name| log.quote(name)).collect();
    if names.len() > MAX_NAMED {
        quoted.push(format!("and {} more", names.len() - MAX_NAMED));
    }
    quoted
}

fn quoted_change(change: &Change, log: &ConnectionLog) -> Change {
    Change {
        grade: change.grade,
        tool: log.quote(&change.tool),
        path: log.quote(&change.path),
        message: log.quote(&change.message),
    }
}

pub(super) fn by_key(kind: ListKind, items: &[Value]) -> BTreeMap<&str, &Value> {
    items.iter().filter_map(|item| Some((item[kind.key()].as_str()?, item))).collect()
}
