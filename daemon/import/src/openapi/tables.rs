//! Reads and sets the keys of TOML tables as JSON, in which parts are compared.

use serde_json::{Map, Value};
use toml_edit::{Item, TableLike};

/// The tables in a list, whether it is written inline or as an array of tables.
pub(super) fn tables_in(list: &Item) -> Vec<&dyn TableLike> {
    if let Some(tables) = list.as_array_of_tables() {
        return tables.iter().map(|table| table as &dyn TableLike).collect();
    }
    let Some(values) = list.as_array() else { return Vec::new() };
    values.iter().filter_map(toml_edit::Value::as_inline_table).map(|table| table as &dyn TableLike).collect()
}

/// The item if it is a string, and otherwise the strings in its tables, at any depth.
pub(super) fn strings_in(item: &Item) -> Vec<&str> {
    if let Some(text) = item.as_str() {
        return vec![text];
    }
    let tables = match item.as_table_like() {
        Some(table) => vec![table],
        None => tables_in(item),
    };
    tables.into_iter().flat_map(TableLike::iter).flat_map(|(_, inner)| strings_in(inner)).collect()
}

/// The keys of a table that hold neither a table nor a list of them. A value that is no string or flag is given as its
/// TOML text.
pub(super) fn plain_keys(table: &dyn TableLike) -> Map<String, Value> {
    let mut keys = Map::new();
    for (key, item) in table.iter().filter(|(key, _)| *key != "parts") {
        let value = match item.as_value() {
            Some(toml_edit::Value::String(text)) => text.value().as_str().into(),
            Some(toml_edit::Value::Boolean(flag)) => (*flag.value()).into(),
            Some(other) => other.clone().decorated("", "").to_string().into(),
            None => continue,
        };
        keys.insert(key.to_owned(), value);
    }
    keys
}

/// Sets `keys`, and removes the table's other keys, but for those that are `kept`.
pub(super) fn set_keys(table: &mut dyn TableLike, keys: &Map<String, Value>, kept: &[&str]) {
    let old: Vec<_> = table.iter().map(|(key, _)| key.to_owned()).filter(|key| !kept.contains(&key.as_str())).collect();
    for key in old.iter().chain(keys.keys()) {
        set_key(table, key, keys.get(key));
    }
}

/// Sets a key to a string or a flag, and keeps a comment on its line. Any other value removes the key.
pub(super) fn set_key(table: &mut dyn TableLike, key: &str, value: Option<&Value>) {
    let new: toml_edit::Value = match value {
        Some(Value::Bool(flag)) => (*flag).into(),
        Some(Value::String(text)) => text.into(),
        _ => {
            table.remove(key);
            return;
        }
    };
    let Some(old) = table.get_mut(key).and_then(Item::as_value_mut) else {
        table.insert(key, new.into());
        return;
    };
    // A string that stays the same keeps the quotes that it was written in.
    let is_same_string = old.is_str() && old.as_str() == new.as_str();
    if !is_same_string {
        let decor = old.decor().clone();
        *old = new;
        *old.decor_mut() = decor;
    }
}
