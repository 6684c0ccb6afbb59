//! Writes a value as XML, as the `xml` keywords of its schema say.

use serde_json::Value;

use super::SchemaShape;
use crate::json::{entries, text, unquoted};

/// A value as one element, which is named after its schema's component.
pub(crate) fn xml_document(shape: &SchemaShape, value: &Value) -> String {
    let name = shape.component_names().next().unwrap_or("root");
    let Value::Array(list) = value else { return element(shape, name, value) + "\n" };
    // A document has one root, so a list at the top is always wrapped.
    let item_name = shape.item().component_names().next().unwrap_or(name);
    tag(&xml_name(shape, name), "", &item_elements(shape, item_name, list)) + "\n"
}

/// The element for a value. A list that is not `wrapped` gives only the elements of its items.
fn element(shape: &SchemaShape, name: &str, value: &Value) -> String {
    let mut attributes = String::new();
    let mut content = String::new();
    match value {
        Value::Array(list) if !has_flag(shape, "wrapped") => return item_elements(shape, name, list),
        Value::Array(list) => content = item_elements(shape, name, list),
        Value::Object(_) => {
            for (name, value) in entries(value) {
                let field = shape.field(name);
                if has_flag(&field, "attribute") {
                    attributes += &format!(" {}=\"{}\"", xml_name(&field, name), escape(value));
                } else {
                    content += &element(&field, name, value);
                }
            }
        }
        Value::Null => {}
        _ => content = escape(value),
    }
    tag(&xml_name(shape, name), &attributes, &content)
}

fn item_elements(list_shape: &SchemaShape, item_name: &str, list: &[Value]) -> String {
    let item_shape = list_shape.item();
    list.iter().map(|item| element(&item_shape, item_name, item)).collect()
}

fn tag(name: &str, attributes: &str, content: &str) -> String {
    format!("<{name}{attributes}>{content}</{name}>")
}

fn has_flag(shape: &SchemaShape, flag: &str) -> bool {
    shape.get("xml").is_some_and(|xml| xml[flag] == true)
}

/// The name that the schema gives its element, or else `default`, with `_` for each character that XML does not allow.
fn xml_name(shape: &SchemaShape, default: &str) -> String {
    let name = shape.get("xml").and_then(|xml| text(&xml["name"])).unwrap_or(default);
    name.replace(|c: char| !c.is_alphanumeric() && !"-_.".contains(c), "_")
}

fn escape(value: &Value) -> String {
    unquoted(value).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
