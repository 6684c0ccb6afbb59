//! Saves a call as a request of the workspace.

use echolot_mcp_client::PreparedCall;
use echolot_pipeline::permitted;
use echolot_proto::inspect::call::{Argument, CallServer, SaveCall, Subject};
use echolot_proto::text::literal_template;
use echolot_proto::{Code, Error, Result};
use echolot_redact::{Redactor, names};
use echolot_request::Scope;
use echolot_workspace::edit::Change;
use echolot_workspace::template::{Renderer, Syntax};
use serde_json::{Map, Value};

use crate::context::Context;

pub fn save_call(context: &Context, order: SaveCall) -> Result<String> {
    let scope = context.scope(context.load(&order.workspace)?, None, &[])?;
    let server = scope.workspace.server(&order.server)?.value.slug;
    let arguments = order.arguments.as_deref().map(str::trim).filter(|text| !["", "{}"].contains(text));
    if let Some(text) = arguments.filter(|template| !template.contains("{{")) {
        serde_json::from_str::<Map<_, _>>(text)
            .map_err(|cause| Error::usage(format!("The arguments are not a JSON object: {cause}.")))?;
    }
    refuse_credentials(&scope.redactor(&[])?, &order.subject, arguments)?;
    let change = scope.workspace.save_call(&order.path, &server, &order.subject, arguments, order.has_output_schema)?;
    permitted::write(context.actor.permit_person()?, &change).map(|()| change.files().collect())
}

pub fn request_file(
    scope: &Scope,
    order: &CallServer,
    path: &str,
    server: &str,
    call: &PreparedCall,
) -> Result<Change> {
    let arguments = saved_arguments(scope, order, call)?;
    refuse_credentials(&scope.known_redactor(), &order.subject, arguments.as_deref())?;
    let is_credential = |(name, argument): &(String, Argument)| {
        names::looks_like_credential(name)
            && !matches!(argument, Argument::Text(text) | Argument::Json(text) if text.contains("{{"))
    };
    if order.named.iter().any(is_credential) {
        return Err(holds_credential());
    }
    let has_schema = call.definition["outputSchema"].is_object();
    scope.workspace.save_call(path, server, &order.subject, arguments.as_deref(), has_schema)
}

fn refuse_credentials(redactor: &Redactor, subject: &Subject, arguments: Option<&str>) -> Result<()> {
    let mut texts = arguments.into_iter().chain([subject.name()]);
    if texts.any(|text| redactor.text(text) != text) { Err(holds_credential()) } else { Ok(()) }
}

fn holds_credential() -> Error {
    Error::new(Code::Refused, "The call holds a credential, and none is written to a file. Nothing was sent.")
        .hint("Use a {{variable}} that is declared as a secret.")
}

/// The arguments as one template of JSON text: variables stay variables, and typed text keeps the type it got.
fn saved_arguments(scope: &Scope, order: &CallServer, call: &PreparedCall) -> Result<Option<String>> {
    let variables = scope.variables(None);
    let as_json = |template: &str| {
        serde_json::from_str::<Value>(&Renderer::lenient(&variables).render(template, Syntax::Json).ok()?).ok()
    };
    let member = |(name, argument): &(String, Argument)| {
        let value = match (argument, &call.arguments[name]) {
            (Argument::Json(template), _) => template.clone(),
            (Argument::Text(template), typed) if template.contains("{{") => match typed {
                Value::String(_) => Value::from(template.as_str()).to_string(),
                _ if as_json(template).as_ref() == Some(typed) => template.clone(),
                // Such as a list with commas, or `yes`: only the schema made JSON of it.
                _ => {
                    return Err(Error::usage(format!(
                        "The argument `{name}` cannot be saved like this. Nothing was sent."
                    ))
                    .hint(format!("Write it as {name}:=JSON, with values that are JSON too.")));
                }
            },
            (_, typed) => literal_template(&typed.to_string()),
        };
        Ok(format!("{}: {value}", Value::from(name.as_str())))
    };
    let members = order.named.iter().map(member).collect::<Result<Vec<_>>>()?;
    let given = order.arguments.as_deref().map(str::trim);
    let without_overridden = given.and_then(|text| serde_json::from_str::<Map<_, _>>(text).ok()).and_then(|mut all| {
        let overridden = order.named.iter().filter_map(|(name, _)| all.shift_remove(name)).count();
        (overridden > 0).then(|| Value::from(all).to_string())
    });
    let given = without_overridden.as_deref().or(given);
    if members.is_empty() {
        return Ok(given.map(str::to_owned));
    }
    let inside = given
        .unwrap_or("{}")
        .strip_prefix('{')
        .and_then(|rest| rest.strip_suffix('}'))
        .filter(|inside| !inside.starts_with('{'));
    let inside = inside.ok_or_else(|| {
        Error::usage("A variable as --args cannot be saved together with -a.").hint("Use one of them.")
    })?;
    let all: Vec<_> =
        [inside.trim().to_owned()].into_iter().filter(|inside| !inside.is_empty()).chain(members).collect();
    Ok(Some(format!("{{ {} }}", all.join(", "))))
}
