//! Grades the difference between two versions of a JSON Schema. What it cannot prove harmless is breaking.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use echolot_proto::inspect::check::Grade;
use echolot_proto::text::child_path;
use serde_json::Value;

use super::keywords::Keywords;
use super::{Changes, pairs};
use crate::schema::referent;

const MAX_DEPTH: usize = 200;
/// References and unions, one inside the other, at one place of a schema.
const MAX_UNWRAPPED: usize = 16;
static NULLABLE: LazyLock<Value> = LazyLock::new(|| serde_json::json!({"nullable": true}));
/// Keywords that restrict a value in ways that are not compared in detail.
const CONSTRAINTS: [&str; 18] = [
    "pattern",
    "format",
    "multipleOf",
    "uniqueItems",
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

type Likeness<'a> = &'a dyn Fn(&Value, &Value) -> bool;

struct Comparison<'a, 'b> {
    changes: &'a mut Changes<'b>,
    flow: Flow,
    roots: (&'a Value, &'a Value),
    /// The addresses of the pairs that were compared, since references can loop.
    seen: HashSet<(*const Value, *const Value)>,
    depth: usize,
}

impl<'a> Comparison<'a, '_> {
    fn schema(&mut self, old: &'a Value, new: &'a Value, path: &str) {
        if self.depth > MAX_DEPTH || !self.seen.insert((old, new)) {
            return;
        }
        if (old == false) != (new == false) {
            return self.moved(new == false, old == false, path, old, new);
        }
        self.depth += 1;
        let (mut old, mut new) = (Keywords::of(old), Keywords::of(new));
        // Moving a schema behind a reference or into a union, or back, changes nothing by itself.
        for _ in 0..MAX_UNWRAPPED {
            let targets = (referent(self.roots.0, old.get("$ref")), referent(self.roots.1, new.get("$ref")));
            match (targets, old.union(), new.union()) {
                ((Some(old_target), Some(new_target)), ..) => {
                    self.schema(old_target, new_target, path);
                    [&mut old, &mut new].into_iter().for_each(|side| side.remove("$ref"));
                }
                (_, Some(union), None) if targets.0.is_none() => self.unwrap_union(&mut old, union, &new, false, path),
                (_, None, Some(union)) if targets.1.is_none() => self.unwrap_union(&mut new, union, &old, true, path),
                ((Some(target), None), ..) => self.unwrap(&mut old, "$ref", target, path),
                ((None, Some(target)), ..) => self.unwrap(&mut new, "$ref", target, path),
                _ => break,
            }
        }
        self.keywords(&old, &new, path);
        self.depth -= 1;
    }

    fn unwrap(&mut self, outer: &mut Keywords<'a>, keyword: &str, inner: &'a Value, path: &str) {
        outer.remove(keyword);
        // Both of two values apply, and only the outer one is compared.
        for (keyword, value) in outer.merge(inner) {
            let is_wording = ["description", "title", "default", "examples"].contains(&keyword);
            let grade = if is_wording { Grade::Wording } else { Grade::Breaking };
            self.changes.changed(grade, &child_path(path, keyword), value, outer.get(keyword));
        }
    }

    /// Only one side is a union. Its branch that is most like the other side takes its place.
    fn unwrap_union(
        &mut self,
        side: &mut Keywords<'a>,
        (keyword, branches): (&str, &'a [Value]),
        other: &Keywords,
        is_new: bool,
        path: &str,
    ) {
        let is_alike = |branch: &&Value| ["type", "$ref"].iter().all(|key| branch[key] == *other.get(key));
        let is_something = |branch: &&Value| branch["type"] != "null";
        let Some(heir) = branches.iter().find(is_alike).or(branches.iter().find(is_something)).or(branches.first())
        else {
            return side.remove(keyword);
        };
        for branch in branches.iter().filter(|branch| *branch != heir) {
            let is_allowed_anyway = branch["type"] == "null" && other.types().iter().any(|kind| kind == "null");
            let (old, new) = if is_new { (&Value::Null, branch) } else { (branch, &Value::Null) };
            self.moved(
                !is_new && !is_allowed_anyway,
                is_new && !is_allowed_anyway,
                &child_path(path, keyword),
                old,
                new,
            );
            if is_allowed_anyway {
                side.merge(&NULLABLE);
            }
        }
        self.unwrap(side, keyword, heir, path);
    }

    fn keywords(&mut self, before: &Keywords<'a>, after: &Keywords<'a>, schema_path: &str) {
        let (old_types, new_types, old_choices, new_choices) =
            (before.types(), after.types(), before.choices(), after.choices());
        let loses = |from: &Value, to: &Value| to.is_array() && (from.is_null() || has_more(from, to));
        let mut told = HashSet::new();
        for keyword in before.names().chain(after.names()).collect::<BTreeSet<_>>() {
            let (old, new, path) = (before.get(keyword), after.get(keyword), &child_path(schema_path, keyword));
            let bound = |sign, inclusive, exclusive| {
                let (old, new) =
                    (before.strictness(sign, inclusive, exclusive), after.strictness(sign, inclusive, exclusive));
                (inclusive, new > old, new < old)
            };
            // Equal subschemas are entered too: what they refer to may have changed.
            let (topic, narrows, widens) = match keyword {
                "properties" => {
                    self.properties(old, new, path);
                    continue;
                }
                "items" | "additionalProperties" if !old.is_array() && !new.is_array() => {
                    self.schema(old, new, path);
                    continue;
                }
                "anyOf" | "oneOf" | "allOf" => {
                    self.branches(keyword, old, new, path);
                    continue;
                }
                _ if old == new => continue,
                "$schema" | "$id" | "$ref" | "$defs" | "definitions" => continue,
                "required" => {
                    self.required(old, new, schema_path);
                    continue;
                }
                "type" | "nullable" => ("type", !covers(&new_types, &old_types), !covers(&old_types, &new_types)),
                "enum" | "const" => ("enum", loses(&old_choices, &new_choices), loses(&new_choices, &old_choices)),
                "minimum" | "exclusiveMinimum" => bound(1.0, "minimum", "exclusiveMinimum"),
                "maximum" | "exclusiveMaximum" => bound(-1.0, "maximum", "exclusiveMaximum"),
                "minLength" | "minItems" | "minProperties" => bound(1.0, keyword, ""),
                "maxLength" | "maxItems" | "maxProperties" => bound(-1.0, keyword, ""),
                _ if keyword == "items" || CONSTRAINTS.contains(&keyword) => (keyword, !new.is_null(), !old.is_null()),
                _ => {
                    self.changes.changed(Grade::Wording, path, old, new);
                    continue;
                }
            };
            if told.insert(topic) {
                let (old, new) = if topic == "enum" { (&old_choices, &new_choices) } else { (old, new) };
                self.moved(narrows, widens, path, old, new);
            }
        }
    }

    fn properties(&mut self, old: &'a Value, new: &'a Value, path: &str) {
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

    fn branches(&mut self, keyword: &str, old: &'a Value, new: &'a Value, path: &str) {
        let (mut lost, mut gained): (Vec<_>, Vec<_>) =
            (items(old).iter().enumerate().collect(), items(new).iter().collect());
        let is_same_length = lost.len() == gained.len();
        let likenesses: [Likeness; 3] =
            [&|a, b| a == b, &|a, b| a["type"] == b["type"] && a["$ref"] == b["$ref"], &|_, _| is_same_length];
        for is_alike in likenesses {
            lost.retain(|(index, branch)| {
                let twin = gained.iter().position(|other| is_alike(branch, other)).map(|at| gained.remove(at));
                twin.inspect(|twin| self.schema(branch, twin, &format!("{path}[{index}]"))).is_none()
            });
        }
        let (lost, gained) = (!lost.is_empty(), !gained.is_empty());
        if keyword == "allOf" || old.is_null() || new.is_null() {
            self.moved(gained, lost, path, old, new);
        } else {
            self.moved(lost, gained, path, old, new);
        }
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
fn covers(outer: &[String], inner: &[String]) -> bool {
    let allows = |kind: &String| outer.iter().any(|own| own == kind || (kind == "integer" && own == "number"));
    outer.is_empty() || (!inner.is_empty() && inner.iter().all(allows))
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn has_more(list: &Value, other: &Value) -> bool {
    let others: HashSet<_> = items(other).iter().collect();
    items(list).iter().any(|item| !others.contains(item))
}
