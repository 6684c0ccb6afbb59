//! Lenient looks into JSON: what is missing or of another type is empty.

use serde_json::Value;

pub(crate) fn entries(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

/// Most schemas have two or three keys, among which a search is several times faster than hashing.
pub(crate) fn member<'a>(value: &'a Value, key: &str) -> Option<&'a Value> {
    match value.as_object()? {
        few if few.len() <= 8 => few.iter().find(|(known, _)| *known == key).map(|(_, value)| value),
        many => many.get(key),
    }
}

/// Null if there is none.
pub(crate) fn field<'a>(value: &'a Value, key: &str) -> &'a Value {
    member(value, key).unwrap_or(&Value::Null)
}

pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A string that is not blank.
pub(crate) fn text(value: &Value) -> Option<&str> {
    value.as_str().map(str::trim).filter(|text| !text.is_empty())
}

/// A string as it is, and anything else as JSON.
pub(crate) fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Takes about the value's size in bytes out of `allowance`, or nothing if it does not fit. One large example that
/// every operation shares must not be walked or copied for each of them.
pub fn afford(value: &Value, allowance: &mut usize) -> bool {
    fn rest(value: &Value, allowance: usize) -> Option<usize> {
        let allowance = allowance.checked_sub(4 + value.as_str().map_or(0, str::len))?;
        let allowance = items(value).iter().try_fold(allowance, |allowance, item| rest(item, allowance))?;
        entries(value).try_fold(allowance, |allowance, (key, value)| rest(value, allowance.checked_sub(key.len())?))
    }
    rest(value, *allowance).map(|rest| *allowance = rest).is_some()
}

/// Calls `visit` with every value and the keys that lead to it, in the order of the document.
pub(crate) fn walk<'a>(root: &'a Value, visit: &mut impl FnMut(&[Step<'a>], &'a Value)) {
    fn inner<'a>(value: &'a Value, path: &mut Vec<Step<'a>>, visit: &mut impl FnMut(&[Step<'a>], &'a Value)) {
        visit(path, value);
        let of_list = items(value).iter().enumerate().map(|(index, item)| (Step::Index(index), item));
        for (step, child) in entries(value).map(|(key, child)| (Step::Key(key), child)).chain(of_list) {
            path.push(step);
            inner(child, path, visit);
            path.pop();
        }
    }
    inner(root, &mut Vec::new(), visit);
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

/// The JSON Pointer of a path.
pub(crate) fn pointer(path: &[Step]) -> String {
    let token = |step: &Step| match step {
        Step::Key(key) => format!("/{}", key.replace('~', "~0").replace('/', "~1")),
        Step::Index(index) => format!("/{index}"),
    };
    path.iter().map(token).collect()
}
