//! Small helpers for `Val`, the type in which jaq stores JSON.

use std::borrow::Cow;

use jaq_json::Val;

/// A value, or the message of an error that a filter can catch.
pub(super) type JqResult<T = Val> = Result<T, String>;

/// Returns what jq's `type` gives for a value.
pub(super) fn type_name(value: &Val) -> &'static str {
    match value {
        Val::Null => "null",
        Val::Bool(_) => "boolean",
        Val::Num(_) => "number",
        Val::BStr(_) | Val::TStr(_) => "string",
        Val::Arr(_) => "array",
        Val::Obj(_) => "object",
    }
}

/// Returns the text of a string. As in jq, bytes that are not UTF-8 read as U+FFFD.
pub(super) fn as_text(value: &Val) -> Option<Cow<'_, str>> {
    jaq_std::ValT::as_bytes(value).map(String::from_utf8_lossy)
}

pub(super) fn string(text: &str) -> Val {
    Val::utf8_str(text.to_owned())
}

pub(super) fn object<const N: usize>(members: [(&'static str, Val); N]) -> Val {
    Val::obj(members.into_iter().map(|(key, value)| (Val::utf8_str(key), value)).collect())
}
