//! Tests of the whole crate, and the specs that they start from.

mod alternatives;
mod checking;
mod examples;
mod linting;
mod loading;

use std::io::ErrorKind;

use serde_json::{Value, json};

use crate::Spec;

fn load(text: &str) -> Spec {
    load_with(text, &[])
}

fn load_with(text: &str, files: &[(&str, &str)]) -> Spec {
    let read = |name: &str| files.iter().find(|(known, _)| *known == name).map(|(_, text)| (*text).to_owned());
    crate::load_spec("api/main.yaml", text.into(), |name| read(name).ok_or(ErrorKind::NotFound.into())).unwrap()
}

fn with_schemas(version: &str, schemas: &Value) -> Spec {
    load(&json!({"openapi": version, "components": {"schemas": schemas}}).to_string())
}

fn to(name: impl std::fmt::Display) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}
