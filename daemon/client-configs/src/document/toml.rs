//! Edits TOML. A person's comment stays, also when the entry that it stood beside goes.

use serde_json::Value;
use toml_edit::{Array, Decor, DocumentMut, InlineTable, Item, RawString, Table, TableLike};

use super::operation::Operation;

/// Returns the changed text, or `None` if the keys do not lead to what the operation needs.
pub(super) fn change(text: &str, parents: &[String], key: &str, operation: Operation) -> Option<String> {
    let mut document: DocumentMut = text.parse().ok()?;
    let mut table: &mut dyn TableLike = document.as_table_mut();
    for parent in parents {
        if !table.contains_key(parent) {
            let mut child = Table::new();
            child.set_implicit(true);
            table.insert(parent, Item::Table(child));
        }
        table = table.get_mut(parent)?.as_table_like_mut()?;
    }

    let mut loose_comments = String::new();
    match operation {
        Operation::Set(value) => set(table, key, value_of(value)?),
        Operation::Remove => loose_comments = remove(table, key)?,
        Operation::Append(item) => {
            if !table.contains_key(key) {
                table.insert(key, toml_edit::value(Array::new()));
            }
            table.get_mut(key)?.as_array_mut()?.push(value_of(item)?);
        }
        Operation::RemoveItem(index) => {
            let list = table.get_mut(key)?.as_array_mut().filter(|list| index < list.len())?;
            loose_comments = comments_in(list.remove(index).decor());
        }
    }
    let trailing = format!("{loose_comments}{}", document.trailing().as_str().unwrap_or_default());
    document.set_trailing(trailing);
    Some(document.to_string())
}

fn set(table: &mut dyn TableLike, key: &str, mut value: toml_edit::Value) {
    if let Some(Item::Value(old)) = table.get_mut(key) {
        *value.decor_mut() = old.decor().clone();
        *old = value;
        return;
    }
    let mut item = match value {
        toml_edit::Value::InlineTable(fields) => Item::Table(fields.into_table()),
        value => Item::Value(value),
    };
    if let (Some(Item::Table(old)), Item::Table(new)) = (table.get(key), &mut item) {
        *new.decor_mut() = old.decor().clone();
        new.set_position(old.position());
    }
    table.insert(key, item);
}

/// Removes an entry. Its comments go above the table's next value, and are returned if there is none.
fn remove(table: &mut dyn TableLike, key: &str) -> Option<String> {
    let mut comments = comments_in(table.key(key)?.leaf_decor());
    let later = table.iter().skip_while(|(name, _)| *name != key).skip(1);
    let next_key = later.filter(|(_, item)| item.is_value()).map(|(name, _)| name.to_owned()).next();
    match table.remove(key)? {
        Item::Value(value) => comments += &comments_in(value.decor()),
        Item::Table(removed) => comments += &comments_in(removed.decor()),
        _ => {}
    }
    if !comments.is_empty()
        && let Some(mut next) = next_key.and_then(|name| table.key_mut(&name))
    {
        let own_prefix = next.leaf_decor().prefix().and_then(RawString::as_str).unwrap_or_default();
        let prefix = format!("{comments}{own_prefix}");
        next.leaf_decor_mut().set_prefix(prefix);
        return Some(String::new());
    }
    Some(comments)
}

/// The comments before and after an entry, each on a line of its own.
fn comments_in(decor: &Decor) -> String {
    let around = [decor.prefix(), decor.suffix()].into_iter().flatten().filter_map(RawString::as_str);
    let comments = around.flat_map(str::lines).map(str::trim).filter(|line| line.starts_with('#'));
    comments.flat_map(|comment| [comment, "\n"]).collect()
}

fn value_of(value: &Value) -> Option<toml_edit::Value> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.to_string().parse().ok()?,
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(value_of).collect::<Option<Array>>()?.into(),
        Value::Object(fields) => {
            let fields = fields.iter().map(|(key, field)| Some((key.as_str(), value_of(field)?)));
            fields.collect::<Option<InlineTable>>()?.into()
        }
    })
}

pub(crate) fn parse_toml(text: &str) -> Result<Value, String> {
    let table: toml::Table = text.parse().map_err(|error| describe_toml_error(&error, text))?;
    serde_json::to_value(table).map_err(|error| error.to_string())
}

/// Names the line by its number. The error's own text would quote it, and it may hold a credential.
fn describe_toml_error(error: &toml::de::Error, text: &str) -> String {
    let text_before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
    let line = text_before.matches('\n').count() + 1;
    format!("line {line} is not valid TOML: {}", error.message().trim())
}
