//! Which schema a `discriminator` names for an object.

use std::cell::OnceCell;
use std::ptr;

use serde_json::Value;

use super::Shape;
use crate::Spec;
use crate::json::{entries, field, items, member, plain, text};
use crate::load::EMBEDDED;

/// Swagger 2 has no `mapping`, so code generators let a schema state its name under one of these keys.
const NAME_EXTENSIONS: [&str; 2] = ["x-discriminator-value", "x-ms-discriminator-value"];
/// A rough count of the schemas that are read to learn the names of one.
const PARTS_OF_A_CHOICE: usize = 10;

pub(crate) struct Discriminator<'a> {
    spec: &'a Spec,
    /// The schema that has the `discriminator`.
    parent: &'a Value,
    pub property: &'a str,
    mapping: &'a Value,
    /// `oneOf` or `anyOf`. Without either, the choice is among the schemas that extend the parent through `allOf`.
    pub keyword: Option<&'static str>,
    pub branches: &'a [Value],
    /// Finding these takes a look at every component, so it is done only for a name that is not found otherwise.
    children: OnceCell<Vec<&'a Value>>,
}

pub(crate) enum Named<'a> {
    Schema(&'a Value),
    /// The `mapping` has the name, and this target of it leads nowhere.
    Dangling(&'a str),
    Unknown,
}

impl<'a> Discriminator<'a> {
    pub fn of(spec: &'a Spec, parent: &'a Value) -> Option<Self> {
        let declared = member(parent, "discriminator")?;
        let property = text(declared).or(text(field(declared, "propertyName")))?;
        let keyword = ["oneOf", "anyOf"].into_iter().find(|keyword| !items(field(parent, keyword)).is_empty());
        let branches = keyword.map_or(&[][..], |keyword| items(field(parent, keyword)));
        let mapping = field(declared, "mapping");
        Some(Self { spec, parent, property, mapping, keyword, branches, children: OnceCell::new() })
    }

    /// The `mapping` comes first, then the names of schemas, and then the names that schemas state for themselves.
    pub fn named(&self, name: &Value) -> Named<'a> {
        if name.is_null() || name.is_object() || name.is_array() {
            return Named::Unknown;
        }
        let name = plain(name);
        if let Some(target) = text(field(self.mapping, &name)) {
            return self.mapped(target).map_or(Named::Dangling(target), Named::Schema);
        }
        let is_called_so =
            |branch: &&Value| reference(branch).is_some_and(|it| without_extension(last_name(it)) == name);
        let states_it = |schema: &&'a Value| self.states_name(schema, &name);
        let found = (self.branches.iter().find(is_called_so))
            .or_else(|| self.components_called(&name).find(|component| self.is_choice(component)))
            .or_else(|| self.branches.iter().find(states_it))
            .or_else(|| self.children().iter().copied().find(states_it))
            .or_else(|| Some(self.parent).filter(|parent| self.branches.is_empty() && states_it(parent)));
        found.map_or(Named::Unknown, Named::Schema)
    }

    /// Whether any name could tell one schema from another. Some specs have a discriminator and nothing that it names.
    pub fn has_choices(&self) -> bool {
        let can_be_named =
            |branch: &'a Value| reference(branch).is_some() || self.listed_names(branch).next().is_some();
        entries(self.mapping).next().is_some() || self.branches.iter().any(can_be_named) || !self.children().is_empty()
    }

    /// About how many schemas it takes to look a name up.
    pub fn effort(&self) -> usize {
        let children = self.children.get().map_or(0, Vec::len);
        PARTS_OF_A_CHOICE * (1 + self.branches.len() + children)
    }

    /// The names under `mapping`.
    pub fn mapped_names(&self) -> impl Iterator<Item = &'a str> {
        entries(self.mapping).map(|(name, _)| name)
    }

    /// A target is a schema's name or a reference. Unlike a `$ref`, it is still as its own file wrote it, so one that
    /// crosses files is recognised by its last part.
    fn mapped(&self, target: &str) -> Option<&'a Value> {
        let name = last_name(target);
        let is_same = |branch: &&Value| reference(branch) == Some(target);
        let ends_alike = |branch: &&Value| reference(branch).is_some_and(|it| last_name(it) == name);
        let mut files = entries(field(&self.spec.root, EMBEDDED));
        (self.branches.iter().find(is_same))
            .or_else(|| self.spec.at(target).filter(|_| target.starts_with("#/")))
            .or_else(|| self.branches.iter().find(ends_alike))
            .or_else(|| self.components_called(name).next())
            .or_else(|| files.find(|(file, _)| last_name(file) == name).map(|(_, schema)| schema))
    }

    /// The maps of named schemas in all files of the spec.
    fn components(&self) -> impl Iterator<Item = &'a Value> + use<'a> {
        let root = &self.spec.root;
        let files = [root].into_iter().chain(entries(field(root, EMBEDDED)).map(|(_, file)| file));
        files.flat_map(|file| [field(field(file, "components"), "schemas"), field(file, "definitions")])
    }

    fn components_called(&self, name: &str) -> impl Iterator<Item = &'a Value> {
        self.components().filter_map(move |schemas| member(schemas, name))
    }

    /// Whether the schema is one of the branches or extends one. Without branches, the same goes for the parent.
    fn is_choice(&self, schema: &'a Value) -> bool {
        let shape = Shape::of(self.spec, [schema], None);
        if self.branches.is_empty() {
            return shape.holds(self.parent);
        }
        self.branches.iter().filter_map(|branch| self.spec.resolve(branch)).any(|branch| shape.holds(branch))
    }

    fn children(&self) -> &[&'a Value] {
        self.children.get_or_init(|| {
            let schemas = self.components().flat_map(entries).filter_map(|(_, schema)| self.spec.resolve(schema));
            let extending =
                schemas.filter(|schema| member(schema, "allOf").is_some() && !ptr::eq(*schema, self.parent));
            extending.filter(|schema| self.is_choice(schema)).collect()
        })
    }

    fn states_name(&self, schema: &'a Value, name: &str) -> bool {
        let own = self.spec.resolve(schema).unwrap_or(schema);
        let mut stated = NAME_EXTENSIONS.iter().filter_map(|key| member(own, key)).chain(self.listed_names(schema));
        stated.any(|stated| plain(stated) == name)
    }

    /// The `const` or `enum` that the schema gives the property. What a child inherits from the parent does not count,
    /// since all children share that.
    fn listed_names(&self, schema: &'a Value) -> impl Iterator<Item = &'a Value> + use<'a> {
        let mut shape = Shape::of(self.spec, [schema], None);
        if !ptr::eq(schema, self.parent) {
            let inherited = Shape::of(self.spec, [self.parent], None);
            shape.parts.retain(|part| !inherited.holds(part));
        }
        let property = Shape::of(self.spec, shape.property(self.property), None);
        let names: Vec<_> = property.all("const").chain(property.all("enum").flat_map(items)).collect();
        names.into_iter()
    }
}

fn reference(schema: &Value) -> Option<&str> {
    field(schema, "$ref").as_str()
}

/// The name of the schema or the file that a reference ends in. Within a pointer, the slashes of a file's path are `~1`.
fn last_name(reference: &str) -> &str {
    let last = reference.trim_end_matches('#').rsplit('/').next().unwrap_or(reference);
    last.rsplit("~1").next().unwrap_or(last)
}

fn without_extension(name: &str) -> &str {
    [".json", ".yaml", ".yml"].iter().find_map(|extension| name.strip_suffix(extension)).unwrap_or(name)
}
