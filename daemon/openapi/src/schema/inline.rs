//! Makes a schema of the spec into plain JSON Schema, with its references written out.
//!
//! In a large spec, nearly every schema leads to every other. To check a value, only the parts that the value reaches
//! are written out, so the work depends on the value and not on the spec, and a circle of references has an end.

use std::collections::{BTreeMap, BTreeSet};
use std::ptr;

use echolot_proto::text::shorten;
use serde_json::{Map, Value, json};

use super::discriminator::{Discriminator, Named};
use super::keywords::{allow_null, constraints};
use super::violation::{is_masked, refusal};
use super::{Direction, Shape};
use crate::json::{afford, entries, field, items, member, text};
use crate::{Spec, Version};

/// The validator recurses once for each level.
const MAX_CHECKED_DEPTH: usize = 64;
const MAX_CHECKED_SCHEMAS: usize = 50_000;
/// Pairs of a schema and a value.
const MAX_CHECKED_PAIRS: usize = 20_000_000;
/// About the most that one argument of a tool takes of a model's context.
const MAX_READ_BYTES: usize = 12_000;
const MAX_READ_VALUE: usize = 3_000;
const MAX_READ_DESCRIPTION: usize = 200;

pub(super) struct Inliner<'a> {
    spec: &'a Spec,
    direction: Direction,
    with_patterns: bool,
    max_depth: usize,
    /// The schemas being written out, each with the level of the value that it applies to.
    open: Vec<(&'a Value, usize)>,
    /// Schemas when checking, and bytes when reading.
    allowance: usize,
    pairs: usize,
    is_cut: bool,
    /// A reference that was met and leads nowhere. Any value fits there.
    dangling: Option<&'a str>,
}

/// Where in a value a schema applies.
#[derive(Clone, Copy)]
struct At<'v> {
    /// All that stand there. `None` when no value guides the work.
    values: Option<&'v [&'v Value]>,
    level: usize,
    depth: usize,
}

impl<'a> Inliner<'a> {
    fn new(spec: &'a Spec, direction: Direction, max_depth: usize, allowance: usize) -> Self {
        let (open, pairs, is_cut, dangling) = Default::default();
        Self { spec, direction, with_patterns: true, max_depth, open, allowance, pairs, is_cut, dangling }
    }

    /// Also returns a dangling reference that the value reaches.
    pub fn for_value(
        spec: &'a Spec,
        schema: &'a Value,
        value: &Value,
        direction: Direction,
        with_patterns: bool,
    ) -> Result<(Value, Option<&'a str>), String> {
        let mut inliner = Self { with_patterns, ..Self::new(spec, direction, MAX_CHECKED_DEPTH, MAX_CHECKED_SCHEMAS) };
        let inlined = inliner.write(schema, At { values: Some(&[value]), level: 0, depth: 0 });
        if inliner.is_cut {
            Err("it is nested too deeply, or would take too long".into())
        } else {
            Ok((inlined, inliner.dangling))
        }
    }

    /// Gives up depth before it gives up any of the outer properties.
    pub fn for_reading(spec: &'a Spec, schema: &'a Value, direction: Direction) -> Value {
        let attempt = |max_depth| {
            let mut inliner = Self::new(spec, direction, max_depth, MAX_READ_BYTES);
            let inlined = inliner.write(schema, At { values: None, level: 0, depth: 0 });
            (inliner.allowance > 0 || max_depth == 0).then_some(inlined)
        };
        [12, 4, 2, 1, 0].into_iter().find_map(attempt).unwrap_or_default()
    }

    fn write(&mut self, schema: &'a Value, at: At) -> Value {
        let is_checking = at.values.is_some();
        let is_open = |(open, level): &(&Value, usize)| ptr::eq(*open, schema) && (*level == at.level || !is_checking);
        if schema.is_boolean() {
            return schema.clone();
        }
        if at.values.is_some_and(<[_]>::is_empty) || self.open.iter().any(is_open) {
            let mut written = Map::new();
            if !is_checking {
                self.complete(schema, &mut written);
            }
            return written.into();
        }
        self.pairs += at.values.map_or(0, <[_]>::len);
        self.allowance = self.allowance.saturating_sub(if is_checking { 1 } else { 30 });
        let is_too_deep = (is_checking && at.depth > self.max_depth) || self.open.len() > 3 * MAX_CHECKED_DEPTH;
        if self.allowance == 0 || self.pairs > MAX_CHECKED_PAIRS || is_too_deep {
            self.is_cut = true;
            return json!({});
        }
        self.open.push((schema, at.level));
        let mut written = self.keywords(schema, at);
        self.open.pop();
        if !is_checking {
            self.complete(schema, &mut written);
        }
        let is_nullable = field(schema, "nullable") == true || field(schema, "x-nullable") == true;
        let mut written = if is_nullable { allow_null(written) } else { written };
        if !is_checking {
            self.annotate(schema, &mut written);
        }
        written.into()
    }

    fn keywords(&mut self, schema: &'a Value, at: At) -> Map<String, Value> {
        let mut written = Map::new();
        let referent = self.spec.referent(schema);
        self.dangling = self.dangling.or(field(schema, "$ref").as_str().filter(|_| referent.is_none()));
        // Before 3.1, nothing beside a reference counts.
        let is_alone = self.spec.version < Version::OpenApi31
            || entries(schema).all(|(keyword, _)| matches!(keyword, "$ref" | "description" | "summary"));
        if let Some(referent) = referent.filter(|_| is_alone) {
            return if let Value::Object(referent) = self.write(referent, at) { referent } else { written };
        }
        for (keyword, value) in constraints(schema) {
            let is_wanted = match (keyword, at.values) {
                ("pattern", Some(_)) => self.with_patterns,
                ("pattern", None) => self.affords(&value) && is_portable(value.as_str().unwrap_or_default()),
                _ => at.values.is_some() || self.affords(&value),
            };
            if is_wanted {
                written.insert(keyword.to_owned(), value.into_owned());
            }
        }
        if at.values.is_none() && at.depth >= self.max_depth {
            return written;
        }
        self.combinations(schema, referent, at, &mut written);
        self.properties(schema, at, &mut written);
        self.items(schema, at, &mut written);
        written
    }

    fn combinations(
        &mut self,
        schema: &'a Value,
        referent: Option<&'a Value>,
        at: At,
        written: &mut Map<String, Value>,
    ) {
        let inside = At { depth: at.depth + 1, ..at };
        let all_of = items(field(schema, "allOf")).iter().chain(referent);
        let mut all_of: Vec<_> = all_of.map(|part| self.write(part, inside)).collect();
        let mut decided_keyword = None;
        if let Some(discriminator) = Discriminator::of(self.spec, schema)
            && let Some(rules) = self.discriminated(schema, &discriminator, inside)
        {
            all_of.extend(rules);
            decided_keyword = discriminator.keyword;
        }
        if !all_of.is_empty() {
            written.insert("allOf".into(), all_of.into());
        }
        // The branches of a `oneOf` overlap in many specs. A mock takes a request that fits several of them, and so
        // does a tool. A response must fit just one, unless the patterns that might tell them apart cannot be checked.
        let demands_just_one = at.values.is_some() && self.direction == Direction::Response && self.with_patterns;
        for keyword in ["anyOf", "oneOf"].into_iter().filter(|keyword| Some(*keyword) != decided_keyword) {
            let mut branches = self.write_each(items(field(schema, keyword)), inside);
            if let Some(values) = at.values {
                self.keep_siblings_apart(items(field(schema, keyword)), values, &mut branches);
            }
            let keyword = if demands_just_one || written.contains_key("anyOf") { keyword } else { "anyOf" };
            if !branches.is_empty() {
                written.insert(keyword.into(), branches.into());
            }
        }
        // Cut short, these would forbid more than the spec does.
        if at.values.is_some() {
            for keyword in ["not", "if", "then", "else"] {
                written.extend(member(schema, keyword).map(|inner| (keyword.to_owned(), self.write(inner, inside))));
            }
            let dependents = entries(field(schema, "dependentSchemas"));
            let dependents: Map<_, _> = dependents.map(|(name, it)| (name.into(), self.write(it, inside))).collect();
            written.extend((!dependents.is_empty()).then(|| ("dependentSchemas".into(), dependents.into())));
        }
    }

    fn write_each(&mut self, schemas: &'a [Value], at: At) -> Vec<Value> {
        schemas.iter().map(|schema| self.write(schema, at)).collect()
    }

    /// The rules that hold each object to the schema that it names. `None` if the discriminator decides nothing.
    fn discriminated(&mut self, schema: &'a Value, discriminator: &Discriminator<'a>, at: At) -> Option<Vec<Value>> {
        let values = at.values?;
        let property = discriminator.property;
        let shape = Shape::of(self.spec, [schema], Some(0));
        if shape.property(property).any(|declared| self.spec.is_left_out(declared, self.direction)) {
            return None;
        }
        let mut rules = vec![json!({"required": [property]})];
        let mut is_any_named = false;
        let mut unknown_names = Vec::new();
        for (name, named, objects) in self.look_up_names(discriminator, values) {
            let at_objects = At { values: Some(&objects), ..at };
            let rule = match named {
                Named::Schema(named) => self.write(named, at_objects),
                Named::Dangling(target) => {
                    self.dangling.get_or_insert(target);
                    json!({})
                }
                Named::Unknown if is_masked(name) => self.any_branch(discriminator, at_objects),
                Named::Unknown => {
                    unknown_names.push(name);
                    continue;
                }
            };
            is_any_named = true;
            let has_name = json!({"type": "object", "required": [property], "properties": {property: {"const": name}}});
            rules.push(conditional(has_name, rule));
        }
        if !is_any_named && !discriminator.has_choices() {
            return None;
        }
        if !unknown_names.is_empty() {
            rules.push(without_names(property, &unknown_names));
        }
        let others: Vec<_> = values.iter().copied().filter(|value| !value.is_object()).collect();
        if !others.is_empty() {
            let rule = self.any_branch(discriminator, At { values: Some(&others), ..at });
            rules.push(conditional(json!({"not": {"type": "object"}}), rule));
        }
        Some(rules)
    }

    /// Branches that inherit a discriminator from their parent take no object that names another child of it.
    fn keep_siblings_apart(&mut self, branches: &'a [Value], values: &[&Value], written: &mut [Value]) {
        let spec = self.spec;
        let as_child = |branch| {
            let child = spec.resolve(spec.referent(branch)?)?;
            let discriminator = Shape::of(spec, [child], None).discriminator()?;
            member(child, "discriminator").is_none().then_some((child, discriminator))
        };
        let children: Vec<_> =
            branches.iter().zip(written).filter_map(|(it, rule)| Some((as_child(it)?, rule))).collect();
        if children.len() < 2 {
            return;
        }
        for ((child, discriminator), rule) in children {
            let mut foreign_names = Vec::new();
            for (name, named, _) in self.look_up_names(&discriminator, values) {
                if matches!(named, Named::Schema(schema) if !Shape::of(spec, [schema], None).holds(child)) {
                    foreign_names.push(name);
                }
            }
            if !foreign_names.is_empty() {
                let both = vec![rule.take(), without_names(discriminator.property, &foreign_names)];
                *rule = Map::from_iter([("allOf".into(), both.into())]).into();
            }
        }
    }

    /// Each name that the objects among `values` give, with what it names and the objects that give it.
    fn look_up_names<'v>(
        &mut self,
        discriminator: &Discriminator<'a>,
        values: &[&'v Value],
    ) -> Vec<(&'v Value, Named<'a>, Vec<&'v Value>)> {
        self.pairs += values.len();
        let mut by_name = BTreeMap::<String, (&Value, Vec<&Value>)>::new();
        for value in values {
            if let Some(name) = member(value, discriminator.property) {
                by_name.entry(name.to_string()).or_insert((name, Vec::new())).1.push(value);
            }
        }
        let mut found = Vec::new();
        for (name, objects) in by_name.into_values() {
            self.pairs += discriminator.effort();
            if self.pairs > MAX_CHECKED_PAIRS {
                self.is_cut = true;
                break;
            }
            found.push((name, discriminator.named(name), objects));
        }
        found
    }

    /// For values that show no name.
    fn any_branch(&mut self, discriminator: &Discriminator<'a>, at: At) -> Value {
        let branches = self.write_each(discriminator.branches, at);
        if branches.is_empty() { json!({}) } else { Map::from_iter([("anyOf".into(), branches.into())]).into() }
    }

    fn properties(&mut self, schema: &'a Value, at: At, written: &mut Map<String, Value>) {
        let (spec, direction, declared) =
            (self.spec, self.direction, self.spec.properties(field(schema, "properties")));
        let mut properties = Map::new();
        for (name, inner) in entries(declared) {
            self.pairs += at.values.map_or(0, <[_]>::len);
            let is_wanted = match at.values {
                Some(values) => values.iter().any(|value| value.get(name).is_some()),
                None => !spec.is_left_out(inner, direction),
            };
            if self.allowance == 0 || self.pairs > MAX_CHECKED_PAIRS {
                self.is_cut = true;
                break;
            } else if is_wanted && direction == Direction::Response && spec.is_left_out(inner, direction) {
                properties.insert(name.into(), refusal("it is `writeOnly`, and belongs in no response"));
            } else if is_wanted {
                properties.insert(name.into(), self.write_inner(inner, at, |value| Vec::from_iter(value.get(name))));
            }
        }
        written.extend((!properties.is_empty()).then(|| ("properties".into(), properties.into())));

        let mut seen = BTreeSet::new();
        let mut required: Vec<_> = items(field(schema, "required")).iter().filter_map(text).collect();
        if !required.is_empty() {
            // The property may be declared in another branch of an `allOf`, here or around.
            let around = self.open.iter().filter(|(_, level)| *level == at.level).map(|(open, _)| *open);
            let shape = Shape::of(spec, around, None);
            required
                .retain(|name| seen.insert(*name) && !shape.property(name).any(|it| spec.is_left_out(it, direction)));
        }
        written.extend((!required.is_empty()).then(|| ("required".into(), required.into())));

        let mut patterns = Map::new();
        for (pattern, inner) in entries(field(schema, "patternProperties")) {
            patterns
                .insert(pattern.into(), self.write_inner(inner, at, |value| entries(value).map(|it| it.1).collect()));
        }
        written.extend((!patterns.is_empty()).then(|| ("patternProperties".into(), patterns.into())));
        for keyword in ["additionalProperties", "unevaluatedProperties"] {
            let Some(inner) = member(schema, keyword) else { continue };
            let inner = self.write_inner(inner, at, |value| {
                entries(value).filter(|(name, _)| declared.get(name).is_none()).map(|it| it.1).collect()
            });
            written.insert(keyword.into(), inner);
        }
        if let Some(inner) = member(schema, "propertyNames") {
            written.insert("propertyNames".into(), self.write_inner(inner, at, |_| vec![&Value::Null]));
        }
    }

    fn items(&mut self, schema: &'a Value, at: At, written: &mut Map<String, Value>) {
        let leading = items(member(schema, "prefixItems").unwrap_or(field(schema, "items"))).iter().enumerate();
        let leading = leading.map(|(index, it)| self.write_inner(it, at, |value| Vec::from_iter(value.get(index))));
        let leading: Vec<_> = leading.collect();
        written.extend((!leading.is_empty()).then(|| ("prefixItems".into(), leading.into())));
        for keyword in ["items", "contains", "unevaluatedItems"] {
            if let Some(inner) = member(schema, keyword).filter(|inner| !inner.is_array()) {
                written.insert(keyword.into(), self.write_inner(inner, at, |value| items(value).iter().collect()));
            }
        }
    }

    /// For a schema that applies to what `children` finds in each value.
    fn write_inner(&mut self, schema: &'a Value, at: At, children: impl Fn(&Value) -> Vec<&Value>) -> Value {
        let values = at.values.map(|values| values.iter().flat_map(|value| children(value)).collect::<Vec<_>>());
        self.write(schema, At { values: values.as_deref(), level: at.level + 1, depth: at.depth + 1 })
    }

    /// Where a schema was cut off or is terse, since some providers refuse every tool for one list without `items`.
    fn complete(&self, schema: &Value, written: &mut Map<String, Value>) {
        if !["type", "anyOf", "oneOf", "allOf", "enum", "const"].iter().any(|keyword| written.contains_key(*keyword)) {
            written.extend(Shape::of(self.spec, [schema], None).kind().map(|kind| ("type".into(), kind.into())));
        }
        if written.get("type").is_some_and(|kind| kind == "array" || items(kind).iter().any(|it| it == "array")) {
            written.entry("items").or_insert(json!({}));
        }
    }

    fn annotate(&mut self, schema: &Value, written: &mut Map<String, Value>) {
        let description = text(field(schema, "description")).map(|text| shorten(text, MAX_READ_DESCRIPTION).into());
        let format = member(schema, "format").filter(|format| format.is_string());
        let notes = [("format", format), ("default", member(schema, "default")), ("description", description.as_ref())];
        for (keyword, value) in notes {
            written.extend(value.filter(|value| self.affords(value)).map(|value| (keyword.into(), value.clone())));
        }
    }

    /// A long value, such as a list of all time zones, is left out so that the rest has room.
    fn affords(&mut self, value: &Value) -> bool {
        let mut rest = MAX_READ_VALUE;
        let is_short = afford(value, &mut rest);
        self.allowance = self.allowance.saturating_sub(MAX_READ_VALUE - rest);
        is_short
    }
}

/// A schema for objects whose discriminator gives none of `names`.
fn without_names(property: &str, names: &[&Value]) -> Value {
    let refused = refusal("it is the discriminator, and names none of the schemas that are possible here");
    json!({"properties": {property: conditional(json!({"enum": names}), refused)}})
}

/// Not written with `json!`, which would copy both.
fn conditional(condition: Value, rule: Value) -> Value {
    Map::from_iter([("if".into(), condition), ("then".into(), rule)]).into()
}

/// Whether any validator can be expected to read the pattern.
fn is_portable(pattern: &str) -> bool {
    regex_syntax::ast::parse::Parser::new().parse(pattern).is_ok() && !pattern.contains("\\p")
}
