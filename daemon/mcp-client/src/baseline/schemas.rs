//! Grades the difference between two versions of a JSON Schema. What it cannot prove harmless is breaking.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use echolot_proto::inspect::check::Grade;
use echolot_proto::text::child_path;
use serde_json::Value;

use super::keywords::{BoundSide, SchemaKeywords, SchemaUnion};
use super::{ToolChanges, pairs};
use crate::json::items;
use crate::schema::referent;

const MAX_DEPTH: usize = 200;
/// How many references and unions, one inside the other, are resolved at one place of a schema.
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

/// Adds to `changes` all that differs between two versions of the schema at `path`.
pub(super) fn compare(changes: &mut ToolChanges, direction: SchemaDirection, old: &Value, new: &Value, path: &str) {
    let mut comparison =
        SchemaComparison { changes, direction, old_root: old, new_root: new, seen: HashSet::new(), depth: 0 };
    comparison.compare_schema(old, new, path);
}

/// An input schema breaks its callers by allowing less, and an output schema its readers by allowing more.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SchemaDirection {
    Input,
    Output,
}

/// How a change affects the values that a schema allows. It can do both, or neither.
#[derive(Clone, Copy)]
struct ValueShift {
    /// Some value that was allowed is not any more.
    narrows: bool,
    /// Some value is allowed that was not.
    widens: bool,
}

impl ValueShift {
    const NARROWER: Self = Self { narrows: true, widens: false };
    const WIDER: Self = Self { narrows: false, widens: true };
}

/// One of the two versions that are compared.
#[derive(Clone, Copy)]
enum SchemaAge {
    Old,
    New,
}

/// A walk through two versions of one schema, side by side.
struct SchemaComparison<'a, 'b> {
    changes: &'a mut ToolChanges<'b>,
    direction: SchemaDirection,
    old_root: &'a Value,
    new_root: &'a Value,
    /// The addresses of the pairs that were compared, since references can loop.
    seen: HashSet<(*const Value, *const Value)>,
    depth: usize,
}

impl<'a> SchemaComparison<'a, '_> {
    fn compare_schema(&mut self, old: &'a Value, new: &'a Value, path: &str) {
        if self.depth > MAX_DEPTH || !self.seen.insert((old, new)) {
            return;
        }
        // The schema `false` allows nothing.
        if (old == false) != (new == false) {
            let shift = if new == false { ValueShift::NARROWER } else { ValueShift::WIDER };
            return self.report_shift(shift, path, old, new);
        }
        self.depth += 1;
        let mut old = SchemaKeywords::of(old);
        let mut new = SchemaKeywords::of(new);
        self.unwrap_both(&mut old, &mut new, path);
        self.compare_keywords(&old, &new, path);
        self.depth -= 1;
    }

    /// Resolves the references and unions that only one version has. Moving a schema behind a reference or into a
    /// union, or back, changes nothing by itself.
    fn unwrap_both(&mut self, old: &mut SchemaKeywords<'a>, new: &mut SchemaKeywords<'a>, path: &str) {
        for _ in 0..MAX_UNWRAPPED {
            let old_target = referent(self.old_root, old.get("$ref"));
            let new_target = referent(self.new_root, new.get("$ref"));
            match (old_target, new_target, old.union(), new.union()) {
                (Some(old_target), Some(new_target), _, _) => {
                    self.compare_schema(old_target, new_target, path);
                    old.remove("$ref");
                    new.remove("$ref");
                }
                (None, _, Some(union), None) => self.unwrap_union(old, SchemaAge::Old, union, new, path),
                (_, None, None, Some(union)) => self.unwrap_union(new, SchemaAge::New, union, old, path),
                (Some(target), None, _, _) => self.merge_inner(old, "$ref", target, path),
                (None, Some(target), _, _) => self.merge_inner(new, "$ref", target, path),
                _ => break,
            }
        }
    }

    /// Puts the keywords of `inner` in the place of `keyword`, which leads to it.
    fn merge_inner(&mut self, outer: &mut SchemaKeywords<'a>, keyword: &str, inner: &'a Value, path: &str) {
        outer.remove(keyword);
        // Where both have a keyword, both values apply. Only the outer one is compared, so the conflict is reported.
        for (keyword, value) in outer.merge(inner) {
            let is_wording = ["description", "title", "default", "examples"].contains(&keyword);
            let grade = if is_wording { Grade::Wording } else { Grade::Breaking };
            self.changes.add_with_values(grade, &child_path(path, keyword), value, outer.get(keyword));
        }
    }

    /// Replaces a union that only `side` has by its branch that is most like the `other` version. The remaining
    /// branches count as removed or added.
    fn unwrap_union(
        &mut self,
        side: &mut SchemaKeywords<'a>,
        age: SchemaAge,
        union: SchemaUnion<'a>,
        other: &SchemaKeywords,
        path: &str,
    ) {
        let SchemaUnion { keyword, branches } = union;
        let Some(closest) = closest_branch(branches, other) else { return side.remove(keyword) };
        let union_path = child_path(path, keyword);
        for branch in branches.iter().filter(|branch| *branch != closest) {
            let is_allowed_anyway = branch["type"] == "null" && other.types().iter().any(|kind| kind == "null");
            if is_allowed_anyway {
                side.merge(&NULLABLE);
                continue;
            }
            match age {
                SchemaAge::Old => self.report_shift(ValueShift::NARROWER, &union_path, branch, &Value::Null),
                SchemaAge::New => self.report_shift(ValueShift::WIDER, &union_path, &Value::Null, branch),
            }
        }
        self.merge_inner(side, keyword, closest, path);
    }

    fn compare_keywords(&mut self, before: &SchemaKeywords<'a>, after: &SchemaKeywords<'a>, schema_path: &str) {
        let keywords: BTreeSet<_> = before.names().chain(after.names()).collect();
        let mut reported_topics = HashSet::new();
        for keyword in keywords {
            let old = before.get(keyword);
            let new = after.get(keyword);
            let path = &child_path(schema_path, keyword);
            // Equal subschemas are entered too: what they refer to may have changed.
            match keyword {
                "properties" => self.compare_properties(old, new, path),
                "items" | "additionalProperties" if !old.is_array() && !new.is_array() => {
                    self.compare_schema(old, new, path)
                }
                "anyOf" | "oneOf" | "allOf" => self.compare_branches(keyword, old, new, path),
                _ if old == new => {}
                "$schema" | "$id" | "$ref" | "$defs" | "definitions" => {}
                "required" => self.compare_required(old, new, schema_path),
                _ => match restriction_shift(keyword, before, after) {
                    None => self.changes.add_with_values(Grade::Wording, path, old, new),
                    Some((topic, _)) if !reported_topics.insert(topic) => {}
                    Some(("enum", shift)) => self.report_shift(shift, path, &before.choices(), &after.choices()),
                    Some((_, shift)) => self.report_shift(shift, path, old, new),
                },
            }
        }
    }

    fn compare_properties(&mut self, old: &'a Value, new: &'a Value, path: &str) {
        let noun = if self.direction == SchemaDirection::Input { "parameter" } else { "field" };
        for (name, old, new) in pairs(old, new) {
            let path = &child_path(path, name);
            match (old, new) {
                (_, Value::Null) => self.changes.add(Grade::Breaking, path, format!("the {noun} is gone")),
                (Value::Null, _) => self.changes.add(Grade::Compatible, path, format!("the {noun} is new")),
                _ => self.compare_schema(old, new, path),
            }
        }
    }

    fn compare_required(&mut self, old: &Value, new: &Value, schema_path: &str) {
        let path_of = |name: &str| child_path(&child_path(schema_path, "properties"), name);
        for name in names_only_in(new, old) {
            self.changes.add(self.grade(ValueShift::NARROWER), &path_of(name), format!("`{name}` is required now"));
        }
        for name in names_only_in(old, new) {
            self.changes.add(self.grade(ValueShift::WIDER), &path_of(name), format!("`{name}` is optional now"));
        }
    }

    /// Pairs each old branch with a new one and compares the two. The branches that are left over were lost or gained.
    fn compare_branches(&mut self, keyword: &str, old: &'a Value, new: &'a Value, path: &str) {
        let mut lost: Vec<_> = items(old).iter().enumerate().collect();
        let mut gained: Vec<_> = items(new).iter().collect();
        let is_same_length = lost.len() == gained.len();
        for likeness in [BranchLikeness::Equal, BranchLikeness::SameType, BranchLikeness::Any] {
            let is_alike = |one: &Value, other: &Value| match likeness {
                BranchLikeness::Equal => one == other,
                BranchLikeness::SameType => one["type"] == other["type"] && one["$ref"] == other["$ref"],
                BranchLikeness::Any => is_same_length,
            };
            for (index, branch) in std::mem::take(&mut lost) {
                match gained.iter().position(|other| is_alike(branch, other)) {
                    Some(position) => self.compare_schema(branch, gained.remove(position), &format!("{path}[{index}]")),
                    None => lost.push((index, branch)),
                }
            }
        }
        // One more alternative allows more. One more part of `allOf` allows less, and so does a union where none was.
        let shift = if keyword == "allOf" || old.is_null() || new.is_null() {
            ValueShift { narrows: !gained.is_empty(), widens: !lost.is_empty() }
        } else {
            ValueShift { narrows: !lost.is_empty(), widens: !gained.is_empty() }
        };
        self.report_shift(shift, path, old, new);
    }

    /// Adds a change, unless it leaves the allowed values as they were.
    fn report_shift(&mut self, shift: ValueShift, path: &str, old: &Value, new: &Value) {
        if shift.narrows || shift.widens {
            self.changes.add_with_values(self.grade(shift), path, old, new);
        }
    }

    fn grade(&self, shift: ValueShift) -> Grade {
        let breaks = match self.direction {
            SchemaDirection::Input => shift.narrows,
            SchemaDirection::Output => shift.widens,
        };
        if breaks { Grade::Breaking } else { Grade::Compatible }
    }
}

/// The grounds on which two branches of a union are taken for the same one, from the surest to the weakest.
#[derive(Clone, Copy)]
enum BranchLikeness {
    Equal,
    SameType,
    /// Any two will do, as long as the union has kept its length.
    Any,
}

fn closest_branch<'a>(branches: &'a [Value], other: &SchemaKeywords) -> Option<&'a Value> {
    let is_alike = |branch: &&Value| ["type", "$ref"].iter().all(|key| branch[key] == *other.get(key));
    let is_not_null = |branch: &&Value| branch["type"] != "null";
    branches.iter().find(is_alike).or(branches.iter().find(is_not_null)).or(branches.first())
}

/// Says what the change of `keyword` does to the allowed values, or returns `None` if it restricts nothing.
///
/// The shift comes with its topic. Keywords that say the same thing share one, so that the change is reported once.
fn restriction_shift<'k>(
    keyword: &'k str,
    before: &SchemaKeywords,
    after: &SchemaKeywords,
) -> Option<(&'k str, ValueShift)> {
    let bound = |side, inclusive: &'k str, exclusive: &str| {
        let old = before.strictness(side, inclusive, exclusive);
        let new = after.strictness(side, inclusive, exclusive);
        Some((inclusive, ValueShift { narrows: new > old, widens: new < old }))
    };
    match keyword {
        "type" | "nullable" => {
            let old = before.types();
            let new = after.types();
            Some(("type", ValueShift { narrows: !covers(&new, &old), widens: !covers(&old, &new) }))
        }
        "enum" | "const" => {
            let old = before.choices();
            let new = after.choices();
            Some(("enum", ValueShift { narrows: loses_choices(&old, &new), widens: loses_choices(&new, &old) }))
        }
        "minimum" | "exclusiveMinimum" => bound(BoundSide::Lower, "minimum", "exclusiveMinimum"),
        "maximum" | "exclusiveMaximum" => bound(BoundSide::Upper, "maximum", "exclusiveMaximum"),
        "minLength" | "minItems" | "minProperties" => bound(BoundSide::Lower, keyword, ""),
        "maxLength" | "maxItems" | "maxProperties" => bound(BoundSide::Upper, keyword, ""),
        _ if keyword == "items" || CONSTRAINTS.contains(&keyword) => Some((
            keyword,
            ValueShift { narrows: !after.get(keyword).is_null(), widens: !before.get(keyword).is_null() },
        )),
        _ => None,
    }
}

fn names_only_in<'a>(list: &'a Value, other: &'a Value) -> impl Iterator<Item = &'a str> {
    items(list).iter().filter(|name| !items(other).contains(name)).filter_map(Value::as_str)
}

/// Whether the choices `from` allow a value that the choices `to` do not. Null allows everything.
fn loses_choices(from: &Value, to: &Value) -> bool {
    to.is_array() && (from.is_null() || has_more(from, to))
}

/// Whether every value of the `inner` types has one of the `outer` types. No type at all allows everything.
fn covers(outer: &[String], inner: &[String]) -> bool {
    let allows = |kind: &String| outer.iter().any(|own| own == kind || (kind == "integer" && own == "number"));
    outer.is_empty() || (!inner.is_empty() && inner.iter().all(allows))
}

fn has_more(list: &Value, other: &Value) -> bool {
    let others: HashSet<_> = items(other).iter().collect();
    items(list).iter().any(|item| !others.contains(item))
}
