//! Saves a call as a request of the workspace.

use echolot_mcp_client::PreparedCall;
use echolot_proto::inspect::call::{Argument, CallServer, SaveCall, Subject};
use echolot_proto::text::literal_template;
use echolot_proto::{Code, Error, Result};
use echolot_redact::{Redactor, names};
use echolot_request::Scope;
use echolot_workspace::edit::{self, Change, NewMcpCall};
use echolot_workspace::template::{Renderer, Syntax, Variables};
use serde_json::{Map, Value};

use crate::acceptance::accepting;
use crate::context::Context;
use crate::writing::write_as_person;

/// Saves a call without making it, and returns the request's file.
pub fn save_call(context: &Context, params: SaveCall) -> Result<String> {
    let scope = context.load_scope(&params.workspace, None)?;
    let server = scope.workspace.server(&params.server)?.value.slug;
    let arguments = params.arguments.as_deref().map(str::trim).filter(|text| !["", "{}"].contains(text));
    if let Some(text) = arguments.filter(|template| !template.contains("{{")) {
        serde_json::from_str::<Map<_, _>>(text)
            .map_err(|cause| Error::usage(format!("The arguments are not a JSON object: {cause}.")))?;
    }
    refuse_credentials(&scope.redactor(&[])?, &params.subject, arguments)?;
    let call = NewMcpCall {
        server: &server,
        subject: &params.subject,
        arguments,
        has_output_schema: params.has_output_schema,
    };
    let change = edit::save_call(&scope.workspace, &params.path, &call)?;
    accepting(context, &scope.workspace.root, || write_as_person(context, &change))?;
    Ok(change.files().collect())
}

/// Works out the request's file for a call that is about to be made with `--save`.
pub fn request_file(
    scope: &Scope,
    params: &CallServer,
    path: &str,
    server: &str,
    call: &PreparedCall,
) -> Result<Change> {
    let arguments = saved_arguments(scope, params, call)?;
    refuse_credentials(&scope.known_redactor(), &params.subject, arguments.as_deref())?;
    for (name, argument) in &params.named {
        let has_variable = matches!(argument, Argument::Text(text) | Argument::Json(text) if text.contains("{{"));
        if names::is_credential_name(name) && !has_variable {
            return Err(holds_credential());
        }
    }
    let has_output_schema = call.definition["outputSchema"].is_object();
    let new_call = NewMcpCall { server, subject: &params.subject, arguments: arguments.as_deref(), has_output_schema };
    edit::save_call(&scope.workspace, path, &new_call)
}

fn refuse_credentials(redactor: &Redactor, subject: &Subject, arguments: Option<&str>) -> Result<()> {
    let mut texts = arguments.into_iter().chain([subject.name()]);
    if texts.any(|text| redactor.text(text) != text) { Err(holds_credential()) } else { Ok(()) }
}

fn holds_credential() -> Error {
    Error::new(Code::Refused, "The call holds a credential, and none is written to a file. Nothing was sent.")
        .hint("Use a {{variable}} that is declared as a secret.")
}

/// Joins `--args` and each `-a` to one template of JSON text. Variables stay variables, and typed text keeps the type
/// that it got.
fn saved_arguments(scope: &Scope, params: &CallServer, call: &PreparedCall) -> Result<Option<String>> {
    let variables = scope.variables(None);
    let mut members = Vec::new();
    for (name, argument) in &params.named {
        let template = argument_template(name, argument, &call.arguments[name], &variables)?;
        members.push(format!("{}: {template}", Value::from(name.as_str())));
    }
    let object = params.arguments.as_deref().map(|text| without_overridden(text.trim(), &params.named));
    if members.is_empty() {
        return Ok(object);
    }
    let Some(given_members) = members_of(object.as_deref().unwrap_or("{}")) else {
        return Err(Error::usage("A variable as --args cannot be saved together with -a.").hint("Use one of them."));
    };
    if !given_members.is_empty() {
        members.insert(0, given_members.to_owned());
    }
    Ok(Some(format!("{{ {} }}", members.join(", "))))
}

/// Returns the JSON template of one named argument. `sent` is the value that the call has for it.
fn argument_template(name: &str, argument: &Argument, sent: &Value, variables: &Variables) -> Result<String> {
    let template = match argument {
        Argument::Json(template) => return Ok(template.clone()),
        Argument::Text(template) if template.contains("{{") => template,
        _ => return Ok(literal_template(&sent.to_string())),
    };
    if sent.is_string() {
        return Ok(Value::from(template.as_str()).to_string());
    }
    let rendered = Renderer::lenient(variables).render(template, Syntax::Json);
    if rendered.is_ok_and(|json| serde_json::from_str::<Value>(&json).is_ok_and(|value| value == *sent)) {
        return Ok(template.clone());
    }
    // Only the schema made JSON of this text, as of a list with commas or of `yes`.
    Err(Error::usage(format!("The argument `{name}` cannot be saved like this. Nothing was sent."))
        .hint(format!("Write it as {name}:=JSON, with values that are JSON too.")))
}

/// Takes the members that a named argument replaces out of a JSON object. Any other text stays as it was typed.
fn without_overridden(object: &str, named: &[(String, Argument)]) -> String {
    let Ok(mut members) = serde_json::from_str::<Map<_, _>>(object) else { return object.to_owned() };
    let count_before = members.len();
    for (name, _) in named {
        members.shift_remove(name);
    }
    if members.len() < count_before { Value::from(members).to_string() } else { object.to_owned() }
}

/// Returns what stands between an object's braces, or `None` if the text is no object or starts with a variable.
fn members_of(object: &str) -> Option<&str> {
    let inside = object.strip_prefix('{')?.strip_suffix('}')?;
    if inside.starts_with('{') { None } else { Some(inside.trim()) }
}
