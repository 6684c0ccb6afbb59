//! Finds values in a JSON body by the paths that rules and templates write, and gives them as text.

use serde_json::Value;

/// The value at a path, or else the member whose key is that whole path.
pub(crate) fn value_at<'a>(json: &'a Value, path: &str) -> Option<&'a Value> {
    let nested = path_keys(path).try_fold(json, child);
    nested.or(json.get(path))
}

/// The keys in a path such as `a.b`, `items.0` or `$.items[0]`.
pub(crate) fn path_keys(path: &str) -> impl Iterator<Item = &str> {
    path.trim_start_matches('$').split(['.', '[', ']']).filter(|key| !key.is_empty())
}

/// A string as it is, and any other value as JSON.
pub(crate) fn unquoted(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn child<'a>(parent: &'a Value, key: &str) -> Option<&'a Value> {
    match parent {
        Value::Array(items) => items.get(key.parse::<usize>().ok()?),
        _ => parent.get(key),
    }
}
