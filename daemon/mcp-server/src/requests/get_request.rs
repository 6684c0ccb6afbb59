use echolot_ops as ops;
use echolot_ops::requests::RequestView;
use echolot_proto::Result;
use echolot_proto::send::Pair;
use echolot_redact::MASK;
use echolot_redact::names::is_credential_field;
use echolot_redact::names::is_reference;
use echolot_workspace::model::Assertion;
use echolot_workspace::model::Auth;
use echolot_workspace::model::Capture;
use echolot_workspace::model::Kind;
use echolot_workspace::model::Part;
use echolot_workspace::model::Upload;
use echolot_workspace::model::Variable;
use echolot_workspace::model::Word;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::without_empty;
use crate::calls::ToolContext;

pub(crate) const DESCRIPTION: &str = "Shows one saved request in full and as cURL, without sending it.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// Such as orders/list.
    path: String,
    /// For the cURL command.
    environment: Option<String>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let RequestView { saved, auth, curl, unsupported } =
        ops::requests::show_request(&context.call, &arguments.path, arguments.environment.as_deref()).await?;
    let (request, redactor) = (&saved.request.value, context.call.redactor());
    let header = |Pair { name, value }: &Pair| json!({"name": name, "value": redactor.header(name, value)});
    let variables = saved.folders.iter().flat_map(|folder| &folder.value.variables).chain(&request.variables);
    let problems = saved.request.diagnostics.iter().map(ToString::to_string);
    let errors = unsupported.iter().chain(curl.as_ref().err()).map(ToString::to_string);
    Ok(without_empty(json!({
        "path": saved.path,
        "name": request.name,
        "kind": request.kind.name(),
        "docs": request.docs,
        "method": request.method,
        "url": request.url,
        "mcp": super::describe_call(request),
        "query": request.graphql.as_ref().map(|graphql| &graphql.query),
        "operation": request.graphql.as_ref().map(|graphql| &graphql.operation),
        "headers": request.headers.iter().map(header).collect::<Vec<_>>(),
        "syntax": request.body.as_ref().map(|body| body.syntax.word()),
        "body": request.body.as_ref().map(|body| &body.text),
        "body_is_example": request.has_example_body.filter(|is_example| *is_example),
        "stream_from": if let Some(Upload::File(file)) = &request.upload { Some(&file.name) } else { None },
        "parts": request.upload.iter().flat_map(Upload::parts).map(describe_part).collect::<Vec<_>>(),
        "auth": describe_auth(&auth.0),
        "auth_from": (request.auth == Auth::Inherit && auth.0 != Auth::None).then_some(&auth.1),
        "variables": variables.map(describe_variable).collect::<Vec<_>>(),
        "assertions": request.assertions.iter().map(describe_assertion).collect::<Vec<_>>(),
        "captures": request.captures.iter().map(describe_capture).collect::<Vec<_>>(),
        "scripts": saved.scripts,
        "curl": curl.as_ref().ok().filter(|_| request.kind == Kind::Http),
        "problems": problems.chain(errors).collect::<Vec<_>>(),
    })))
}

fn describe_auth(auth: &Auth) -> Value {
    let is_literal = |value: &str| auth.credential() == Some(value) && !is_reference(value);
    let fields = auth.fields().into_iter().map(|(key, value)| (key, if is_literal(value) { MASK } else { value }));
    [("type", auth.type_name())].into_iter().chain(fields).collect()
}

fn describe_part(Part { name, value, file, content_type, .. }: &Part) -> Value {
    let value = if is_credential_field(name) && !is_reference(value) { MASK } else { value };
    let (value, file) = (file.is_none().then_some(value), file.as_ref().map(|file| &file.name));
    without_empty(json!({"name": name, "value": value, "file": file, "content_type": content_type}))
}

fn describe_variable(variable: &Variable) -> Value {
    if variable.masked {
        return json!({"name": variable.name, "secret": true});
    }
    if variable.awaits_value() {
        return without_empty(json!({"name": variable.name, "required": true, "example": variable.example}));
    }
    json!({"name": variable.name, "value": variable.value})
}

fn describe_assertion(Assertion { target, check, expected, name, path, .. }: &Assertion) -> Value {
    without_empty(
        json!({"target": target.word(), "name": name, "path": path, "check": check.word(), "expected": expected}),
    )
}

fn describe_capture(Capture { variable, from, path, scope, secret, .. }: &Capture) -> Value {
    let secret = secret.then_some(true);
    without_empty(
        json!({"variable": variable, "from": from.word(), "path": path, "scope": scope.word(), "secret": secret}),
    )
}
