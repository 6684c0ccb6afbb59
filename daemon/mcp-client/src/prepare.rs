//! Turns what a person wants to call into a request that the server should accept.

use echolot_proto::inspect::call::Subject;
use serde_json::{Map, Value, json};

use crate::arguments::{parameter, suggestion, typed};
use crate::{Cause, Connection, Failure, Kind, Listing, schema};

const SEND_ANYWAY: &str = "To send it as it is, add --unchecked.";

#[derive(Clone)]
pub struct Call {
    pub subject: Subject,
    pub arguments: Map<String, Value>,
    /// Further arguments as they were typed, which get their types from the schema.
    pub texts: Vec<(String, String)>,
    /// Goes on with an unlisted name, or with arguments that do not fit.
    pub unchecked: bool,
}

/// A call that is ready to go out.
pub struct Prepared {
    pub subject: Subject,
    pub arguments: Map<String, Value>,
    /// The tool or prompt as the server lists it, or null.
    pub definition: Value,
}

impl Prepared {
    /// A call without arguments, about which the server has said nothing.
    pub fn unlisted(subject: Subject) -> Self {
        Self { subject, arguments: Map::new(), definition: Value::Null }
    }

    pub fn params(&self) -> Value {
        match &self.subject {
            Subject::Tool(name) | Subject::Prompt(name) => json!({"name": name, "arguments": self.arguments}),
            Subject::Resource(uri) => json!({"uri": uri}),
            Subject::Method(_) => self.arguments.clone().into(),
        }
    }

    /// Only a tool that says so counts: by the specification's default, every tool without annotations would.
    pub fn is_destructive(&self) -> bool {
        !self.is_read_only() && self.definition["annotations"]["destructiveHint"] == true
    }

    /// Whether the call changes nothing, going by what the server says of itself.
    pub fn is_read_only(&self) -> bool {
        match &self.subject {
            Subject::Tool(_) => self.definition["annotations"]["readOnlyHint"] == true,
            Subject::Resource(_) | Subject::Prompt(_) => true,
            Subject::Method(method) => {
                method.ends_with("/list")
                    || ["ping", "server/discover", "resources/read", "prompts/get"].contains(&&**method)
            }
        }
    }
}

impl Connection {
    /// Looks the subject up, and types and checks its arguments. It calls nothing.
    pub async fn prepare(&self, call: Call) -> Result<Prepared, Failure> {
        let kind = match call.subject {
            Subject::Tool(_) => Kind::Tools,
            Subject::Prompt(_) => Kind::Prompts,
            Subject::Resource(_) | Subject::Method(_) => return self.prepare_with(call, &Listing::default()),
        };
        // Only today's list may refuse a call, or leave it without a definition.
        let from_memory = self.remembered(kind).and_then(|listing| self.prepare_with(call.clone(), &listing).ok());
        match from_memory.filter(|prepared| prepared.definition.is_object()) {
            Some(prepared) => Ok(prepared),
            None => self.prepare_with(call, &*self.list_and_remember(kind).await),
        }
    }

    fn prepare_with(&self, call: Call, listing: &Listing) -> Result<Prepared, Failure> {
        let Call { subject, mut arguments, texts, unchecked } = call;
        let definition = match &subject {
            Subject::Tool(name) => definition(listing, Kind::Tools, name, unchecked)?,
            Subject::Prompt(name) => definition(listing, Kind::Prompts, name, unchecked)?,
            Subject::Resource(_) if !arguments.is_empty() || !texts.is_empty() => {
                return Err(Failure::new(
                    Cause::Input,
                    "A resource takes no arguments.",
                    "Write the values into its URI.",
                ));
            }
            Subject::Method(_) if arguments.get("_meta").is_some_and(|meta| !meta.is_object()) => {
                return Err(Failure::new(Cause::Input, "`_meta` is not an object.", "Make it one, or leave it out."));
            }
            Subject::Resource(_) | Subject::Method(_) => Value::Null,
        };
        let schema = match subject {
            Subject::Prompt(_) if definition.is_object() => prompt_schema(&definition),
            _ => definition["inputSchema"].clone(),
        };
        for (name, text) in texts {
            let value = typed(&schema, parameter(&schema, &name).unwrap_or(&Value::Null), &text);
            arguments.insert(name, value);
        }
        if schema.is_object() && !unchecked {
            self.check_arguments(subject.name(), &schema, &arguments)?;
        }
        Ok(Prepared { subject, arguments, definition })
    }

    fn check_arguments(&self, name: &str, schema: &Value, arguments: &Map<String, Value>) -> Result<(), Failure> {
        let unknown = arguments.keys().find(|key| schema["properties"].is_object() && parameter(schema, key).is_none());
        let unknown = unknown.map(|key| {
            let known = schema["properties"].as_object().into_iter().flat_map(|all| all.keys().map(String::as_str));
            format!("{name} has no parameter `{key}`. {}", suggestion(key, known).unwrap_or_default())
                .trim_end()
                .to_owned()
        });
        let violations = schema::violations(schema, &arguments.clone().into()).unwrap_or_else(|why| {
            let why = self.log().quote(&why);
            self.log().warn("input-schema", || format!("The arguments were not checked against the schema: {why}."));
            Vec::new()
        });
        if !violations.is_empty() {
            let message = format!("The arguments do not fit {name}:\n  {}", violations.join("\n  "));
            let fix = unknown.map_or_else(|| SEND_ANYWAY.to_owned(), |unknown| format!("{unknown} {SEND_ANYWAY}"));
            return Err(Failure::new(Cause::Unfit, message, fix));
        }
        if let Some(unknown) = unknown.filter(|_| schema["additionalProperties"].is_null()) {
            self.log().warn("unknown-argument", || unknown);
        }
        Ok(())
    }
}

fn definition(listing: &Listing, kind: Kind, name: &str, unchecked: bool) -> Result<Value, Failure> {
    let found = listing.all().find(|item| item["name"] == name).cloned();
    match (found, listing.failure.clone()) {
        (Some(definition), _) => Ok(definition),
        (None, Some(failure)) if !unchecked || failure.rpc_error().is_none() => Err(failure),
        (None, _) if unchecked || listing.cut_short => Ok(Value::Null),
        (None, _) => {
            let names = listing.all().filter_map(|item| item["name"].as_str());
            let nearest = suggestion(name, names).unwrap_or_else(|| "`echolot mcp check` lists them.".to_owned());
            let message = format!("The server lists no {} called `{name}`.", kind.noun());
            Err(Failure::new(Cause::Unfit, message, format!("{nearest} {SEND_ANYWAY}")))
        }
    }
}

/// A prompt's arguments are all text.
fn prompt_schema(prompt: &Value) -> Value {
    let arguments = prompt["arguments"].as_array().into_iter().flatten();
    let named = arguments.filter_map(|argument| Some((argument["name"].as_str()?, argument["required"] == true)));
    let properties: Map<_, _> = named.clone().map(|(name, _)| (name.to_owned(), json!({"type": "string"}))).collect();
    let required: Vec<_> = named.filter_map(|(name, required)| required.then_some(name)).collect();
    json!({"type": "object", "properties": properties, "required": required})
}
