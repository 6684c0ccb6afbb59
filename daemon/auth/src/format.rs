//! Encodes all that this crate stores as a JSON object that starts with its version.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

const VERSION: u64 = 1;
pub(crate) const DAMAGED: &str = "is damaged or cut short";

pub(crate) fn encode(value: &impl Serialize) -> String {
    let mut object = Map::from_iter([("echolot".to_owned(), VERSION.into())]);
    if let Ok(Value::Object(fields)) = serde_json::to_value(value) {
        object.extend(fields);
    }
    Value::Object(object).to_string()
}

/// Reads a stored object. The error is a predicate such as "is damaged or cut short", for the caller to give a subject.
/// It leaves the parser's words out, since they would quote a secret.
pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    let value: Value = serde_json::from_slice(bytes).map_err(|_| DAMAGED)?;
    match value["echolot"].as_u64() {
        Some(VERSION) => serde_json::from_value(value).map_err(|_| DAMAGED.to_owned()),
        Some(newer @ 2..) => Err(format!("was written by a newer version of Echolot (format {newer})")),
        _ => Err(DAMAGED.to_owned()),
    }
}
