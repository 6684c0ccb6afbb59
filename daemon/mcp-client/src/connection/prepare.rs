//! Turns what a person wants to call into a request that the server should accept.

use echolot_proto::inspect::call::Subject;
use serde_json::{Map, Value, json};

use super::{Connection, ServerListing, listing};
use crate::arguments::{parameter, suggestion, typed_value};
use crate::{ConnectionLog, FailureCause, ListKind, McpFailure, json, schema};

const SEND_ANYWAY: &str = "To send it as it is, add --unchecked.";

/// A call as a person or a file words it, before it has been checked against what the server lists.
#[derive(Clone)]
pub struct RequestedCall {
    pub subject: Subject,
    pub arguments: Map<String, Value>,
    /// Further arguments as they were typed, which get their types from the schema.
    pub texts: Vec<(String, String)>,
    /// The call goes out even with a name that is not listed, or with arguments that do not fit.
    pub unchecked: bool,
}

/// A call that is ready to go out, with the server's definition of what it calls.
#[derive(Clone)]
pub struct PreparedCall {
    pub subject: Subject,
    pub arguments: Map<String, Value>,
    /// The tool or prompt as the server lists it, or null.
    pub definition: Value,
}

impl PreparedCall {
    /// Makes a call without arguments, about which the server has said nothing.
    pub fn unlisted(subject: Subject) -> Self {
        Self { subject, arguments: Map::new(), definition: Value::Null }
    }

    /// Returns the parameters of the JSON-RPC request.
    pub fn params(&self) -> Value {
        match &self.subject {
            Subject::Tool(name) | Subject::Prompt(name) => json!({"name": name, "arguments": self.arguments}),
            Subject::Resource(uri) => json!({"uri": uri}),
            Subject::Method(_) => self.arguments.clone().into(),
        }
    }

    /// Whether the tool says that a person has to approve each of its calls.
    pub fn needs_person(&self) -> bool {
        self.definition["_meta"]["anthropic/requiresUserInteraction"] == true
    }

    /// Whether the call changes nothing, going by what the server says of itself.
    pub fn is_read_only(&self) -> bool {
        match &self.subject {
            Subject::Tool(_) => self.definition["annotations"]["readOnlyHint"] == true,
            Subject::Resource(_) | Subject::Prompt(_) => true,
            Subject::Method(method) => {
                method.ends_with("/list")
                    || matches!(
                        method.as_str(),
                        "ping" | "server/discover" | "resources/read" | "prompts/get" | "completion/complete"
                    )
            }
        }
    }
}

pub(super) async fn prepare(connection: &Connection, call: RequestedCall) -> Result<PreparedCall, McpFailure> {
    let log = connection.log();
    let kind = match call.subject {
        Subject::Tool(_) => ListKind::Tools,
        Subject::Prompt(_) => ListKind::Prompts,
        Subject::Resource(_) | Subject::Method(_) => return prepare_against(call, &ServerListing::default(), log),
    };
    // Only a list that was read just now may refuse a call, or leave it without a definition.
    if let Some(cached) = listing::still_current(connection, kind)
        && let Ok(prepared) = prepare_against(call.clone(), &cached, log)
        && prepared.definition.is_object()
    {
        return Ok(prepared);
    }
    let listing = listing::read_and_cache(connection, kind).await;
    prepare_against(call, &listing, log)
}

fn prepare_against(
    call: RequestedCall,
    listing: &ServerListing,
    log: &ConnectionLog,
) -> Result<PreparedCall, McpFailure> {
    let RequestedCall { subject, mut arguments, texts, unchecked } = call;
    let definition = match &subject {
        Subject::Tool(name) => find_definition(listing, ListKind::Tools, name, unchecked)?,
        Subject::Prompt(name) => find_definition(listing, ListKind::Prompts, name, unchecked)?,
        Subject::Resource(_) if !arguments.is_empty() || !texts.is_empty() => {
            return Err(McpFailure::new(
                FailureCause::Input,
                "A resource takes no arguments.",
                "Write the values into its URI.",
            ));
        }
        Subject::Method(_) if arguments.get("_meta").is_some_and(|meta| !meta.is_object()) => {
            return Err(McpFailure::new(
                FailureCause::Input,
                "`_meta` is not an object.",
                "Make it one, or leave it out.",
            ));
        }
        Subject::Resource(_) | Subject::Method(_) => Value::Null,
    };
    let schema = match subject {
        Subject::Prompt(_) if definition.is_object() => prompt_schema(&definition),
        _ => definition["inputSchema"].clone(),
    };
    for (name, text) in texts {
        let value = typed_value(&schema, parameter(&schema, &name).unwrap_or(&Value::Null), &text);
        arguments.insert(name, value);
    }
    if schema.is_object() && !unchecked {
        check_arguments(subject.name(), &schema, &arguments, log)?;
    }
    Ok(PreparedCall { subject, arguments, definition })
}

fn check_arguments(
    name: &str,
    schema: &Value,
    arguments: &Map<String, Value>,
    log: &ConnectionLog,
) -> Result<(), McpFailure> {
    let unknown = describe_unknown_argument(name, schema, arguments);
    let violations = schema::violations(schema, &arguments.clone().into()).unwrap_or_else(|why| {
        let why = log.quote(&why);
        log.warn("input-schema", || format!("The arguments were not checked against the schema: {why}."));
        Vec::new()
    });
    if !violations.is_empty() {
        let message = format!("The arguments do not fit {name}:\n  {}", violations.join("\n  "));
        let fix = unknown.map_or_else(|| SEND_ANYWAY.to_owned(), |unknown| format!("{unknown} {SEND_ANYWAY}"));
        return Err(McpFailure::new(FailureCause::Unfit, message, fix));
    }
    if let Some(unknown) = unknown
        && schema["additionalProperties"].is_null()
    {
        log.warn("unknown-argument", || unknown);
    }
    Ok(())
}

/// Names the first argument that `schema` has no parameter for, and offers the one that may be meant.
fn describe_unknown_argument(name: &str, schema: &Value, arguments: &Map<String, Value>) -> Option<String> {
    let properties = schema["properties"].as_object()?;
    let key = arguments.keys().find(|key| parameter(schema, key).is_none())?;
    let sentence = format!("{name} has no parameter `{key}`.");
    match suggestion(key, properties.keys().map(String::as_str)) {
        Some(suggestion) => Some(format!("{sentence} {suggestion}")),
        None => Some(sentence),
    }
}

/// Finds the definition of `name`. It is null for a call that may go on without one.
fn find_definition(listing: &ServerListing, kind: ListKind, name: &str, unchecked: bool) -> Result<Value, McpFailure> {
    let found = listing.all().find(|item| item["name"] == name).cloned();
    match (found, listing.failure.clone()) {
        (Some(definition), _) => Ok(definition),
        (None, Some(failure)) if !unchecked || failure.rpc_error().is_none() => Err(failure),
        (None, _) if unchecked || listing.cut_short => Ok(Value::Null),
        (None, _) => {
            let names = listing.all().filter_map(|item| item["name"].as_str());
            let nearest = suggestion(name, names).unwrap_or_else(|| "`echolot mcp check` lists them.".to_owned());
            let message = format!("The server lists no {} called `{name}`.", kind.noun());
            Err(McpFailure::new(FailureCause::Unfit, message, format!("{nearest} {SEND_ANYWAY}")))
        }
    }
}

/// Builds a schema for a prompt's arguments, which are all text.
fn prompt_schema(prompt: &Value) -> Value {
    let mut properties = Map::new();
    let mut required = Vec::new();
    for argument in json::items(&prompt["arguments"]) {
        let Some(name) = argument["name"].as_str() else { continue };
        properties.insert(name.to_owned(), json!({"type": "string"}));
        if argument["required"] == true {
            required.push(name);
        }
    }
    json!({"type": "object", "properties": properties, "required": required})
}
