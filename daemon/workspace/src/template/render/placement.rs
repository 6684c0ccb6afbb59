//! Decides how a value is escaped, by its place in the rendered text and by where it came from.

use echolot_proto::{Code, Error, Result};

use crate::template::escape::{json_string, json_value};
use crate::template::output::{RenderedText, SyntaxPosition, ValueEncoding};
use crate::template::parse::Expression;
use crate::template::syntax::Syntax;
use crate::template::variables::{Binding, Variables};

/// Appends the `value` of an expression to `output`, escaped for its place there. `only_json_values` is the
/// renderer's field of that name.
pub(super) fn write_value(
    value: String,
    expression: &Expression,
    source: &str,
    output: &mut RenderedText,
    variables: &Variables,
    only_json_values: Option<&[&str]>,
) -> Result<()> {
    let text = match (expression, output.position) {
        // These calls have escaped the value already.
        (Expression::Call("urlEncode", _), SyntaxPosition::ParameterValue)
        | (Expression::Call("jsonEscape", _), SyntaxPosition::JsonString) => value,
        (Expression::Call(function @ ("query" | "cookie"), _), _) if value.is_empty() => {
            output.stray_separator = Some(if *function == "query" { "&" } else { "; " });
            value
        }
        _ => match only_json_values {
            Some(string_variables) if output.is_between_json_strings() => {
                let is_string = matches!(expression, Expression::Variable(name) if string_variables.contains(name));
                if is_string { json_string(&value) } else { json_value(value) }
            }
            _ => {
                let encoding = encoding_of(expression, output, variables);
                output.escaped(&value, encoding).ok_or_else(|| climbs_out_of_path(source))?
            }
        },
    };
    output.push(&text);
    Ok(())
}

/// Says whether the value of an expression may be percent-encoded already.
fn encoding_of(expression: &Expression, output: &RenderedText, variables: &Variables) -> ValueEncoding {
    let Expression::Variable(name) = expression else { return ValueEncoding::Plain };
    match variables.get(name) {
        // People paste encoded values into files.
        Some(Binding::Authored { secret: false, .. }) => ValueEncoding::MaybeEncoded,
        // Postman puts a value into a query as it is, so its scripts call `encodeURIComponent` themselves.
        Some(Binding::Data { scripted: true, .. }) if output.is_url() => ValueEncoding::MaybeEncoded,
        _ => ValueEncoding::Plain,
    }
}

/// Returns JSON for a template that spells a list or an object, so that no value ends the string that it is in.
pub(super) fn syntax_of_structure(template: &str) -> Syntax {
    let start = template.trim_start();
    let is_json = start.starts_with('[') || (start.starts_with('{') && !start.starts_with("{{"));
    if is_json { Syntax::Json } else { Syntax::Text }
}

fn climbs_out_of_path(source: &str) -> Error {
    let message = format!("The value of `{source}` holds `.` or `..`, which would change the URL's path.");
    Error::new(Code::Unresolved, message).hint("Give a plain value, or send to the other URL itself.")
}
