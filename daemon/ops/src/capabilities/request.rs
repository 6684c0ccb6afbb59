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

use crate::catalogue::{Capability, CapabilitySource, annotations};
use crate::context::Context;
use crate::opened_body::OpenedBody;
use crate::requests::send::{SendOrder, send_request};

const MAX_DESCRIPTION: usize = 1_000;

pub fn request_capability(saved: &SavedRequest) -> Capability {
    let request = &saved.request.value;
    let address = request.url.split('?').next().unwrap_or_default();
    let sends = match &request.mcp {
        Some(call) => format!("Calls {} on the MCP server {}.", call.subject.name(), call.server),
        None => format!("Sends {} {address}.", request.method),
    };
    let docs = request.docs.as_deref().map(str::trim).filter(|docs| !docs.is_empty());
    let about =
        docs.map_or_else(|| format!("{}.", request.name.trim_end_matches('.')), |docs| shorten(docs, MAX_DESCRIPTION));
    let only_reads = request.kind == Kind::Http && request.only_reads();
    let definition = json!({
        "title": request.name,
        "description": format!("{about} {sends}"),
        "inputSchema": schema(request),
        "annotations": annotations(only_reads && saved.scripts.is_empty(), true),
    });
    Capability {
        id: id_of(&saved.path),
        name: String::new(),
        source: CapabilitySource::Request(saved.path.clone()),
        definition,
    }
}

pub fn id_of(path: &str) -> String {
    path.replace('/', ".")
}

/// Takes a capability's id, or a path.
pub fn find_request(workspace: &Workspace, id: &str) -> Option<SavedRequest> {
    let exact = [id.replace('.', "/"), id.to_owned()].into_iter().find(|path| workspace.has_request(path));
    exact.and_then(|path| workspace.request(&path).ok())
}

/// Each under a name that every model provider takes.
fn arguments(request: &Request) -> impl Iterator<Item = (String, &Variable)> {
    let plain = |c: char| if c.is_ascii_alphanumeric() || "_.-".contains(c) { c } else { '_' };
    let open = request.variables.iter().filter(|variable| !variable.secret);
    open.map(move |variable| (variable.name.chars().take(64).map(plain).collect(), variable))
}

fn schema(request: &Request) -> Value {
    let property = |(name, variable): (String, &Variable)| {
        let mut property = variable.argument.schema.clone().unwrap_or_else(|| json!({"type": "string"}));
        let described = variable.argument.description.as_deref().or(property["description"].as_str());
        let mut description =
            described.map_or_else(|| format!("The {}.", variable.name), |it| shorten(it, MAX_DESCRIPTION));
        if !variable.argument.required && !variable.value.is_empty() && !variable.masked {
            description += &format!(" Default: {}", shorten(&variable.value, 100));
        }
        property["description"] = description.into();
        (name, property)
    };
    let is_required = |variable: &Variable| {
        variable.argument.required && !(variable.is_required && request.implied_value(variable).is_some())
    };
    let required: Vec<_> = arguments(request).filter(|(_, it)| is_required(it)).map(|(name, _)| name).collect();
    let mut schema = json!({"type": "object", "properties": arguments(request).map(property).collect::<Map<_, _>>()});
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    schema
}

fn variables(request: &Request, mut given: Map<String, Value>) -> Result<Vec<Pair>> {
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
    match violations(&schema(request), &given.into()).unwrap_or_default() {
        found if found.is_empty() => Ok(variables),
        found => Err(wrong(found.join("; "))),
    }
}

pub async fn send_offered(
    context: &Context,
    path: &str,
    arguments: Map<String, Value>,
) -> Result<(Exchange, OpenedBody)> {
    let saved = context.session_scope()?.workspace.request(path)?;
    if !saved.is_offered() {
        return Err(Error::new(Code::NotFound, format!("`{path}` is no longer a tool.")).hint("List the tools again."));
    }
    let variables = variables(saved.usable()?, arguments)?;
    send_request(
        context,
        SendOrder {
            target: SendTarget::Saved(saved.path),
            overrides: Overrides::default(),
            variables,
            environment: None,
        },
    )
    .await
}
