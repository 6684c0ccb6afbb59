//! Pins a server's tools, and grades what changed since.

mod keywords;
mod schemas;

use std::collections::{BTreeMap, BTreeSet};

use echolot_proto::inspect::check::{Change, Grade};
use echolot_proto::text::{child_path, shorten};
use serde_json::{Value, json};

use self::schemas::SchemaDirection;
use crate::json;

/// Returns the text of a baseline file. Tools are sorted by name, so that the file changes only when they do.
pub fn pin(tools: &[Value]) -> String {
    let sorted: Vec<_> = by_name(tools).into_values().collect();
    format!("{:#}\n", json!({"echolot": 1, "tools": sorted}))
}

/// Reads a baseline, or the output of `mcp check --json`. Fails with the reason.
pub fn read(text: &str) -> Result<Vec<Value>, String> {
    let mut file: Value = serde_json::from_str(text).map_err(|error| error.to_string())?;
    if file["echolot"].as_u64().is_some_and(|version| version > 1) {
        return Err("it was written by a newer version of Echolot".to_owned());
    }
    match file.get_mut("tools").map(Value::take) {
        Some(Value::Array(tools)) if tools.iter().all(|tool| tool["name"].is_string()) => Ok(tools),
        _ => Err("it has no list of named `tools`".to_owned()),
    }
}

/// Lists what changed from the `pinned` tools to the `current` ones, the worst first.
pub fn compare(pinned: &[Value], current: &[Value]) -> Vec<Change> {
    let pinned = by_name(pinned);
    let current = by_name(current);
    let names: BTreeSet<_> = pinned.keys().chain(current.keys()).collect();
    let mut all_changes = Vec::new();
    for tool in names {
        let mut changes = ToolChanges { tool, list: &mut all_changes };
        match (pinned.get(tool), current.get(tool)) {
            (Some(old), Some(new)) => changes.compare_tool(old, new),
            (Some(_), None) => changes.add(Grade::Breaking, "$", "the tool is gone"),
            _ => changes.add(Grade::Compatible, "$", "the tool is new"),
        }
    }
    all_changes.sort_by(|a, b| (a.grade, &a.tool, &a.path).cmp(&(b.grade, &b.tool, &b.path)));
    all_changes.dedup();
    all_changes
}

fn by_name(tools: &[Value]) -> BTreeMap<&str, &Value> {
    tools.iter().filter_map(|tool| Some((tool["name"].as_str()?, tool))).collect()
}

/// Collects the changes of one tool.
struct ToolChanges<'a> {
    tool: &'a str,
    list: &'a mut Vec<Change>,
}

impl ToolChanges<'_> {
    fn compare_tool(&mut self, old: &Value, new: &Value) {
        for (key, old, new) in differences(old, new) {
            let path = child_path("$", key);
            match key {
                "inputSchema" => schemas::compare(self, SchemaDirection::Input, old, new, &path),
                "outputSchema" if new.is_null() => self.add(Grade::Breaking, &path, "results have no schema any more"),
                "outputSchema" if old.is_null() => self.add(Grade::Compatible, &path, "results have a schema now"),
                "outputSchema" => schemas::compare(self, SchemaDirection::Output, old, new, &path),
                "description" | "title" => self.add_with_values(Grade::Wording, &path, old, new),
                "execution" if new["taskSupport"] == "required" => {
                    self.add_with_values(Grade::Breaking, &path, old, new)
                }
                "annotations" => self.compare_annotations(old, new, &path),
                _ => self.add_with_values(Grade::Compatible, &path, old, new),
            }
        }
    }

    /// Grades a withdrawn promise as breaking, because clients run a tool without asking on the strength of it.
    fn compare_annotations(&mut self, old: &Value, new: &Value, path: &str) {
        for (key, old, new) in differences(old, new) {
            let grade = match key {
                "readOnlyHint" | "idempotentHint" if old == true => Grade::Breaking,
                "destructiveHint" if old == false => Grade::Breaking,
                "title" => Grade::Wording,
                _ => Grade::Compatible,
            };
            self.add_with_values(grade, &child_path(path, key), old, new);
        }
    }

    fn add(&mut self, grade: Grade, path: &str, message: impl Into<String>) {
        self.list.push(Change { grade, tool: self.tool.to_owned(), path: path.to_owned(), message: message.into() });
    }

    /// Adds a change that shows both values. Long texts are shown from just before where they part, so that an added
    /// sentence cannot hide at the end.
    fn add_with_values(&mut self, grade: Grade, path: &str, old: &Value, new: &Value) {
        let before = old.to_string();
        let after = new.to_string();
        let shared = before.chars().zip(after.chars()).take_while(|(a, b)| a == b).count();
        let skipped = if shared > 60 { shared - 30 } else { 0 };
        let ellipsis = if skipped > 0 { "…" } else { "" };
        let shown = |text: &str| {
            let rest: String = text.chars().skip(skipped).collect();
            shorten(&format!("{ellipsis}{rest}"), 400)
        };
        let message = match (old, new) {
            (Value::Null, _) => format!("added: {}", shown(&after)),
            (_, Value::Null) => format!("removed: {}", shown(&before)),
            _ => format!("was {}, is now {}", shown(&before), shown(&after)),
        };
        self.add(grade, path, message);
    }
}

/// Yields every key of either object, with its old and its new value. A missing value is null.
fn pairs<'a>(old: &'a Value, new: &'a Value) -> impl Iterator<Item = (&'a str, &'a Value, &'a Value)> {
    let keys: BTreeSet<_> = json::entries(old).chain(json::entries(new)).map(|(key, _)| key).collect();
    keys.into_iter().map(|key| (key.as_str(), &old[key.as_str()], &new[key.as_str()]))
}

fn differences<'a>(old: &'a Value, new: &'a Value) -> impl Iterator<Item = (&'a str, &'a Value, &'a Value)> {
    pairs(old, new).filter(|(_, old, new)| old != new)
}

#[cfg(test)]
mod tests;
