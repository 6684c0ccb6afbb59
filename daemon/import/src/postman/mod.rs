//! Reads Postman's exports, as loosely as Postman reads them, and into what its runner would send.

mod auth;
mod behavior;
mod body;
mod collection;
mod json;
mod url;
mod variables;

use echolot_proto::{Code, Error, Result};
use serde_json::Value;

use crate::plan::{ImportPlan, PlannedEnvironment};
use collection::read_collection;
use json::text_or;
use variables::read_variables;

/// Reads a collection, an environment or the globals. Any other JSON gives `None`. `source` is the text that `json` was
/// parsed from.
pub(crate) fn read(json: &Value, source: &str) -> Result<Option<ImportPlan>> {
    // Postman's API wraps what it returns.
    let wrapper = ["collection", "environment", "globals"].into_iter().find(|key| json[key].is_object());
    let export = wrapper.map_or(json, |key| &json[key]);
    if export["item"].is_array() {
        return read_collection(export, source).map(Some);
    }
    if export["values"].is_array() {
        let is_globals =
            wrapper == Some("globals") || export["_postman_variable_scope"] == "globals" || export["name"].is_null();
        return Ok(Some(if is_globals { read_globals(export) } else { read_environment(export) }));
    }
    if export["requests"].is_array() && export["order"].is_array() {
        return Err(Error::new(Code::Unsupported, "This is a Postman collection in format 1, which is not read.")
            .hint("Export it as Collection v2.1."));
    }
    if export["collections"].is_array() {
        return Err(Error::new(Code::Unsupported, "This is a list of Postman collections, such as a data dump.")
            .hint("Export each collection as Collection v2.1."));
    }
    Ok(None)
}

fn read_globals(export: &Value) -> ImportPlan {
    let variables = read_variables(&export["values"]);
    ImportPlan { kind: "Postman globals", name: "Globals".into(), variables, ..ImportPlan::default() }
}

fn read_environment(export: &Value) -> ImportPlan {
    let name = text_or(&export["name"], "Environment");
    let environments = vec![PlannedEnvironment { name: name.clone(), variables: read_variables(&export["values"]) }];
    ImportPlan { kind: "Postman environment", name, environments, ..ImportPlan::default() }
}
