//! Keeps made-up values out of requests.
//!
//! An import fills a request with what its spec gives as examples, or with invented values: an id, a body, a file to
//! upload. Such a value names an object that nobody chose, so a request that has nothing better is refused.

use std::collections::BTreeSet;

use echolot_http::OutgoingRequest;
use echolot_import::openapi::is_sample_upload;
use echolot_proto::{Code, Error, Result};
use echolot_script::VariableLevel;
use echolot_workspace::names::nearest;
use echolot_workspace::template::{Binding, Renderer, Variables};

use crate::draft::Draft;
use crate::intent::is_read;
use crate::scope::definitions::DefinitionSite;
use crate::scope::{ExampleUse, Scope};
use crate::spec::requires_body;
use crate::unused::unused_by;

/// The warning for a request that goes out [without its optional body](without_optional_body).
pub const BODY_LEFT_OUT: &str = "It has no body, since that is optional and the saved one is only an example.";
/// The most unused names that a message lists. A flow hands a request every key of an object.
const MAX_UNUSED_NAMED: usize = 10;

/// Something that a request needs, and that nobody has given.
enum MissingValue<'a> {
    Variable { name: &'a str, has_example: bool },
    Body,
    Upload(&'a str),
}

/// The request without its body, if that is an example and its spec does without one.
pub fn without_optional_body(draft: &Draft, scope: &Scope) -> Option<Draft> {
    let body = draft.request.body.as_ref()?;
    let lacks_value = |name| matches!(scope.variables(Some(draft)).get(name), Some(Binding::Required { .. }));
    let is_example = draft.request.has_example_body == Some(true) || body.sole_variable().is_some_and(lacks_value);
    if !is_example || scope.examples == ExampleUse::Always || requires_body(scope, draft) {
        return None;
    }
    let mut draft = draft.clone();
    draft.request.body = None;
    draft.request.headers.retain(|header| !header.name.eq_ignore_ascii_case("content-type"));
    Some(draft)
}

/// Fails if the request that `renderer` has filled in lacks a value, or if `rendered` is an error. Otherwise it returns
/// the warnings about the examples that go out.
pub fn ensure_values(
    draft: &Draft,
    scope: &Scope,
    variables: &Variables,
    renderer: &Renderer,
    rendered: Result<&OutgoingRequest, &Error>,
) -> Result<Vec<String>> {
    let missing = missing_values(draft, variables, &renderer.lacking);
    let has_examples = missing.iter().all(MissingValue::has_example);
    let outgoing = match rendered {
        Ok(outgoing) if has_examples => outgoing,
        Err(error) if has_examples => return Err(with_unused_names(error.clone(), draft, scope)),
        _ => return Err(refusal(&missing, draft, scope)),
    };
    // Without its id, `DELETE /boats/{{id}}` would go to all boats.
    if let Some(source) = &renderer.empty_segment
        && !is_read(scope, draft, outgoing)
    {
        let message = format!("Not sent: `{source}` is empty, so the URL would name something else.");
        let error = Error::new(Code::Unresolved, message).hint("Give it a value.");
        return Err(with_unused_names(error, draft, scope));
    }
    if missing.is_empty() {
        ensure_values_are_meant(draft, scope, &renderer.names, outgoing)?;
        return Ok(Vec::new());
    }
    match scope.examples {
        ExampleUse::Always => Ok(Vec::new()),
        ExampleUse::InReads if is_read(scope, draft, outgoing) => {
            let mut warnings = vec![format!("Nothing gives {}, so the example stands in.", list_in_words(&missing))];
            if !scope.misnamed.is_empty() {
                warnings.push(unused_sentence(&scope.misnamed));
            }
            Ok(warnings)
        }
        ExampleUse::InReads | ExampleUse::Never => Err(refusal(&missing, draft, scope)),
    }
}

/// Fails for a change with a value that its sender probably did not mean. `used` are the variables in it.
///
/// With `number` given where `index` is needed, an earlier capture or a default would choose what is changed. So would
/// an id from before the request that captures it failed.
fn ensure_values_are_meant(
    draft: &Draft,
    scope: &Scope,
    used: &BTreeSet<String>,
    outgoing: &OutgoingRequest,
) -> Result<()> {
    let has_outdated = scope.captures.all().any(|captured| captured.outdated_by.is_some());
    if (scope.misnamed.is_empty() && !has_outdated) || is_read(scope, draft, outgoing) {
        return Ok(());
    }
    let definitions = scope.definitions(Some(draft));
    let strongest_of = |name: &String| definitions.iter().rfind(|definition| definition.name == name);
    let mut strongest: Vec<_> = used.iter().filter_map(strongest_of).collect();
    // A capture is a likelier culprit than one of the request's own defaults.
    strongest.sort_by_key(|definition| definition.place == DefinitionSite::Request);
    for definition in strongest {
        let name = definition.name;
        if let Some(request) = definition.kept.and_then(|captured| captured.outdated_by.as_ref()) {
            let message =
                format!("Not sent: it needs `{name}`, which `{request}` failed to give when it was last sent.");
            let hint = "The value from before could name something else. Send that request again, or give the value.";
            return Err(Error::new(Code::Unresolved, message).hint(hint));
        }
        let is_given = matches!(definition.place, DefinitionSite::Call | DefinitionSite::Level(VariableLevel::Data));
        let is_parameter = definition.place == DefinitionSite::Request || draft.awaits(name);
        let is_near_miss = scope.misnamed.iter().any(|given| nearest(given, [name]).is_some());
        if !scope.misnamed.is_empty() && !is_given && (is_parameter || is_near_miss) {
            let unused = unused_sentence(&scope.misnamed);
            let message = format!("Not sent: `{name}` would have a value from elsewhere. {unused}");
            let hint = "Give only variables that the request uses, under their own names.";
            return Err(Error::new(Code::Unresolved, message).hint(hint));
        }
    }
    Ok(())
}

/// All that the request needs and nobody has given. `lacking` are the required variables without a value.
fn missing_values<'a>(draft: &'a Draft, variables: &Variables, lacking: &'a BTreeSet<String>) -> Vec<MissingValue<'a>> {
    let request = &draft.request;
    let mut missing = Vec::new();
    for name in lacking {
        let has_example = matches!(variables.get(name), Some(Binding::Required { example: Some(_) }));
        missing.push(MissingValue::Variable { name, has_example });
    }
    let is_example = request.has_example_body == Some(true);
    if is_example && (request.body.is_some() || request.upload.is_some()) {
        missing.push(MissingValue::Body);
    } else if let Some(upload) = &request.upload
        && let Some(file) = upload.files().into_iter().find(|file| is_sample_upload(file))
    {
        missing.push(MissingValue::Upload(&file.name));
    }
    missing
}

fn refusal(missing: &[MissingValue], draft: &Draft, scope: &Scope) -> Error {
    let mut remedies: Vec<_> = missing.iter().map(|value| value.remedy(draft, scope)).collect();
    remedies.dedup();
    if scope.examples == ExampleUse::InReads && missing.iter().all(MissingValue::has_example) {
        remedies.push("To send the examples, as to a mock, add --examples.".into());
    }
    let error = Error::new(Code::Unresolved, format!("Not sent: it needs {}.", list_in_words(missing)));
    with_unused_names(error.hint(remedies.join(" ")), draft, scope)
}

/// Adds to an error which of the given names nothing uses. A value under a wrong name is the usual reason why one is
/// missing.
fn with_unused_names(error: Error, draft: &Draft, scope: &Scope) -> Error {
    let unused = if error.code == Code::Unresolved { unused_by(scope, draft) } else { Vec::new() };
    if unused.is_empty() {
        return error;
    }
    Error { message: format!("{} {}", error.message, unused_sentence(&unused)), ..error }
}

/// The sentence that names the given variables which a request does not use.
pub fn unused_sentence(unused: &[String]) -> String {
    let names: Vec<_> = unused.iter().take(MAX_UNUSED_NAMED).map(|name| format!("`{name}`")).collect();
    format!("Nothing in this request uses the given {}.", names.join(", "))
}

/// Lists what is missing, as in "a value for `owner`, `index` and a body".
fn list_in_words(missing: &[MissingValue]) -> String {
    let mut words = Vec::new();
    for value in missing {
        words.push(match value {
            MissingValue::Variable { name, .. } if words.is_empty() => format!("a value for `{name}`"),
            MissingValue::Variable { name, .. } => format!("`{name}`"),
            MissingValue::Body => "a body".to_owned(),
            MissingValue::Upload(_) => "a file to upload".to_owned(),
        });
    }
    let last = words.pop().unwrap_or_default();
    if words.is_empty() { last } else { format!("{} and {last}", words.join(", ")) }
}

impl MissingValue<'_> {
    fn has_example(&self) -> bool {
        !matches!(self, Self::Variable { has_example: false, .. })
    }

    fn remedy(&self, draft: &Draft, scope: &Scope) -> String {
        let file = draft.file.as_deref().unwrap_or("the request's file");
        match self {
            Self::Variable { .. } if scope.examples == ExampleUse::Never => {
                "Give each variable with the call. An example is never sent in its place.".into()
            }
            Self::Variable { .. } => {
                let keep = "To keep an example, give its variable both `example` and `value`.";
                format!(
                    "Give each variable with --var NAME=VALUE, in an environment, or as its `value` in {file}. {keep}"
                )
            }
            Self::Body if scope.examples == ExampleUse::Never => {
                "The saved body is only an example, so give `body` with the call, or change the saved one.".into()
            }
            Self::Body => "The saved body is only an example: give one with `send -d`, edit it, or set \
                           `example = false` under [body]."
                .into(),
            Self::Upload(_) if scope.examples == ExampleUse::Never => "Give it in `files` of send_request.".into(),
            Self::Upload(name) => format!("{name} only stands in for one, so name the real file in {file}."),
        }
    }
}
