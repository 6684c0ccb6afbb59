//! A value as the body of a media type.

use serde_json::Value;

use super::Shape;
use crate::json::{entries, plain, text};
use crate::{Media, Spec, media};

impl Media<'_> {
    /// In any type but JSON, a string is taken to be the body itself.
    pub fn write(&self, spec: &Spec, value: &Value) -> String {
        match value {
            _ if media::is_json(media::concrete(self.name)) => format!("{value:#}\n"),
            Value::String(body) => body.clone(),
            _ if media::is_xml(self.name) => {
                let shape = spec.shape(&self.schema);
                let name = shape.names().next().unwrap_or("root");
                element(&shape, name, value, true) + "\n"
            }
            _ => format!("{value:#}"),
        }
    }
}

fn element(shape: &Shape, name: &str, value: &Value, is_root: bool) -> String {
    let own_name = xml_name(shape, name);
    let (mut attributes, mut content) = (String::new(), String::new());
    match value {
        Value::Array(list) => {
            let item = shape.item();
            let item_name = item.names().next().filter(|_| is_root).unwrap_or(name);
            content = list.iter().map(|value| element(&item, item_name, value, false)).collect();
            if !is_root && !says(shape, "wrapped") {
                return content;
            }
        }
        Value::Object(_) => {
            for (name, value) in entries(value) {
                let field = shape.field(name);
                if says(&field, "attribute") {
                    attributes += &format!(" {}=\"{}\"", xml_name(&field, name), escape(value));
                } else {
                    content += &element(&field, name, value, false);
                }
            }
        }
        Value::Null => {}
        _ => content = escape(value),
    }
    format!("<{own_name}{attributes}>{content}</{own_name}>")
}

fn says(shape: &Shape, flag: &str) -> bool {
    shape.get("xml").is_some_and(|xml| xml[flag] == true)
}

fn xml_name(shape: &Shape, usual: &str) -> String {
    let name = shape.get("xml").and_then(|xml| text(&xml["name"])).unwrap_or(usual);
    name.replace(|c: char| !c.is_alphanumeric() && !"-_.".contains(c), "_")
}

fn escape(value: &Value) -> String {
    plain(value).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
