//! Reads the variables of a collection, an environment or the globals.

use serde_json::Value;

use super::json::{field, list, text, text_or};
use crate::plan::{PlannedField, PlannedVariable};

/// Reads a list of variables, and leaves out those without a name.
pub(super) fn read_variables(json: &Value) -> Vec<PlannedVariable> {
    list(json).iter().map(read_variable).filter(|variable| !variable.field.name.is_empty()).collect()
}

fn read_variable(entry: &Value) -> PlannedVariable {
    let name = text_or(&entry["key"], &text(&entry["id"]));
    let secret = entry["type"] == "secret" || entry["secret"] == true;
    PlannedVariable { field: PlannedField { name, ..field(entry) }, secret, is_example: false, collection: None }
}
