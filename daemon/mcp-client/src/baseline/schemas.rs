//! Grades the difference between two versions of a JSON Schema. What it cannot prove harmless is breaking.

use std::collections::HashSet;

use echolot_proto::inspect::check::Grade;
use echolot_proto::text::child_path;
use serde_json::Value;

use super::{Changes, pairs};
use crate::schema::{own_types, referent};

const MAX_DEPTH: usize = 200;
/// Keywords that restrict a value in ways that are not compared in detail.
const CONSTRAINTS: [&str; 19] = [
    "pattern",
    "format",
    "multipleOf",
    "uniqueItems",
    "const",
    "not",
    "if",
    "then",
    "else",
    "contains",
    "prefixItems",
    "patternProperties",
    "propertyNames",
    "dependentRequired",
    "dependentSchemas",
    "dependencies",
    "unevaluatedItems",
    "unevaluatedProperties",
    "x-mcp-header",
];

/// An input schema breaks its callers by allowing less, and an output schema its readers by allowing more.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flow {
    Input,
    Output,
}

pub(super) fn compare(changes: &mut Changes, flow: Flow, old: &Value, new: &Value, path: &str) {
    Comparison { changes, flow, roots: (old, new), seen: HashSet::new(), depth: 0 }.schema(old, new, path);
}

struct Comparison<'a, 'b> {
    changes: &'a mut Changes<'b>,
    flow: Flow,
    roots: (&'a Value, &'a Value),
    /// The addresses of the pairs that were compared, since references can loop.
    seen: HashSet<(*const Value, *const Value)>,
    depth: usize,
}

impl Comparison<'_, '_> {
    fn schema(&mut self, old: &Value, new: &Value, path: &str) {
        if self.depth > MAX_DEPTH || !self.seen.insert((old, new)) {
            return;
        }
        self.depth += 1;
        match (referent(self.roots.0, &old["$ref"]), referent(self.roots.1, &new["$ref"])) {
            _ if (old == false) != (new == false) => self.moved(new == false, old == false, path, old, new),
            (None, None) => self.keywords(old, new, path),
            (Some(old_target), Some(new_target)) => {
                self.keywords(old, new, path);
                self.schema(old_target, new_target, path);
            }
            // Moving a schema behind a reference, or back, changes nothing by itself.
            (old_target, new_target) => self.schema(old_target.unwrap_or(old), new_target.unwrap_or(new), path),
        }
        self.depth -= 1;
    }

    fn keywords(&mut self, old_schema: &Value, new_schema: &Value, schema_path: &str) {
        for (keyword, old, new) in pairs(old_schema, new_schema) {
            let path = &child_path(schema_path, keyword);
            // Equal subschemas are entered too: what they refer to may have changed.
            match keyword {
                "properties" => self.properties(old, new, path),
                "items" | "additionalProperties" if !old.is_array() && !new.is_array() => self.schema(old, new, path),
                "anyOf" | "oneOf" | "allOf" => self.branches(keyword, old, new, path),
                _ if old == new => {}
                "$schema" | "$id" | "$ref" | "$defs" | "definitions" => {}
                "required" => self.required(old, new, schema_path),
                "type" => {
                    let (before, after) = (own_types(old_schema), own_types(new_schema));
                    self.moved(!covers(&after, &before), !covers(&before, &after), path, old, new);
                }
                "enum" => {
                    let loses = |from: &Value, to: &Value| to.is_array() && (from.is_null() || has_more(from, to));
                    self.moved(loses(old, new), loses(new, old), path, old, new);
                }
                "minimum" | "exclusiveMinimum" | "minLength" | "minItems" | "minProperties" => {
                    self.bound(1.0, old, new, path)
                }
                "maximum" | "exclusiveMaximum" | "maxLength" | "maxItems" | "maxProperties" => {
                    self.bound(-1.0, old, new, path)
                }
                _ if keyword == "items" || CONSTRAINTS.contains(&keyword) => {
                    self.moved(!new.is_null(), !old.is_null(), path, old, new)
                }
                _ => self.changes.changed(Grade::Wording, path, old, new),
            }
        }
    }

    fn properties(&mut self, old: &Value, new: &Value, path: &str) {
        let noun = if self.flow == Flow::Input { "parameter" } else { "field" };
        for (name, old, new) in pairs(old, new) {
            let path = &child_path(path, name);
            match (old, new) {
                (_, Value::Null) => self.changes.add(Grade::Breaking, path, format!("the {noun} is gone")),
                (Value::Null, _) => self.changes.add(Grade::Compatible, path, format!("the {noun} is new")),
                _ => self.schema(old, new, path),
            }
        }
    }

    fn required(&mut self, old: &Value, new: &Value, schema_path: &str) {
        for (from, to, narrows, message) in [(new, old, true, "is required now"), (old, new, false, "is optional now")]
        {
            for name in items(from).iter().filter(|name| !items(to).contains(name)).filter_map(Value::as_str) {
                let path = child_path(&child_path(schema_path, "properties"), name);
                self.changes.add(self.grade(narrows, !narrows), &path, format!("`{name}` {message}"));
            }
        }
    }

    fn branches(&mut self, keyword: &str, old: &Value, new: &Value, path: &str) {
        let (lost, gained) = (has_more(old, new), has_more(new, old));
        if items(old).len() == items(new).len() {
            for (index, branch) in items(old).iter().enumerate() {
                // Branches that only changed places are compared with themselves.
                let twin = items(new).iter().find(|other| !lost && *other == branch);
                self.schema(branch, twin.unwrap_or(&new[index]), &format!("{path}[{index}]"));
            }
        } else if keyword == "allOf" || old.is_null() || new.is_null() {
            self.moved(gained, lost, path, old, new);
        } else {
            self.moved(lost, gained, path, old, new);
        }
    }

    /// `sign` is positive for a lower bound.
    fn bound(&mut self, sign: f64, old: &Value, new: &Value, path: &str) {
        let strictness = |bound: &Value| bound.as_f64().map_or(f64::NEG_INFINITY, |bound| bound * sign);
        self.moved(strictness(new) > strictness(old), strictness(new) < strictness(old), path, old, new);
    }

    fn moved(&mut self, narrows: bool, widens: bool, path: &str, old: &Value, new: &Value) {
        if narrows || widens {
            self.changes.changed(self.grade(narrows, widens), path, old, new);
        }
    }

    fn grade(&self, narrows: bool, widens: bool) -> Grade {
        let breaks = if self.flow == Flow::Input { narrows } else { widens };
        if breaks { Grade::Breaking } else { Grade::Compatible }
    }
}

/// Whether every value of the `inner` types has one of the `outer` types. No type at all allows everything.
fn covers(outer: &[&str], inner: &[&str]) -> bool {
    let allows = |kind: &&str| outer.contains(kind) || (*kind == "integer" && outer.contains(&"number"));
    outer.is_empty() || (!inner.is_empty() && inner.iter().all(allows))
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn has_more(list: &Value, other: &Value) -> bool {
    let others: HashSet<_> = items(other).iter().collect();
    items(list).iter().any(|item| !others.contains(item))
}
