//! Makes a schema of the spec into plain JSON Schema, with its references written out.
//!
//! That is done for *checking* a value, or for a model's *reading*. In a large spec, nearly every schema leads to every
//! other. To check a value, only the parts that the value reaches are written out, so the work depends on the value and
//! not on the spec, and a circle of references has an end. For reading, the schema is cut off at a size.

use std::collections::{BTreeMap, BTreeSet};
use std::ptr;

use echolot_proto::text::shorten;
use serde_json::{Map, Value, json};

use super::discriminator::{Discriminator, DiscriminatorMatch};
use super::keywords::{allow_null, constraints};
use super::violation::{is_masked, refusal};
use super::{MessageDirection, SchemaShape, is_left_out};
use crate::json::{entries, field, is_or_lists, items, member, spend_size, text};
use crate::{Spec, SpecVersion};

/// The validator recurses once for each level.
const MAX_CHECKED_DEPTH: usize = 64;
const MAX_CHECKED_SCHEMAS: usize = 50_000;
/// The most pairs of a schema and a value in one check.
const MAX_CHECKED_PAIRS: usize = 20_000_000;
/// About the most that one argument of a tool takes of a model's context.
const MAX_READ_BYTES: usize = 12_000;
/// The most bytes in the value of one keyword, such as an `enum`.
const MAX_READ_VALUE: usize = 3_000;
const MAX_READ_DESCRIPTION: usize = 200;
/// About the bytes that a schema takes without the values of its keywords.
const READ_BYTES_OF_A_SCHEMA: usize = 30;

/// Writes out the parts of `schema` that `value` reaches. Fails with the reason if that is past a limit.
pub(super) fn schema_for_value<'a>(
    spec: &'a Spec,
    schema: &'a Value,
    value: &Value,
    direction: MessageDirection,
    patterns: PatternChecks,
) -> Result<InlinedSchema<'a>, String> {
    let mut inliner = SchemaInliner::new(spec, direction, MAX_CHECKED_DEPTH, MAX_CHECKED_SCHEMAS);
    inliner.patterns = patterns;
    let schema = inliner.write(schema, ValuePosition { values: Some(&[value]), level: 0, depth: 0 });
    if inliner.is_cut {
        return Err("it is nested too deeply, or would take too long".into());
    }
    Ok(InlinedSchema { schema, dangling_reference: inliner.dangling_reference })
}

/// `schema` as JSON Schema 2020-12 without references, cut off where it gets too large for a model to read. It gives up
/// depth before it gives up any of the outer properties.
pub fn standalone_schema(spec: &Spec, schema: &Value, direction: MessageDirection) -> Value {
    let mut inlined = Value::Null;
    for max_depth in [12, 4, 2, 1, 0] {
        let mut inliner = SchemaInliner::new(spec, direction, max_depth, MAX_READ_BYTES);
        inlined = inliner.write(schema, ValuePosition { values: None, level: 0, depth: 0 });
        if inliner.allowance > 0 {
            break;
        }
    }
    inlined
}

/// A schema that is ready for a validator.
pub(super) struct InlinedSchema<'a> {
    pub schema: Value,
    /// A reference that the value reaches and that leads nowhere. Any value fits there.
    pub dangling_reference: Option<&'a str>,
}

/// Whether a schema for checking keeps its `pattern` keywords.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum PatternChecks {
    On,
    Off,
}

/// Where in a value a schema applies.
#[derive(Clone, Copy)]
struct ValuePosition<'v> {
    /// All values that stand there, such as the items of a list. A schema for reading has `None`.
    values: Option<&'v [&'v Value]>,
    /// How many objects and lists lie around the values.
    level: usize,
    /// Like `level`, but each combination of schemas, such as an `allOf`, counts too.
    depth: usize,
}

impl ValuePosition<'_> {
    fn is_checking(self) -> bool {
        self.values.is_some()
    }

    fn value_count(self) -> usize {
        self.values.map_or(0, <[_]>::len)
    }
}

/// A schema that is being written out, and the level of the value that it applies to.
struct OpenSchema<'a> {
    schema: &'a Value,
    level: usize,
}

/// The objects that give a discriminator the same name.
struct NamedObjects<'a, 'v> {
    name: &'v Value,
    meaning: DiscriminatorMatch<'a>,
    objects: Vec<&'v Value>,
}

/// One pass over a schema, with what it has used up of the limits.
struct SchemaInliner<'a> {
    spec: &'a Spec,
    direction: MessageDirection,
    patterns: PatternChecks,
    max_depth: usize,
    open: Vec<OpenSchema<'a>>,
    /// What may still be written: schemas when checking, and bytes when reading.
    allowance: usize,
    /// The pairs of a schema and a value so far.
    pairs: usize,
    /// A limit has kept something out of the schema.
    is_cut: bool,
    dangling_reference: Option<&'a str>,
}

impl<'a> SchemaInliner<'a> {
    fn new(spec: &'a Spec, direction: MessageDirection, max_depth: usize, allowance: usize) -> Self {
        Self {
            spec,
            direction,
            patterns: PatternChecks::On,
            max_depth,
            open: Vec::new(),
            allowance,
            pairs: 0,
            is_cut: false,
            dangling_reference: None,
        }
    }

    fn write(&mut self, schema: &'a Value, at: ValuePosition) -> Value {
        if schema.is_boolean() {
            return schema.clone();
        }
        let is_checking = at.is_checking();
        let is_unreached = at.values.is_some_and(<[_]>::is_empty);
        if is_unreached || self.closes_circle(schema, at) {
            let mut written = Map::new();
            if !is_checking {
                self.add_implied_keywords(schema, &mut written);
            }
            return written.into();
        }
        self.pairs += at.value_count();
        self.allowance = self.allowance.saturating_sub(if is_checking { 1 } else { READ_BYTES_OF_A_SCHEMA });
        let is_too_deep = (is_checking && at.depth > self.max_depth) || self.open.len() > 3 * MAX_CHECKED_DEPTH;
        if self.is_exhausted() || is_too_deep {
            self.is_cut = true;
            return json!({});
        }
        self.open.push(OpenSchema { schema, level: at.level });
        let mut written = self.write_keywords(schema, at);
        self.open.pop();
        if !is_checking {
            self.add_implied_keywords(schema, &mut written);
        }
        if field(schema, "nullable") == true || field(schema, "x-nullable") == true {
            written = allow_null(written);
        }
        if !is_checking {
            self.add_annotations(schema, &mut written);
        }
        written.into()
    }

    /// Whether a schema is being written out already. When checking, it may come again for a value further in.
    fn closes_circle(&self, schema: &Value, at: ValuePosition) -> bool {
        self.open.iter().any(|open| ptr::eq(open.schema, schema) && (open.level == at.level || !at.is_checking()))
    }

    fn is_exhausted(&self) -> bool {
        self.allowance == 0 || self.pairs > MAX_CHECKED_PAIRS
    }

    fn write_keywords(&mut self, schema: &'a Value, at: ValuePosition) -> Map<String, Value> {
        let referent = self.spec.referent(schema);
        if referent.is_none() && self.dangling_reference.is_none() {
            self.dangling_reference = field(schema, "$ref").as_str();
        }
        if let Some(referent) = referent
            && self.is_only_reference(schema)
        {
            return match self.write(referent, at) {
                Value::Object(keywords) => keywords,
                _ => Map::new(),
            };
        }
        let mut written = Map::new();
        for (keyword, value) in constraints(schema) {
            if self.keeps_constraint(keyword, &value, at) {
                written.insert(keyword.to_owned(), value.into_owned());
            }
        }
        if !at.is_checking() && at.depth >= self.max_depth {
            return written;
        }
        self.write_combinations(schema, referent, at, &mut written);
        self.write_properties(schema, at, &mut written);
        self.write_required(schema, at, &mut written);
        self.write_other_properties(schema, at, &mut written);
        self.write_items(schema, at, &mut written);
        written
    }

    /// Whether nothing beside a schema's `$ref` restricts the value. Before 3.1, nothing there counts.
    fn is_only_reference(&self, schema: &Value) -> bool {
        self.spec.version < SpecVersion::OpenApi31
            || entries(schema).all(|(keyword, _)| matches!(keyword, "$ref" | "description" | "summary"))
    }

    fn keeps_constraint(&mut self, keyword: &str, value: &Value, at: ValuePosition) -> bool {
        if at.is_checking() {
            return keyword != "pattern" || self.patterns == PatternChecks::On;
        }
        self.spend_on(value) && (keyword != "pattern" || is_portable(value.as_str().unwrap_or_default()))
    }

    /// Writes the keywords whose schemas apply to the same value. `referent` becomes one more part of the `allOf`.
    fn write_combinations(
        &mut self,
        schema: &'a Value,
        referent: Option<&'a Value>,
        at: ValuePosition,
        written: &mut Map<String, Value>,
    ) {
        let inside = ValuePosition { depth: at.depth + 1, ..at };
        let mut all_of = self.write_each(items(field(schema, "allOf")), inside);
        if let Some(referent) = referent {
            all_of.push(self.write(referent, inside));
        }
        let mut decided_keyword = None;
        if let Some(discriminator) = Discriminator::of(self.spec, schema)
            && let Some(rules) = self.discriminator_rules(schema, &discriminator, inside)
        {
            all_of.extend(rules);
            decided_keyword = discriminator.keyword;
        }
        if !all_of.is_empty() {
            written.insert("allOf".into(), all_of.into());
        }
        for keyword in ["anyOf", "oneOf"] {
            if Some(keyword) != decided_keyword {
                self.write_alternatives(keyword, items(field(schema, keyword)), inside, written);
            }
        }
        // Conditions that were cut short for reading would forbid more than the spec does.
        if at.is_checking() {
            self.write_conditions(schema, inside, written);
        }
    }

    fn write_alternatives(
        &mut self,
        keyword: &str,
        branches: &'a [Value],
        at: ValuePosition,
        written: &mut Map<String, Value>,
    ) {
        if branches.is_empty() {
            return;
        }
        let mut rules = self.write_each(branches, at);
        if let Some(values) = at.values {
            self.keep_siblings_apart(branches, values, &mut rules);
        }
        // The branches of a `oneOf` overlap in many specs. A mock takes a request that fits several of them, and so
        // does a tool. A response must fit just one, unless the patterns that might tell them apart cannot be checked.
        let demands_just_one =
            at.is_checking() && self.direction == MessageDirection::Response && self.patterns == PatternChecks::On;
        let keyword = if demands_just_one || written.contains_key("anyOf") { keyword } else { "anyOf" };
        written.insert(keyword.into(), rules.into());
    }

    fn write_conditions(&mut self, schema: &'a Value, at: ValuePosition, written: &mut Map<String, Value>) {
        for keyword in ["not", "if", "then", "else"] {
            if let Some(inner) = member(schema, keyword) {
                written.insert(keyword.into(), self.write(inner, at));
            }
        }
        let mut dependents = Map::new();
        for (name, inner) in entries(field(schema, "dependentSchemas")) {
            dependents.insert(name.into(), self.write(inner, at));
        }
        if !dependents.is_empty() {
            written.insert("dependentSchemas".into(), dependents.into());
        }
    }

    fn write_each(&mut self, schemas: &'a [Value], at: ValuePosition) -> Vec<Value> {
        schemas.iter().map(|schema| self.write(schema, at)).collect()
    }

    /// The rules that hold each object to the schema that it names, or `None` if the discriminator decides nothing.
    fn discriminator_rules(
        &mut self,
        schema: &'a Value,
        discriminator: &Discriminator<'a>,
        at: ValuePosition,
    ) -> Option<Vec<Value>> {
        let values = at.values?;
        let property = discriminator.property;
        if SchemaShape::of(self.spec, schema).leaves_out(property, self.direction) {
            return None;
        }
        let mut rules = vec![json!({"required": [property]})];
        let mut is_any_named = false;
        let mut unknown_names = Vec::new();
        for NamedObjects { name, meaning, objects } in self.group_by_name(discriminator, values) {
            let at_objects = ValuePosition { values: Some(&objects), ..at };
            let rule = match meaning {
                DiscriminatorMatch::Schema(named) => self.write(named, at_objects),
                DiscriminatorMatch::Dangling(target) => {
                    self.dangling_reference.get_or_insert(target);
                    json!({})
                }
                DiscriminatorMatch::Unknown if is_masked(name) => self.write_any_branch(discriminator, at_objects),
                DiscriminatorMatch::Unknown => {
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
        let non_objects: Vec<_> = values.iter().copied().filter(|value| !value.is_object()).collect();
        if !non_objects.is_empty() {
            let rule = self.write_any_branch(discriminator, ValuePosition { values: Some(&non_objects), ..at });
            rules.push(conditional(json!({"not": {"type": "object"}}), rule));
        }
        Some(rules)
    }

    /// Branches that inherit a discriminator from their parent take no object that names another child of it. `rules`
    /// has what was written for each of the `branches`.
    fn keep_siblings_apart(&mut self, branches: &'a [Value], values: &[&Value], rules: &mut [Value]) {
        let mut children = Vec::new();
        for (branch, rule) in branches.iter().zip(rules) {
            if let Some(child) = self.spec.referent(branch).and_then(|referent| self.spec.resolve(referent))
                && member(child, "discriminator").is_none()
                && let Some(inherited) = Discriminator::within(&SchemaShape::without_branches(self.spec, child))
            {
                children.push((child, inherited, rule));
            }
        }
        if children.len() < 2 {
            return;
        }
        for (child, discriminator, rule) in children {
            let mut foreign_names = Vec::new();
            for group in self.group_by_name(&discriminator, values) {
                if let DiscriminatorMatch::Schema(named) = group.meaning
                    && !SchemaShape::without_branches(self.spec, named).holds(child)
                {
                    foreign_names.push(group.name);
                }
            }
            if !foreign_names.is_empty() {
                *rule = combination("allOf", vec![rule.take(), without_names(discriminator.property, &foreign_names)]);
            }
        }
    }

    /// Groups the objects among `values` by the name that they give, and looks each name up.
    fn group_by_name<'v>(
        &mut self,
        discriminator: &Discriminator<'a>,
        values: &[&'v Value],
    ) -> Vec<NamedObjects<'a, 'v>> {
        self.pairs += values.len();
        let mut by_name = BTreeMap::<String, (&Value, Vec<&Value>)>::new();
        for value in values {
            if let Some(name) = member(value, discriminator.property) {
                let (_, objects) = by_name.entry(name.to_string()).or_insert((name, Vec::new()));
                objects.push(value);
            }
        }
        let mut groups = Vec::new();
        for (name, objects) in by_name.into_values() {
            self.pairs += discriminator.effort();
            if self.pairs > MAX_CHECKED_PAIRS {
                self.is_cut = true;
                break;
            }
            groups.push(NamedObjects { name, meaning: discriminator.look_up(name), objects });
        }
        groups
    }

    /// The rule for values that show no name, and so may fit any branch.
    fn write_any_branch(&mut self, discriminator: &Discriminator<'a>, at: ValuePosition) -> Value {
        let branches = self.write_each(discriminator.branches, at);
        if branches.is_empty() { json!({}) } else { combination("anyOf", branches) }
    }

    fn write_properties(&mut self, schema: &'a Value, at: ValuePosition, written: &mut Map<String, Value>) {
        let mut properties = Map::new();
        for (name, inner) in entries(self.spec.resolve_or_null(field(schema, "properties"))) {
            self.pairs += at.value_count();
            if self.is_exhausted() {
                self.is_cut = true;
                break;
            }
            let is_wanted = match at.values {
                Some(values) => values.iter().any(|value| value.get(name).is_some()),
                None => !is_left_out(self.spec, inner, self.direction),
            };
            if !is_wanted {
                continue;
            }
            let rule = if self.direction == MessageDirection::Response && is_left_out(self.spec, inner, self.direction)
            {
                refusal("it is `writeOnly`, and belongs in no response")
            } else {
                self.write_inner(inner, at, |value| Vec::from_iter(value.get(name)))
            };
            properties.insert(name.into(), rule);
        }
        if !properties.is_empty() {
            written.insert("properties".into(), properties.into());
        }
    }

    /// Writes `required`, without the properties that belong in no message of this direction.
    fn write_required(&self, schema: &'a Value, at: ValuePosition, written: &mut Map<String, Value>) {
        let mut required: Vec<_> = items(field(schema, "required")).iter().filter_map(text).collect();
        if required.is_empty() {
            return;
        }
        // The property may be declared in another branch of an `allOf`, here or around.
        let around = self.open.iter().filter(|open| open.level == at.level).map(|open| open.schema);
        let shape = SchemaShape::of_all(self.spec, around, None);
        let mut seen = BTreeSet::new();
        required.retain(|name| seen.insert(*name) && !shape.leaves_out(name, self.direction));
        if !required.is_empty() {
            written.insert("required".into(), required.into());
        }
    }

    /// Writes the keywords for the properties that are not declared by name.
    fn write_other_properties(&mut self, schema: &'a Value, at: ValuePosition, written: &mut Map<String, Value>) {
        let mut by_pattern = Map::new();
        for (pattern, inner) in entries(field(schema, "patternProperties")) {
            let rule = self.write_inner(inner, at, |value| entries(value).map(|(_, member)| member).collect());
            by_pattern.insert(pattern.into(), rule);
        }
        if !by_pattern.is_empty() {
            written.insert("patternProperties".into(), by_pattern.into());
        }
        for keyword in ["additionalProperties", "unevaluatedProperties"] {
            let Some(inner) = member(schema, keyword) else { continue };
            let declared = self.spec.resolve_or_null(field(schema, "properties"));
            let rule = self.write_inner(inner, at, |value| {
                entries(value).filter(|(name, _)| declared.get(name).is_none()).map(|(_, member)| member).collect()
            });
            written.insert(keyword.into(), rule);
        }
        if let Some(inner) = member(schema, "propertyNames") {
            // A name has nothing inside it, so any one value makes the whole schema be written.
            written.insert("propertyNames".into(), self.write_inner(inner, at, |_| vec![&Value::Null]));
        }
    }

    fn write_items(&mut self, schema: &'a Value, at: ValuePosition, written: &mut Map<String, Value>) {
        // Older drafts write `prefixItems` as a list under `items`.
        let listed = member(schema, "prefixItems").unwrap_or(field(schema, "items"));
        let mut leading = Vec::new();
        for (index, inner) in items(listed).iter().enumerate() {
            leading.push(self.write_inner(inner, at, |value| Vec::from_iter(value.get(index))));
        }
        if !leading.is_empty() {
            written.insert("prefixItems".into(), leading.into());
        }
        for keyword in ["items", "contains", "unevaluatedItems"] {
            if let Some(inner) = member(schema, keyword).filter(|inner| !inner.is_array()) {
                written.insert(keyword.into(), self.write_inner(inner, at, |value| items(value).iter().collect()));
            }
        }
    }

    /// Writes a schema that applies one level further in, to what `children` finds in each value.
    fn write_inner(&mut self, schema: &'a Value, at: ValuePosition, children: impl Fn(&Value) -> Vec<&Value>) -> Value {
        let values: Option<Vec<_>> = at.values.map(|values| values.iter().flat_map(|value| children(value)).collect());
        self.write(schema, ValuePosition { values: values.as_deref(), level: at.level + 1, depth: at.depth + 1 })
    }

    /// Adds `type` and `items` where a schema was cut off or is terse, since some providers refuse every tool for one
    /// list without `items`.
    fn add_implied_keywords(&self, schema: &Value, written: &mut Map<String, Value>) {
        let says_type =
            ["type", "anyOf", "oneOf", "allOf", "enum", "const"].iter().any(|keyword| written.contains_key(*keyword));
        if !says_type && let Some(kind) = SchemaShape::without_branches(self.spec, schema).kind() {
            written.insert("type".into(), kind.into());
        }
        if written.get("type").is_some_and(|kind| is_or_lists(kind, "array")) {
            written.entry("items").or_insert(json!({}));
        }
    }

    /// Adds the keywords that only help a reader.
    fn add_annotations(&mut self, schema: &Value, written: &mut Map<String, Value>) {
        let description = text(field(schema, "description")).map(|text| shorten(text, MAX_READ_DESCRIPTION).into());
        let format = member(schema, "format").filter(|format| format.is_string());
        let annotations =
            [("format", format), ("default", member(schema, "default")), ("description", description.as_ref())];
        for (keyword, value) in annotations {
            if let Some(value) = value
                && self.spend_on(value)
            {
                written.insert(keyword.into(), value.clone());
            }
        }
    }

    /// Takes a keyword's value out of the allowance for reading. A long value, such as a list of all time zones, gives
    /// false, and is to be left out so that the rest has room.
    fn spend_on(&mut self, value: &Value) -> bool {
        let mut rest = MAX_READ_VALUE;
        let is_short = spend_size(value, &mut rest);
        self.allowance = self.allowance.saturating_sub(MAX_READ_VALUE - rest);
        is_short
    }
}

/// A schema for objects whose discriminator gives none of `names`.
fn without_names(property: &str, names: &[&Value]) -> Value {
    let refused = refusal("it is the discriminator, and names none of the schemas that are possible here");
    json!({"properties": {property: conditional(json!({"enum": names}), refused)}})
}

/// A schema with `if` and `then`. It is not written with `json!`, which would copy both.
fn conditional(condition: Value, rule: Value) -> Value {
    Map::from_iter([("if".into(), condition), ("then".into(), rule)]).into()
}

/// A schema that has only an `allOf` or an `anyOf`.
fn combination(keyword: &str, schemas: Vec<Value>) -> Value {
    Map::from_iter([(keyword.into(), schemas.into())]).into()
}

/// Whether any validator can be expected to read the pattern.
fn is_portable(pattern: &str) -> bool {
    regex_syntax::ast::parse::Parser::new().parse(pattern).is_ok() && !pattern.contains("\\p")
}
