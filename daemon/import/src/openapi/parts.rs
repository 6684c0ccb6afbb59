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

pub(super) type Parts = Vec<(String, Value)>;

/// The file that an upload names until a person names another. It lies beside the request.
pub(super) const SAMPLE: &str = "upload-sample.txt";
pub(super) const SAMPLE_TEXT: &str = "This stands in for a file to upload.\n";

/// The keys of a variable that are parts of their own.
const VARIABLE_KEYS: [&str; 2] = ["example", "value"];

/// The kind of part, the key of its list, and the key that tells its entries apart.
const LISTS: [(&str, &str, &str); 4] = [
    ("header", "headers", "name"),
    ("part", "parts", "name"),
    ("variable", "variables", "name"),
    ("assertion", "assertions", "target"),
];

pub(super) struct File {
    pub document: TomlDocument,
    /// Its path without `.req.toml`.
    stem: String,
    /// The body's syntax and text, once they have been set.
    body: Option<(Syntax, String)>,
}

impl File {
    pub fn new(document: TomlDocument, stem: &str) -> Self {
        Self { document, stem: stem.to_owned(), body: None }
    }

    /// In the order of the file.
    pub fn parts(&self, root: &Root) -> Parts {
        let (top, mut parts) = (self.document.toml.as_table(), Parts::new());
        for (key, item) in top {
            match (key, item.as_str(), item.as_table_like()) {
                ("name" | "method" | "docs", Some(text), _) => parts.push((key.into(), text.into())),
                ("url", Some(url), _) => parts.extend(url_parts(url)),
                ("auth", _, Some(table)) => parts.push((key.into(), object(table).into())),
                ("body", _, Some(table)) => {
                    let mut body = object(table);
                    if let Some(Value::String(file)) = body.shift_remove("file") {
                        let directory = self.stem.rsplit_once('/').unwrap_or_default().0;
                        body.insert("text".into(), root.read_text(&format!("{directory}/{file}")).ok().into());
                    }
                    parts.push((key.into(), body.into()));
                    parts.extend(table.get("parts").into_iter().flat_map(|list| listed("parts", list)));
                }
                _ => parts.extend(listed(key, item)),
            }
        }
        parts
    }

    /// `None` takes the part out.
    pub fn set(&mut self, part: &str, value: Option<&Value>) {
        let (kind, name) = part.split_once(' ').unwrap_or((part, ""));
        let top = self.document.toml.as_table_mut();
        match (kind, value.and_then(Value::as_object)) {
            ("url" | "query", _) => {
                let mut pieces = url_parts(top.get("url").and_then(Item::as_str).unwrap_or_default());
                let at = pieces.iter().position(|(known, _)| known == part).unwrap_or(pieces.len());
                pieces.splice(at..pieces.len().min(at + 1), value.map(|value| (part.to_owned(), value.clone())));
                let pieces: Vec<_> = pieces.iter().filter_map(|(_, piece)| piece.as_str()).collect();
                let (address, fields) = pieces.split_first().unwrap_or((&"", &[]));
                let url =
                    if fields.is_empty() { (*address).to_owned() } else { format!("{address}?{}", fields.join("&")) };
                set_key(top, "url", Some(&url.into()));
            }
            ("auth" | "body", Some(keys)) => {
                let mut keys = keys.clone();
                if let Some(Value::String(text)) = keys.shift_remove("text") {
                    let syntax = keys["syntax"].as_str().and_then(Syntax::from_word).unwrap_or(Syntax::Text);
                    keys.insert("file".into(), body_file(&self.stem, syntax).rsplit('/').next().into());
                    self.body = Some((syntax, text));
                }
                if let Some(table) = top.entry(kind).or_insert_with(toml_edit::table).as_table_like_mut() {
                    set_keys(table, &keys, &["parts"]);
                }
            }
            ("example" | "value", _) => {
                if let Some(variable) = entry(top, "variable", name, value.is_some()) {
                    set_key(variable, kind, value);
                }
            }
            (_, Some(keys)) => {
                let kept: &[_] = if kind == "variable" { &["name", "example", "value"] } else { &["name", "target"] };
                entry(top, kind, name, true).into_iter().for_each(|entry| set_keys(entry, keys, kept));
            }
            (_, None) if name.is_empty() => set_key(top, kind, value),
            (_, None) => {
                list(top, kind, false).into_iter().for_each(|(list, key)| list.retain(|it| text(it, key) != Some(name)))
            }
        }
    }

    /// Whether a variable is named in it, or in the text of the body in `parts`.
    pub fn uses(&self, variable: &str, parts: &Parts) -> bool {
        let of_body = parts.iter().find(|(part, _)| part == "body").and_then(|(_, body)| body["text"].as_str());
        let body = self.body.as_ref().map(|(_, text)| &**text).or(of_body).unwrap_or_default();
        self.variables().chain(variable_names(body).unwrap_or_default()).any(|name| name == variable)
    }

    /// Those that its own templates name.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        let keys = ["url", "headers", "auth", "body", "assertions"].into_iter();
        let texts = keys.flat_map(|key| self.document.toml.get(key)).flat_map(strings);
        texts.flat_map(|text| variable_names(text).unwrap_or_default())
    }

    /// Names a file for the body that was set, and returns that.
    pub fn place_body(&mut self, bodies: &BodyFiles) -> Option<String> {
        let file = bodies.place(&self.stem, self.body.as_ref()?.0);
        let table = self.document.toml.get_mut("body")?.as_table_like_mut()?;
        set_key(table, "file", Some(&file.rsplit('/').next().into()));
        Some(file)
    }

    pub fn add_to(mut self, change: &mut Change, bodies: &BodyFiles) -> Result<()> {
        if let Some((file, (_, text))) = self.place_body(bodies).zip(self.body) {
            change.replace(&file, text)?;
        }
        self.document.add_to(change);
        Ok(())
    }
}

pub(super) fn url_parts(url: &str) -> Parts {
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    let mut parts = vec![("url".to_owned(), Value::from(address))];
    for field in query.split('&').filter(|field| !field.is_empty()) {
        let called = field.strip_prefix("{{$query('").and_then(|rest| rest.split("', ").next());
        let mut part = format!("query {}", called.or(field.split('=').next()).unwrap_or_default());
        while parts.iter().any(|(known, _)| *known == part) {
            part.push('+');
        }
        parts.push((part, field.into()));
    }
    parts
}

fn listed(key: &str, list: &Item) -> Parts {
    let (mut parts, known) = (Parts::new(), LISTS.iter().find(|(_, known, _)| *known == key));
    let Some((kind, _, identity)) = known else { return parts };
    for entry in entries(list) {
        let mut keys = object(entry);
        let Some(Value::String(name)) = keys.shift_remove(*identity) else { continue };
        if *kind == "variable" {
            for key in VARIABLE_KEYS {
                parts.extend(keys.shift_remove(key).map(|value| (format!("{key} {name}"), value)));
            }
        }
        parts.push((format!("{kind} {name}"), keys.into()));
    }
    parts
}

fn entries(list: &Item) -> Vec<&dyn TableLike> {
    let inline = list.as_array().into_iter().flatten().filter_map(|item| Some(item.as_inline_table()? as _));
    list.as_array_of_tables().into_iter().flatten().map(|table| table as _).chain(inline).collect()
}

fn strings(item: &Item) -> Vec<&str> {
    let tables = entries(item).into_iter().chain(item.as_table_like());
    tables.flat_map(|table| table.iter()).flat_map(|(_, item)| strings(item)).chain(item.as_str()).collect()
}

/// The keys that hold neither a table nor a list of them.
fn object(table: &dyn TableLike) -> Map<String, Value> {
    let plain = |(key, item): (&str, &Item)| {
        let value = match item.as_value().filter(|_| key != "parts")? {
            toml_edit::Value::String(text) => text.value().as_str().into(),
            toml_edit::Value::Boolean(flag) => (*flag.value()).into(),
            other => other.clone().decorated("", "").to_string().into(),
        };
        Some((key.to_owned(), value))
    };
    table.iter().filter_map(plain).collect()
}

fn text<'a>(table: &'a Table, key: &str) -> Option<&'a str> {
    table.get(key)?.as_str()
}

/// The list for a kind of part, and the key that tells its entries apart.
fn list<'a>(top: &'a mut Table, kind: &str, may_add: bool) -> Option<(&'a mut ArrayOfTables, &'static str)> {
    let (_, key, identity) = LISTS.iter().find(|(known, ..)| *known == kind)?;
    let holder = if kind == "part" { top.get_mut("body")?.as_table_mut()? } else { top };
    let item = if may_add { holder.entry(key).or_insert(ArrayOfTables::new().into()) } else { holder.get_mut(key)? };
    *item = std::mem::take(item).into_array_of_tables().map_or_else(|other| other, Item::from);
    Some((item.as_array_of_tables_mut()?, identity))
}

fn entry<'a>(top: &'a mut Table, kind: &str, name: &str, may_add: bool) -> Option<&'a mut Table> {
    let (list, identity) = list(top, kind, may_add)?;
    let at = list.iter().position(|entry| text(entry, identity) == Some(name)).unwrap_or(list.len());
    if at == list.len() && may_add {
        list.push(Table::from_iter([(identity, name)]));
    }
    list.get_mut(at)
}

/// Removes the other keys, but for those that are `kept`.
fn set_keys(table: &mut dyn TableLike, keys: &Map<String, Value>, kept: &[&str]) {
    let old: Vec<_> = table.iter().map(|(key, _)| key.to_owned()).filter(|key| !kept.contains(&key.as_str())).collect();
    for key in old.iter().chain(keys.keys()) {
        set_key(table, key, keys.get(key));
    }
}

/// A comment on its line stays.
fn set_key(table: &mut dyn TableLike, key: &str, value: Option<&Value>) {
    let new: toml_edit::Value = match value {
        Some(Value::Bool(flag)) => (*flag).into(),
        Some(Value::String(text)) => text.into(),
        _ => return drop(table.remove(key)),
    };
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) if old.as_str().is_some() && old.as_str() == new.as_str() => {}
        Some(old) => {
            let decor = old.decor().clone();
            *old = new;
            *old.decor_mut() = decor;
        }
        None => drop(table.insert(key, new.into())),
    }
}
