//! Keys whose values can be anything, read as JSON.

use std::collections::BTreeMap;

use serde_json::{Map, Value as Json};
use toml_edit::{Item, TableLike, Value};

use super::Table;

impl Table<'_> {
    pub fn json(&mut self, key: &'static str) -> Option<Json> {
        self.item(key).map(of_item)
    }

    /// A JSON Schema, as JSON text or as a table.
    pub fn schema(&mut self, key: &'static str) -> Option<Json> {
        let schema = match self.json(key)? {
            Json::String(text) => serde_json::from_str(&text).ok(),
            table => Some(table),
        };
        self.or_wrong_type(schema.filter(Json::is_object), key, r#"a JSON Schema, such as '{"type": "integer"}'"#)
    }

    /// Every key, and the line of each.
    pub fn whole(&mut self) -> (Map<String, Json>, BTreeMap<String, usize>) {
        let line = |(key, _): (&str, _)| Some((key.to_owned(), self.source.line(self.key_span(key))?));
        let lines = self.items.iter().filter_map(line).collect();
        self.skip_rest((of_table(self.items), lines))
    }
}

fn of_item(item: &Item) -> Json {
    match item {
        Item::None => Json::Null,
        Item::Value(value) => of_value(value),
        Item::Table(table) => of_table(table).into(),
        Item::ArrayOfTables(tables) => tables.iter().map(|table| of_table(table)).collect(),
    }
}

fn of_table(table: &dyn TableLike) -> Map<String, Json> {
    table.iter().map(|(key, item)| (key.to_owned(), of_item(item))).collect()
}

fn of_value(value: &Value) -> Json {
    match value {
        Value::String(text) => text.value().as_str().into(),
        Value::Integer(number) => (*number.value()).into(),
        Value::Float(number) => (*number.value()).into(),
        Value::Boolean(flag) => (*flag.value()).into(),
        Value::Datetime(time) => time.value().to_string().into(),
        Value::Array(items) => items.iter().map(of_value).collect(),
        Value::InlineTable(table) => of_table(table).into(),
    }
}
