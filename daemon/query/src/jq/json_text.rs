//! Writes values as text and reads them back, spelled as jq spells them.

use std::fmt::{self, Write};

use jaq_json::Val;
use serde::de::IgnoredAny;

use super::numbers;
use super::val::{JqResult, as_text, type_name};

/// How many bytes of a value jq quotes in an error.
const MAX_QUOTED: usize = 29;

/// Writes a value as compact JSON.
pub(super) fn write(output: &mut impl Write, value: &Val) -> fmt::Result {
    match value {
        Val::Null => output.write_str("null"),
        Val::Bool(truth) => write!(output, "{truth}"),
        Val::Num(number) => numbers::write(output, number),
        Val::BStr(bytes) | Val::TStr(bytes) => write_string(output, &String::from_utf8_lossy(bytes)),
        Val::Arr(items) => {
            output.write_char('[')?;
            for (index, item) in items.iter().enumerate() {
                if index > 0 {
                    output.write_char(',')?;
                }
                write(output, item)?;
            }
            output.write_char(']')
        }
        Val::Obj(members) => {
            output.write_char('{')?;
            for (index, (key, member)) in members.iter().enumerate() {
                if index > 0 {
                    output.write_char(',')?;
                }
                write(output, key)?;
                output.write_char(':')?;
                write(output, member)?;
            }
            output.write_char('}')
        }
    }
}

/// Writes a string in quotes. Unlike `serde_json`, jq also escapes the character DEL.
fn write_string(output: &mut impl Write, text: &str) -> fmt::Result {
    let quoted = serde_json::to_string(text).map_err(|_| fmt::Error)?;
    if quoted.contains('\x7f') {
        output.write_str(&quoted.replace('\x7f', "\\u007f"))
    } else {
        output.write_str(&quoted)
    }
}

/// Returns a string as it is, and anything else as JSON.
pub(super) fn plain(value: &Val) -> String {
    if let Some(text) = as_text(value) {
        return text.into_owned();
    }
    let mut json = String::new();
    write(&mut json, value).expect("writing to a string does not fail");
    json
}

/// Returns a value's type and beginning for an error's message, as in `array ([1,2])`.
pub(super) fn describe(value: &Val) -> String {
    let mut beginning = PrefixWriter(String::new());
    if write(&mut beginning, value).is_err() {
        let closing = match value {
            Val::Arr(_) => "]",
            Val::Obj(_) => "}",
            Val::Num(_) => "",
            _ => "\"",
        };
        let end = beginning.0.floor_char_boundary(MAX_QUOTED - "...".len() - closing.len());
        beginning.0 = format!("{}...{closing}", &beginning.0[..end]);
    }
    format!("{} ({})", type_name(value), beginning.0)
}

/// A writer that fails once it is full, so that describing a large value takes no longer than describing a small one.
struct PrefixWriter(String);

impl Write for PrefixWriter {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(&text[..text.ceil_char_boundary(MAX_QUOTED + 1)]);
        if self.0.len() > MAX_QUOTED { Err(fmt::Error) } else { Ok(()) }
    }
}

/// Parses the JSON in a string, as `fromjson` does.
pub(super) fn parse(value: &Val) -> JqResult {
    let text = as_text(value).ok_or_else(|| format!("{} only strings can be parsed", describe(value)))?;
    if let Some(number) = numbers::parse(text.trim_ascii()) {
        return Ok(number);
    }
    // jaq's reader alone would also take comments, and keys that are not strings.
    serde_json::from_str::<IgnoredAny>(&text).map_err(|cause| format!("{} is not JSON: {cause}", describe(value)))?;
    jaq_json::read::parse_single(text.as_bytes()).map_err(|cause| format!("{} is not JSON: {cause}", describe(value)))
}
