//! A request's or a folder's file as named parts, each of which can be compared and replaced by itself.
//!
//! | Part | Value |
//! | --- | --- |
//! | `name`, `method`, `docs`, `url` | That key. The `url` is without its query |
//! | `query NAME` | One field of the query |
//! | `auth`, `body` | That table. A body has its file's `text` in place of the file's name |
//! | `header NAME`, `part NAME`, `variable NAME`, `assertion TARGET` | That entry of its list |
//! | `example NAME`, `value NAME` | That key of a variable. The spec gives the example, and a person the value |

use echolot_proto::Result;
use echolot_workspace::Root;
use echolot_workspace::edit::{BodyFiles, Change, TomlDocument, body_file};
use echolot_workspace::model::Word;
use echolot_workspace::template::{Syntax, variable_names};
use serde_json::{Map, Value};
use toml_edit::{ArrayOfTables, Item, Table, TableLike};

use super::tables::{plain_keys, set_key, set_keys, strings_in, tables_in};

/// The name and the value of each part of a file, in the file's order.
pub(super) type FileParts = Vec<(String, Value)>;

/// A TOML file that is read and edited part by part. What is no part, such as a comment, stays as it is.
pub(super) struct PartedFile {
    pub document: TomlDocument,
    /// The file's path without `.req.toml`.
    stem: String,
    /// The body's syntax and text, once they have been set.
    new_body: Option<(Syntax, String)>,
}

impl PartedFile {
    pub fn new(document: TomlDocument, stem: &str) -> Self {
        Self { document, stem: stem.to_owned(), new_body: None }
    }

    /// Reads the parts. `root` is needed for the text of the body, which has a file of its own.
    pub fn parts(&self, root: &Root) -> FileParts {
        let mut parts = FileParts::new();
        for (key, item) in self.document.toml.as_table() {
            match (key, item.as_str(), item.as_table_like()) {
                ("name" | "method" | "docs", Some(text), _) => parts.push((key.into(), text.into())),
                ("url", Some(url), _) => parts.extend(url_parts(url)),
                ("auth", _, Some(table)) => parts.push((key.into(), plain_keys(table).into())),
                ("body", _, Some(table)) => parts.extend(self.body_parts(table, root)),
                _ => parts.extend(list_parts(key, item)),
            }
        }
        parts
    }

    fn body_parts(&self, table: &dyn TableLike, root: &Root) -> FileParts {
        let mut keys = plain_keys(table);
        if let Some(Value::String(file)) = keys.shift_remove("file") {
            let text = root.read_text(&format!("{}/{file}", self.directory())).ok();
            keys.insert("text".into(), text.into());
        }
        let mut parts = vec![("body".to_owned(), keys.into())];
        if let Some(multipart_fields) = table.get("parts") {
            parts.extend(list_parts("parts", multipart_fields));
        }
        parts
    }

    /// The directory that the file lies in.
    pub fn directory(&self) -> &str {
        self.stem.rsplit_once('/').map_or("", |(directory, _)| directory)
    }

    /// Sets a part, or takes it out if `value` is `None`.
    pub fn set(&mut self, part: &str, value: Option<&Value>) {
        let (kind, name) = part.split_once(' ').unwrap_or((part, ""));
        let top = self.document.toml.as_table_mut();
        match (kind, value.and_then(Value::as_object)) {
            ("url" | "query", _) => set_url_part(top, part, value),
            ("auth" | "body", Some(keys)) => self.set_table(kind, keys.clone()),
            ("example" | "value", _) => {
                let variable =
                    if value.is_some() { VARIABLES.entry_or_new(top, name) } else { VARIABLES.entry(top, name) };
                if let Some(variable) = variable {
                    set_key(variable, kind, value);
                }
            }
            (_, Some(keys)) => {
                let kept: &[_] = if kind == "variable" { &["name", "example", "value"] } else { &["name", "target"] };
                if let Some(entry) = PartList::of_kind(kind).and_then(|list| list.entry_or_new(top, name)) {
                    set_keys(entry, keys, kept);
                }
            }
            (_, None) if name.is_empty() => set_key(top, kind, value),
            (_, None) => {
                if let Some(list) = PartList::of_kind(kind) {
                    list.remove(top, name);
                }
            }
        }
    }

    /// Sets `[auth]` or `[body]`. A body's `text` is kept aside for a file of its own.
    fn set_table(&mut self, name: &str, mut keys: Map<String, Value>) {
        if let Some(Value::String(text)) = keys.shift_remove("text") {
            let syntax = keys["syntax"].as_str().and_then(Syntax::from_word).unwrap_or(Syntax::Text);
            keys.insert("file".into(), body_file(&self.stem, syntax).rsplit('/').next().into());
            self.new_body = Some((syntax, text));
        }
        let item = self.document.toml.entry(name).or_insert_with(toml_edit::table);
        if let Some(table) = item.as_table_like_mut() {
            set_keys(table, &keys, &["parts"]);
        }
    }

    /// Whether the file or its body names a variable. Unless a new body has been set, the body is the one in `parts`.
    pub fn uses_variable(&self, variable: &str, parts: &FileParts) -> bool {
        let body = match &self.new_body {
            Some((_, text)) => text,
            None => value_of(parts, "body").and_then(|body| body["text"].as_str()).unwrap_or_default(),
        };
        self.used_variables().chain(variable_names(body).unwrap_or_default()).any(|name| name == variable)
    }

    /// The variables that the templates in the file itself name.
    pub fn used_variables(&self) -> impl Iterator<Item = &str> {
        let keys = ["url", "headers", "auth", "body", "assertions"].into_iter();
        let templates = keys.filter_map(|key| self.document.toml.get(key)).flat_map(strings_in);
        templates.flat_map(|template| variable_names(template).unwrap_or_default())
    }

    /// Names a file for the body that was set, and returns its path.
    pub fn place_body(&mut self, bodies: &BodyFiles) -> Option<String> {
        let (syntax, _) = self.new_body.as_ref()?;
        let path = bodies.place(&self.stem, *syntax);
        let table = self.document.toml.get_mut("body")?.as_table_like_mut()?;
        set_key(table, "file", Some(&path.rsplit('/').next().into()));
        Some(path)
    }

    /// Adds the file to a change, together with the body that was set.
    pub fn add_to(mut self, change: &mut Change, bodies: &BodyFiles) -> Result<()> {
        if let Some(path) = self.place_body(bodies)
            && let Some((_, text)) = self.new_body
        {
            change.replace(&path, text)?;
        }
        self.document.add_to(change);
        Ok(())
    }
}

/// The value of the first part of that name.
pub(super) fn value_of<'a>(parts: &'a FileParts, wanted: &str) -> Option<&'a Value> {
    parts.iter().find(|(part, _)| part == wanted).map(|(_, value)| value)
}

/// Whether a part only describes its request, and has no effect on what is sent.
pub(super) fn is_wording(part: &str) -> bool {
    matches!(part, "name" | "docs")
}

/// The `url` part of a URL's template, and a `query` part for each field.
pub(super) fn url_parts(url: &str) -> FileParts {
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    let mut parts = vec![("url".to_owned(), Value::from(address))];
    for field in query.split('&').filter(|field| !field.is_empty()) {
        let name = match field.strip_prefix("{{$query('") {
            Some(arguments) => arguments.split("', ").next(),
            None => field.split('=').next(),
        };
        let mut part = format!("query {}", name.unwrap_or_default());
        // A query may have one name several times, but each part needs its own.
        while value_of(&parts, &part).is_some() {
            part.push('+');
        }
        parts.push((part, field.into()));
    }
    parts
}

/// Sets or removes the address or one field of the query, and leaves the rest of the URL as it is.
fn set_url_part(top: &mut Table, part: &str, value: Option<&Value>) {
    let mut parts = url_parts(top.get("url").and_then(Item::as_str).unwrap_or_default());
    let index = parts.iter().position(|(known, _)| known == part);
    if let Some(index) = index {
        parts.remove(index);
    }
    if let Some(value) = value {
        parts.insert(index.unwrap_or(parts.len()), (part.to_owned(), value.clone()));
    }
    let pieces: Vec<_> = parts.iter().filter_map(|(_, piece)| piece.as_str()).collect();
    let url = match pieces.as_slice() {
        [] => String::new(),
        [address] => (*address).to_owned(),
        [address, fields @ ..] => format!("{address}?{}", fields.join("&")),
    };
    set_key(top, "url", Some(&url.into()));
}

/// The parts for the entries of the list under `key`. Any other key has none.
fn list_parts(key: &str, item: &Item) -> FileParts {
    let mut parts = FileParts::new();
    let Some(list) = LISTS.iter().find(|list| list.key == key) else { return parts };
    for entry in tables_in(item) {
        let mut keys = plain_keys(entry);
        let Some(Value::String(name)) = keys.shift_remove(list.name_key) else { continue };
        if list.kind == "variable" {
            for key in ["example", "value"] {
                if let Some(value) = keys.shift_remove(key) {
                    parts.push((format!("{key} {name}"), value));
                }
            }
        }
        parts.push((format!("{} {name}", list.kind), keys.into()));
    }
    parts
}

/// A list in a file, each entry of which is a part.
#[derive(Clone, Copy)]
struct PartList {
    /// The first word in the names of its parts.
    kind: &'static str,
    /// The list's key in the file.
    key: &'static str,
    /// The key that tells its entries apart.
    name_key: &'static str,
}

const VARIABLES: PartList = PartList { kind: "variable", key: "variables", name_key: "name" };
const LISTS: [PartList; 4] = [
    PartList { kind: "header", key: "headers", name_key: "name" },
    PartList { kind: "part", key: "parts", name_key: "name" },
    VARIABLES,
    PartList { kind: "assertion", key: "assertions", name_key: "target" },
];

impl PartList {
    fn of_kind(kind: &str) -> Option<Self> {
        LISTS.into_iter().find(|list| list.kind == kind)
    }

    fn entry<'t>(self, top: &'t mut Table, name: &str) -> Option<&'t mut Table> {
        self.entries(top)?.iter_mut().find(|entry| self.has_name(entry, name))
    }

    /// Like [`Self::entry`], but adds the list and the entry if they are missing.
    fn entry_or_new<'t>(self, top: &'t mut Table, name: &str) -> Option<&'t mut Table> {
        self.holder(top)?.entry(self.key).or_insert(ArrayOfTables::new().into());
        let entries = self.entries(top)?;
        if !entries.iter().any(|entry| self.has_name(entry, name)) {
            entries.push(Table::from_iter([(self.name_key, name)]));
        }
        entries.iter_mut().find(|entry| self.has_name(entry, name))
    }

    fn remove(self, top: &mut Table, name: &str) {
        if let Some(entries) = self.entries(top) {
            entries.retain(|entry| !self.has_name(entry, name));
        }
    }

    /// The list for editing. One that was written inline becomes an array of tables.
    fn entries(self, top: &mut Table) -> Option<&mut ArrayOfTables> {
        let item = self.holder(top)?.get_mut(self.key)?;
        *item = match std::mem::take(item).into_array_of_tables() {
            Ok(tables) => tables.into(),
            Err(other) => other,
        };
        item.as_array_of_tables_mut()
    }

    /// The table that holds the list. The fields of a multipart body stand under `[body]`.
    fn holder(self, top: &mut Table) -> Option<&mut Table> {
        if self.kind == "part" { top.get_mut("body")?.as_table_mut() } else { Some(top) }
    }

    fn has_name(self, entry: &Table, name: &str) -> bool {
        entry.get(self.name_key).and_then(Item::as_str) == Some(name)
    }
}
