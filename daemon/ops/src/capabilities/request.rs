//! A saved request as a tool, whose own variables are its arguments.

use echolot_flow::text_of;
use echolot_proto::send::{Exchange, Pair};
use echolot_proto::text::{literal_template, shorten};
use echolot_proto::{Code, Error, Result};
use echolot_query::schema::violations;
use echolot_request::{Overrides, SendTarget};
use echolot_workspace::model::{Kind, Request, Variable};
use echolot_workspace::names::did_you_mean;
use echolot_workspace::{SavedRequest, Workspace};
use serde_json::{Map, Value, json};

use crate::catalogue::{Capability, CapabilitySource, ToolHints, annotations};
use crate::context::Context;
use crate::opened_body::OpenedBody;
use crate::requests::send::{SendOrder, send_request};

const MAX_DESCRIPTION: usize = 1_000;
const MAX_ARGUMENT_NAME: usize = 64;

/// Describes a saved request as a tool.
pub fn request_capability(saved: &SavedRequest) -> Capability {
    let request = &saved.request.value;
    let address = request.url.split('?').next().unwrap_or_default();
    let sends = match &request.mcp {
        Some(call) => format!("Calls {} on the MCP server {}.", call.subject.name(), call.server),
        None => format!("Sends {} {address}.", request.method),
    };
    let docs = request.docs.as_deref().map(str::trim).filter(|docs| !docs.is_empty());
    let about = match docs {
        Some(docs) => shorten(docs, MAX_DESCRIPTION),
        None => format!("{}.", request.name.trim_end_matches('.')),
    };
    let only_reads = request.kind == Kind::Http && request.only_reads() && saved.scripts.is_empty();
    let definition = json!({
        "title": request.name,
        "description": format!("{about} {sends}"),
        "inputSchema": input_schema(request),
        "annotations": annotations(ToolHints { only_reads, reaches_out: true }),
    });
    Capability {
        id: id_of(&saved.path),
        name: String::new(),
        source: CapabilitySource::Request(saved.path.clone()),
        definition,
    }
}

/// Sends a saved request that was called as a tool.
pub async fn send_offered(
    context: &Context,
    path: &str,
    arguments: Map<String, Value>,
) -> Result<(Exchange, OpenedBody)> {
    let saved = context.session_scope()?.workspace.request(path)?;
    if !saved.is_offered() {
        return Err(Error::new(Code::NotFound, format!("`{path}` is no longer a tool.")).hint("List the tools again."));
    }
    let variables = variables_of_arguments(saved.usable()?, arguments)?;
    let target = SendTarget::Saved(saved.path);
    send_request(context, SendOrder { target, overrides: Overrides::default(), variables, environment: None }).await
}

/// Returns the capability id of the request at `path`.
pub fn id_of(path: &str) -> String {
    path.replace('/', ".")
}

/// Finds a saved request by its capability id, or by its exact path.
pub fn find_request(workspace: &Workspace, id: &str) -> Option<SavedRequest> {
    let exact = [id.replace('.', "/"), id.to_owned()].into_iter().find(|path| workspace.has_request(path));
    exact.and_then(|path| workspace.request(&path).ok())
}

/// Returns the variables that are the tool's arguments, each with its name as an argument.
fn arguments(request: &Request) -> impl Iterator<Item = (String, &Variable)> {
    let plain_variables = request.variables.iter().filter(|variable| !variable.secret);
    plain_variables.map(|variable| (argument_name(variable), variable))
}

/// Returns a name that every model provider takes.
fn argument_name(variable: &Variable) -> String {
    let allowed = |c: char| if c.is_ascii_alphanumeric() || "_.-".contains(c) { c } else { '_' };
    variable.name.chars().take(MAX_ARGUMENT_NAME).map(allowed).collect()
}

fn input_schema(request: &Request) -> Value {
    let mut properties = Map::new();
    let mut required = Vec::new();
    for (name, variable) in arguments(request) {
        if variable.argument.required && !(variable.is_required && request.implied_value(variable).is_some()) {
            required.push(name.clone());
        }
        properties.insert(name, property_of(variable));
    }
    let mut schema = json!({"type": "object", "properties": properties});
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    schema
}

fn property_of(variable: &Variable) -> Value {
    let mut property = variable.argument.schema.clone().unwrap_or_else(|| json!({"type": "string"}));
    let mut description = match variable.argument.description.as_deref().or(property["description"].as_str()) {
        Some(written) => shorten(written, MAX_DESCRIPTION),
        None => format!("The {}.", variable.name),
    };
    if !variable.argument.required && !variable.value.is_empty() && !variable.masked {
        description += &format!(" Default: {}", shorten(&variable.value, 100));
    }
    property["description"] = description.into();
    property
}

/// Checks a call's arguments against the tool's schema, and makes variables of them.
fn variables_of_arguments(request: &Request, mut given: Map<String, Value>) -> Result<Vec<Pair>> {
    let wrong = |what: String| Error::usage(format!("Wrong arguments: {what}")).hint("Follow the tool's input schema.");
    given.retain(|_, value| !value.is_null());
    let mut variables = Vec::new();
    for (name, value) in &mut given {
        let Some((_, variable)) = arguments(request).find(|(known, _)| known == name) else {
            let suggestion = did_you_mean(name, arguments(request).map(|(name, _)| name)).unwrap_or_default();
            return Err(wrong(format!("there is no `{name}`. {suggestion}")));
        };
        let text = text_of(value);
        variables.push(Pair::new(&variable.name, literal_template(&text)));
        // Where the file names no type, a number means its text.
        if variable.argument.schema.is_none() {
            *value = text.into();
        }
    }
    let violations = violations(&input_schema(request), &given.into()).unwrap_or_default();
    if !violations.is_empty() {
        return Err(wrong(violations.join("; ")));
    }
    Ok(variables)
}
