//! Reads and edits JSON, which may have comments and trailing commas.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::{Map, Value};

use super::operation::Operation;

/// What a reader allows beyond JSON itself.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    Plain,
    Comments,
    CommentsAndCommas,
}

/// Parses a file of settings. An empty one has none.
pub(super) fn parse(text: &str, dialect: Dialect) -> Result<Value, String> {
    match jsonc_parser::parse_to_serde_value(text, &options(dialect)) {
        Ok(settings @ Value::Object(_)) => Ok(settings),
        Ok(Value::Null) => Ok(Map::new().into()),
        Ok(_) => Err("it holds no JSON object".to_owned()),
        Err(error) => Err(format!("it is not valid JSON: {error}")),
    }
}

/// Returns the changed text, or `None` if the keys do not lead to what the operation needs.
pub(super) fn change(text: &str, parents: &[String], key: &str, operation: Operation) -> Option<String> {
    let root = CstRootNode::parse(text, &options(Dialect::CommentsAndCommas)).ok()?;
    let mut object = root.object_value_or_create()?;
    for parent in parents {
        object = object.object_value_or_create(parent)?;
    }
    match operation {
        Operation::Set(value) => match object.get(key) {
            Some(property) => property.set_value(input_of(value)),
            None => {
                object.append(key, input_of(value));
            }
        },
        Operation::Remove => object.get(key)?.remove(),
        Operation::Append(item) => {
            object.array_value_or_create(key)?.append(input_of(item));
        }
        Operation::RemoveItem(index) => object.array_value(key)?.elements().into_iter().nth(index)?.remove(),
    }
    Some(root.to_string())
}

fn options(dialect: Dialect) -> ParseOptions {
    ParseOptions {
        allow_comments: dialect != Dialect::Plain,
        allow_trailing_commas: dialect == Dialect::CommentsAndCommas,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    }
}

fn input_of(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input_of).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, field)| (key.clone(), input_of(field))).collect())
        }
    }
}
