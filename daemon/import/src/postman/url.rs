use std::collections::HashSet;

use echolot_workspace::model::Auth;
use serde_json::Value;

use super::{field, fields, joined, list, text};
use crate::plan::{Field, Variable};

pub(super) struct Address {
    pub url: String,
    pub disabled_params: Vec<Field>,
    /// Those of its path.
    pub variables: Vec<Variable>,
}

/// Postman sends what the parts say. `raw` counts only where there are none.
pub(super) fn read(json: &Value, auth: &Auth, mentioned: &HashSet<&str>, note: &mut dyn FnMut(&str)) -> Address {
    let raw = text(if json.is_object() { &json["raw"] } else { json });
    let raw = raw.trim().split('#').next().unwrap_or_default();
    let (raw_base, raw_query) = raw.split_once('?').unwrap_or((raw, ""));
    let has_parts = !json["host"].is_null();
    let mut base = if has_parts { base_of(json) } else { raw_base.to_owned() };
    if base.is_empty() {
        note("There is no URL. Add one in the request's file.");
    } else if !base.contains("://") && !base.starts_with("{{") {
        base.insert_str(0, "http://");
    }
    let (mut url, variables) = fill_path(&base, &fields(&json["variable"]), mentioned, note);

    let (mut sent, mut disabled_params) = (Vec::new(), Vec::new());
    for entry in list(&json["query"]) {
        let param = field(entry);
        let is_replaced = matches!(auth, Auth::ApiKey { name, in_query: true, .. } if *name == param.name);
        if param.enabled && !is_replaced {
            let (name, value) = (escaped(&param.name).replace('=', "%3D"), escaped(&param.value));
            sent.push(if entry["value"].is_null() { name } else { format!("{name}={value}") });
        } else if !param.name.is_empty() {
            disabled_params.push(Field::new(param.name, param.value));
        }
    }
    let query = if has_parts || json["query"].is_array() { sent.join("&") } else { raw_query.to_owned() };
    if !query.is_empty() {
        url = format!("{url}?{query}");
    }
    Address { url, disabled_params, variables }
}

fn base_of(json: &Value) -> String {
    let around = |before: &str, part: &Value, after: &str| match text(part) {
        part if part.is_empty() => part,
        part => format!("{before}{part}{after}"),
    };
    let user = around("", &json["auth"]["user"], &format!("{}@", around(":", &json["auth"]["password"], "")));
    let path = match &json["path"] {
        Value::Null => String::new(),
        Value::String(path) => format!("/{}", path.trim_start_matches('/')),
        parts => format!("/{}", joined(parts, "/")),
    };
    let (scheme, port) = (around("", &json["protocol"], "://"), around(":", &json["port"], ""));
    format!("{scheme}{user}{}{port}{path}", joined(&json["host"], ".").trim())
}

/// `:id` becomes a variable of the request, which a call can override. If `{{id}}` means something else anywhere in
/// the collection, that variable would hide it, so the value itself goes into the path.
fn fill_path(
    base: &str,
    values: &[Field],
    mentioned: &HashSet<&str>,
    note: &mut dyn FnMut(&str),
) -> (String, Vec<Variable>) {
    let mut variables: Vec<Variable> = Vec::new();
    let fill = |segment: &str| {
        let Some(marked) = segment.strip_prefix(':') else { return segment.to_owned() };
        let (name, ending) = marked.split_at(marked.find('.').unwrap_or(marked.len()));
        let value = values.iter().rfind(|it| it.name == name && it.enabled && !it.value.is_empty());
        let is_name =
            name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
        let variable = match value.map(|it| &it.value) {
            Some(value) if !is_name || mentioned.contains(name) || value.contains("{{") => {
                return format!("{value}{ending}");
            }
            Some(value) => Variable::new(name, value),
            None if !is_name => return segment.to_owned(),
            None => {
                note("A path variable has no value. These are not sent until it has one.");
                Variable::with_example(name, "")
            }
        };
        if variables.iter().all(|variable| variable.field.name != name) {
            variables.push(variable);
        }
        format!("{{{{{name}}}}}{ending}")
    };
    (base.split('/').map(fill).collect::<Vec<_>>().join("/"), variables)
}

/// Postman takes a parameter as it was typed, but for what would end it.
fn escaped(text: &str) -> String {
    text.replace('&', "%26").replace('#', "%23").replace('\n', "%0A").replace('\r', "%0D").replace('\t', "%09")
}
