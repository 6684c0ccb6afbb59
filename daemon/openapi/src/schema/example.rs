//! Makes up a value for a schema. The same schema always gives the same value, so imports can be compared.

use std::collections::HashSet;
use std::ptr;

use echolot_proto::text::bytes;
use serde_json::{Map, Value};

use super::{Direction, MAX_EXAMPLE, Shape, scalar};
use crate::json::{afford, entries, items, text};
use crate::{Media, Spec, media};

/// Values, after which only what is required is added.
const ENOUGH_VALUES: usize = 200;
const MAX_VALUES: usize = 5_000;
/// The same for what lies inside a request's own properties, since people edit that by hand.
const ENOUGH_NESTED: usize = 50;
/// Levels, below which only what is required is added.
const ENOUGH_DEPTH: usize = 5;
const MAX_DEPTH: usize = 24;
/// Values of an `enum` that are looked at.
const MAX_LISTED: usize = 200;
/// Branches of a `oneOf` that are tried for a value that fits.
const CHOICES: usize = 3;

impl Spec {
    /// From the schema's own examples and defaults where it has some. It is not checked.
    pub fn example(&self, schema: &Value, direction: Direction) -> Value {
        Maker::new(self, direction, Recipe { trusts_given: true, ..Recipe::default() }).make(schema)
    }

    /// The limits in words, if they leave no room for even the smallest value that a request could send.
    pub(crate) fn limit_of_example(&self, schema: &Value) -> Option<String> {
        let mut maker =
            Maker::new(self, Direction::Request, Recipe { trusts_given: true, is_minimal: true, ..Recipe::default() });
        maker.value(&maker.shape([schema]), "", 0);
        let size = bytes(MAX_EXAMPLE as u64);
        maker.is_cut.then(|| format!("a value that needs more than {MAX_VALUES} parts, {MAX_DEPTH} levels or {size}"))
    }

    /// The first of `given` that fits the schema, or else a value that is made up to fit. The examples in a spec are
    /// often out of date. If nothing fits, it is the best attempt.
    pub fn fitting_example<'a>(
        &self,
        schema: &Value,
        given: impl IntoIterator<Item = &'a Value>,
        direction: Direction,
    ) -> Value {
        let plain = Recipe::default();
        let ways = [
            Recipe { trusts_given: true, ..plain },
            plain,
            Recipe { is_minimal: true, ..plain },
            Recipe { is_unambiguous: true, ..plain },
            Recipe { is_unambiguous: true, is_minimal: true, ..plain },
        ];
        let recipes = ways.into_iter().flat_map(|way| (0..CHOICES).map(move |choice| Recipe { choice, ..way }));
        let made = recipes.map(|recipe| Maker::new(self, direction, recipe).make(schema));
        let mut first = None;
        for value in given.into_iter().cloned().chain(made) {
            if self.violations(schema, &value, direction).is_ok_and(|violations| violations.is_empty()) {
                return value;
            }
            first.get_or_insert(value);
        }
        first.unwrap_or_default()
    }
}

impl Media<'_> {
    /// Its examples that are small enough to copy. JSON that was put in quotes counts as the value that it spells.
    pub fn given(&self, spec: &Spec, name: Option<&str>) -> Vec<Value> {
        let takes_text =
            !media::is_json(media::concrete(self.name)) || spec.shape(&self.schema).kind() == Some("string");
        let unquote = |value: &Value| {
            let spelled = value.as_str().filter(|_| !takes_text).and_then(|text| serde_json::from_str(text).ok());
            spelled.filter(|it: &Value| it.is_object() || it.is_array()).unwrap_or_else(|| value.clone())
        };
        let mut allowance = MAX_EXAMPLE;
        let wanted = self.examples.iter().filter(|example| name.is_none() || example.name == name);
        wanted.map(|example| example.value).filter(|value| afford(value, &mut allowance)).map(unquote).collect()
    }
}

#[derive(Clone, Copy, Default)]
struct Recipe {
    trusts_given: bool,
    is_minimal: bool,
    /// Whether to add what it takes for an object to be of exactly one of its possible kinds.
    is_unambiguous: bool,
    choice: usize,
}

struct Maker<'a> {
    spec: &'a Spec,
    direction: Direction,
    recipe: Recipe,
    /// The innermost schema of each object or list that is being made.
    open: Vec<&'a Value>,
    values: usize,
    /// In bytes, for the examples that the spec gives and that go into the value.
    allowance: usize,
    /// A limit has kept something out of the value.
    is_cut: bool,
}

impl<'a> Maker<'a> {
    fn new(spec: &'a Spec, direction: Direction, recipe: Recipe) -> Self {
        Self { spec, direction, recipe, open: Vec::new(), values: 0, allowance: MAX_EXAMPLE, is_cut: false }
    }

    fn make(mut self, schema: &'a Value) -> Value {
        self.value(&self.shape([schema]), "", 0)
    }

    fn shape(&self, schemas: impl IntoIterator<Item = &'a Value>) -> Shape<'a> {
        Shape::of(self.spec, schemas, Some(self.recipe.choice))
    }

    /// `name` is the property's, and `variant` tells the items of a list apart.
    fn value(&mut self, shape: &Shape<'a>, name: &str, variant: usize) -> Value {
        self.values += 1;
        if let Some(given) = self.given(shape, variant) {
            return given;
        }
        let kind = shape.kind();
        if !matches!(kind, Some("object" | "array")) && (kind.is_some() || shape.required().next().is_none()) {
            return scalar::make(shape, name, variant);
        }
        // What requires itself has no example.
        if self.times_open(shape) > 1 {
            return Value::Null;
        }
        if self.open.len() >= MAX_DEPTH || self.values > MAX_VALUES {
            self.is_cut = true;
            return Value::Null;
        }
        self.open.push(shape.parts.last().copied().unwrap_or(&Value::Null));
        let value = match kind {
            Some("array") => self.list(shape, name),
            _ if self.recipe.is_unambiguous => self.unambiguous_object(shape, variant).into(),
            _ => self.object(shape, variant).into(),
        };
        self.open.pop();
        value
    }

    fn given(&mut self, shape: &Shape<'a>, variant: usize) -> Option<Value> {
        let examples = shape.all("example").chain(shape.all("examples").flat_map(items)).chain(shape.all("default"));
        let examples = examples.filter(|it| self.recipe.trusts_given && variant == 0 && shape.may_be(it));
        let listed = shape.all("enum").flat_map(items).take(MAX_LISTED).filter(|it| shape.may_be(it)).skip(variant);
        let mut all = shape.all("const").chain(examples).chain(listed).chain(shape.all("enum").flat_map(items));
        let first = all.next()?;
        let fits = afford(first, &mut self.allowance);
        self.is_cut |= !fits;
        fits.then(|| first.clone())
    }

    fn enough(&self) -> usize {
        if self.direction == Direction::Request && self.open.len() > 1 { ENOUGH_NESTED } else { ENOUGH_VALUES }
    }

    /// Whether something optional is worth adding.
    fn has_room_for(&self, shape: &Shape) -> bool {
        let is_small = self.values < self.enough() && self.open.len() <= ENOUGH_DEPTH;
        !self.recipe.is_minimal && is_small && self.times_open(shape) == 0
    }

    fn times_open(&self, shape: &Shape) -> usize {
        self.open.iter().filter(|open| shape.parts.last().is_some_and(|last| ptr::eq(**open, *last))).count()
    }

    fn list(&mut self, shape: &Shape<'a>, name: &str) -> Value {
        let leading = shape.get("prefixItems").or(shape.get("items")).map_or(&[][..], items);
        let item = self.shape(shape.all("items").chain(shape.all("contains")));
        let least = shape.all("minItems").filter_map(Value::as_u64).max().unwrap_or(0) as usize;
        let most = shape.all("maxItems").filter_map(Value::as_u64).min().unwrap_or(u64::MAX) as usize;
        let mut list = Vec::new();
        for index in 0..least.max(leading.len()).max(self.has_room_for(&item).into()).min(most) {
            if self.values > MAX_VALUES {
                self.is_cut = true;
                break;
            }
            list.push(match leading.get(index) {
                Some(schema) => self.value(&self.shape([schema]), name, 0),
                None => self.value(&item, name, index),
            });
        }
        list.into()
    }

    fn unambiguous_object(&mut self, shape: &Shape<'a>, variant: usize) -> Map<String, Value> {
        let mut object = self.object(shape, variant);
        if let Some(discriminator) = shape.discriminator() {
            let property = discriminator.property;
            let names = object.get(property).cloned().into_iter().chain(discriminator.mapped_names().map(Value::from));
            let mut names = names.take(MAX_LISTED).filter(|name| shape.field(property).may_be(name));
            if let Some((narrowed, name)) = names.find_map(|name| Some((shape.narrowed(|_| Some(name.clone()))?, name)))
            {
                object = self.object(&narrowed, variant);
                object.insert(property.to_owned(), name);
                return object;
            }
        }
        // In a request, a null might erase something. There it is enough to fit one branch among others.
        if self.direction == Direction::Response {
            self.rule_out_other_branches(shape, &mut object);
        }
        object
    }

    /// An object also fits each branch of a `oneOf` whose properties are all optional. Null for a property that only
    /// such a branch has, and that it gives a type, makes the object no longer fit there.
    fn rule_out_other_branches(&self, shape: &Shape<'a>, object: &mut Map<String, Value>) {
        for branch in shape.all("oneOf").flat_map(items).take(MAX_LISTED).filter(|branch| !shape.holds(branch)) {
            let other = self.shape([branch]);
            if other.required().any(|name| !object.contains_key(name)) {
                continue;
            }
            let is_foreign = |name: &str| shape.property(name).next().is_none();
            let mut names = other.properties().map(|(name, _)| name).take(ENOUGH_VALUES);
            if let Some(name) = names.find(|name| is_foreign(name) && other.field(name).refuses_null()) {
                object.insert(name.to_owned(), Value::Null);
            }
        }
    }

    fn object(&mut self, shape: &Shape<'a>, variant: usize) -> Map<String, Value> {
        let required: Vec<_> = shape.required().take(MAX_VALUES + 1).collect();
        let is_required: HashSet<_> = required.iter().collect();
        let least = shape.all("minProperties").filter_map(Value::as_u64).max().unwrap_or(0).min(100) as usize;
        let most = shape.all("maxProperties").filter_map(Value::as_u64).min().unwrap_or(u64::MAX) as usize;
        let declared = shape.properties().map(|(name, _)| name).take(ENOUGH_VALUES);
        let mut object = Map::new();
        for name in declared.chain(required.iter().copied()) {
            let is_needed = is_required.contains(&name) || object.len() < least;
            let is_full = self.values >= self.enough() || object.len() + required.len() >= most;
            if object.contains_key(name) || (is_full && !is_needed) {
                continue;
            }
            if self.values > MAX_VALUES {
                self.is_cut = true;
                break;
            }
            let is_left_out = shape.property(name).any(|it| it == false || self.spec.is_left_out(it, self.direction));
            let is_declared = shape.property(name).next().is_some();
            let field = if is_declared { self.shape(shape.property(name)) } else { shape.field(name) };
            if !is_left_out && (is_needed || self.has_room_for(&field)) {
                object.insert(name.to_owned(), self.value(&field, name, variant));
            }
        }
        let additional = self.shape(shape.all("additionalProperties"));
        let shows_map = object.is_empty() && additional.kind().is_some() && self.has_room_for(&additional);
        for index in object.len()..least.max(shows_map.into()).min(most) {
            object.insert(format!("key{}", index + 1), self.value(&additional, "", 0));
        }
        object.extend(discriminator(shape));
        object
    }
}

/// The property that says which kind of object this is, and its value for the kind that was chosen.
fn discriminator(shape: &Shape) -> Option<(String, Value)> {
    let declared = shape.get("discriminator")?;
    let property = text(declared).or(text(&declared["propertyName"]))?;
    let is_fixed = shape.field(property).get("const").is_some();
    let mapped = |name: &str| {
        let mut mapping = entries(&declared["mapping"]);
        mapping.find(|(_, target)| target.as_str().and_then(|it| it.rsplit('/').next()) == Some(name)).map(|it| it.0)
    };
    let has_branches = shape.get("oneOf").or(shape.get("anyOf")).is_some();
    let is_branch = |name: &&str| {
        let branches = shape.all("oneOf").chain(shape.all("anyOf")).flat_map(items);
        !has_branches || branches.filter_map(|it| it["$ref"].as_str()).any(|it| it.rsplit('/').next() == Some(name))
    };
    let kind = shape.names().find_map(mapped).or(shape.names().find(is_branch)).filter(|_| !is_fixed)?;
    let allowed = shape.field(property).get("enum").is_none_or(|listed| items(listed).iter().any(|it| it == kind));
    allowed.then(|| (property.to_owned(), kind.into()))
}
