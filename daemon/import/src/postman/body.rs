use std::sync::LazyLock;

use echolot_workspace::template::Syntax;
use regex::Regex;
use serde_json::Value;

use super::{field, fields, is_enabled, list, text};
use crate::plan::{Body, Field, Part, Request, encode_around_variables};

const METHODS_WITHOUT_BODY: [&str; 5] = ["GET", "HEAD", "COPY", "PURGE", "UNLOCK"];

/// Sets the body, and the headers that Postman would add for it.
pub(super) fn read(json: &Value, sends_any_body: bool, request: &mut Request, note: &mut dyn FnMut(&str)) {
    let mode = text(&json["mode"]);
    let content = &json[&mode];
    if content.is_null() || content == "" || content.as_array().is_some_and(Vec::is_empty) {
        return;
    }
    if !is_enabled(json) || (!sends_any_body && METHODS_WITHOUT_BODY.contains(&request.method.as_str())) {
        return note("A body that Postman would not send was left out.");
    }
    request.body = match mode.as_str() {
        "raw" => raw(text(content), json["options"]["raw"]["language"].as_str(), request, note),
        "urlencoded" => form(content, note),
        "formdata" => Some(list(content).iter().flat_map(|entry| parts(entry, note)).collect::<Vec<_>>())
            .filter(|parts| parts.iter().any(|part| part.field.enabled))
            .map_or(Body::None, Body::Parts),
        "file" => {
            match (text(if content.is_object() { &content["src"] } else { content }), text(&content["content"])) {
                (name, _) if !name.is_empty() => Body::File(name),
                (_, text) if !text.is_empty() => Body::Text(Syntax::Text, text),
                _ => {
                    note("No file was chosen for the body, so there is none.");
                    Body::None
                }
            }
        }
        "graphql" => graphql(content, request),
        _ => {
            note(&format!("A body of mode `{mode}` was left out."));
            Body::None
        }
    };
    match request.body {
        Body::Parts(_) => switch_off_other_types(request, "multipart/form-data", note),
        Body::Text(..) if mode == "urlencoded" => switch_off_other_types(request, Syntax::Form.content_type(), note),
        _ => {}
    }
}

/// A `Content-Type` is often left over from an earlier body, and Postman sends a form with its own all the same.
fn switch_off_other_types(request: &mut Request, content_type: &str, note: &mut dyn FnMut(&str)) {
    for header in &mut request.headers {
        let is_other = !header.value.trim().to_lowercase().starts_with(content_type);
        if header.enabled && header.name.eq_ignore_ascii_case("content-type") && is_other {
            header.enabled = false;
            note("A Content-Type header was switched off, since Postman sends a form's own type in its place.");
        }
    }
}

fn raw(mut text: String, language: Option<&str>, request: &mut Request, note: &mut dyn FnMut(&str)) -> Body {
    let implied = match language {
        Some("json") => "application/json",
        Some("xml") => "application/xml",
        Some("html") => "text/html",
        Some("javascript") => "application/javascript",
        _ => "text/plain",
    };
    let content_type = request.header("content-type").unwrap_or(implied).to_owned();
    let syntax = Syntax::of_content_type(&content_type);
    if syntax.content_type() != implied {
        request.default_header("Content-Type", implied);
    }
    if language.map_or(syntax == Syntax::Json, |language| language == "json") {
        let bare = without_comments(&text);
        if bare != text {
            note("Comments were taken out of a JSON body, as Postman does when it sends one.");
            text = bare;
        }
    }
    Body::verbatim(&content_type, text)
}

/// Works on text, since JSON with variables in it cannot be parsed.
fn without_comments(json: &str) -> String {
    static STRING_OR_COMMENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?s)("(?:[^"\\]|\\.)*")|//[^\r\n]*|/\*.*?\*/"#).expect("a constant pattern"));
    STRING_OR_COMMENT.replace_all(json, "$1").into_owned()
}

fn form(content: &Value, note: &mut dyn FnMut(&str)) -> Body {
    if let Some(text) = content.as_str() {
        return Body::Text(Syntax::Form, text.to_owned());
    }
    let mut lines = String::new();
    for Field { name, value, enabled } in fields(content) {
        if enabled {
            lines += &format!("{}={}\n", encode_around_variables(&name), encode_around_variables(&value));
        } else {
            note(&format!("The form field `{name}` is switched off, and was left out."));
        }
    }
    if lines.is_empty() { Body::None } else { Body::Text(Syntax::Form, lines) }
}

/// A field can have several files.
fn parts(entry: &Value, note: &mut dyn FnMut(&str)) -> Vec<Part> {
    let (field, is_file) = (field(entry), entry["type"] == "file");
    let values = match &entry["src"] {
        _ if !is_file => vec![field.value.clone()],
        Value::Array(files) => files.iter().map(text).collect(),
        file => Some(text(file)).into_iter().filter(|name| !name.is_empty()).collect(),
    };
    if values.is_empty() {
        note(&format!("No file was chosen for the field `{}`, so it was left out.", field.name));
    }
    let content_type = Some(text(&entry["contentType"])).filter(|declared| !declared.is_empty());
    let part = |value| Part { field: Field { value, ..field.clone() }, is_file, content_type: content_type.clone() };
    values.into_iter().map(part).collect()
}

fn graphql(content: &Value, request: &mut Request) -> Body {
    let (query, variables) = (text(&content["query"]), text(&content["variables"]).trim().to_owned());
    let operation = content["operationName"].as_str().filter(|name| !name.is_empty()).map(str::to_owned);
    if request.method == "POST" {
        // Asked for GraphQL's own media type, a server may answer errors with other status codes.
        request.default_header("Accept", "*/*");
        return Body::Graphql { query, variables, operation };
    }
    let members = [
        Some(format!(r#""query":{}"#, Value::from(query))),
        operation.map(|name| format!(r#""operationName":{}"#, Value::from(name))),
        (!variables.is_empty()).then(|| format!(r#""variables":{variables}"#)),
    ];
    Body::Text(Syntax::Json, format!("{{{}}}", members.into_iter().flatten().collect::<Vec<_>>().join(",")))
}
