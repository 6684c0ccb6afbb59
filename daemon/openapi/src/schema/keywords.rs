//! The keywords that hold no schema, rewritten for JSON Schema 2020-12. One of the wrong form is dropped, so that
//! a slip in a spec, such as `required: true`, costs only that keyword.

use std::borrow::Cow;

use serde_json::{Map, Value};

use crate::json::items;

pub(crate) const TYPES: [&str; 7] = ["object", "array", "string", "integer", "number", "boolean", "null"];

/// Those that mean the same to everyone. Others are hints.
const CHECKED_FORMATS: [&str; 8] = ["date", "date-time", "email", "hostname", "ipv4", "ipv6", "uri", "uuid"];

pub(super) fn constraints(schema: &Value) -> impl Iterator<Item = (&str, Cow<'_, Value>)> {
    let keywords = schema.as_object().into_iter().flatten();
    keywords.filter_map(move |(keyword, value)| Some((keyword.as_str(), constraint(schema, keyword, value)?)))
}

fn constraint<'a>(schema: &'a Value, keyword: &str, value: &'a Value) -> Option<Cow<'a, Value>> {
    let is_fit = match keyword {
        "type" => {
            let named = |name: &&str| value == name || items(value).iter().any(|it| it == name);
            let types = match TYPES.into_iter().filter(named).collect::<Vec<_>>()[..] {
                [] => (value == "file").then(|| "string".into()),
                [only] => Some(only.into()),
                ref several => Some(several.into()),
            };
            return types.map(Cow::Owned);
        }
        "exclusiveMinimum" if value == true => {
            return schema.get("minimum").filter(|it| it.is_number()).map(Cow::Borrowed);
        }
        "exclusiveMaximum" if value == true => {
            return schema.get("maximum").filter(|it| it.is_number()).map(Cow::Borrowed);
        }
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => value.is_number(),
        "multipleOf" => value.as_f64().is_some_and(|factor| factor > 0.0),
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties" | "minContains"
        | "maxContains" => value.is_u64(),
        "uniqueItems" => value.is_boolean(),
        "enum" => !items(value).is_empty(),
        "pattern" => value.is_string(),
        "format" => CHECKED_FORMATS.iter().any(|format| value == format),
        "dependentRequired" => value.is_object(),
        other => other == "const",
    };
    is_fit.then_some(Cow::Borrowed(value))
}

/// What `nullable: true` means to those who write it: null is fine, whatever else is said.
pub(super) fn allow_null(mut schema: Map<String, Value>) -> Map<String, Value> {
    if ["allOf", "anyOf", "oneOf", "not", "const"].iter().any(|keyword| schema.contains_key(*keyword)) {
        return Map::from_iter([("anyOf".into(), serde_json::json!([schema, {"type": "null"}]))]);
    }
    for (keyword, null) in [("type", Value::from("null")), ("enum", Value::Null)] {
        let Some(listed) = schema.get_mut(keyword) else { continue };
        let mut all = listed.as_array().cloned().unwrap_or_else(|| vec![listed.clone()]);
        if !all.contains(&null) {
            all.push(null);
        }
        *listed = all.into();
    }
    schema
}
