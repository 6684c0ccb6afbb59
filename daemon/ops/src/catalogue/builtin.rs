//! The capabilities that only compute.

use std::path::Path;
use std::sync::{Arc, Mutex};

use echolot_common::spawn_blocking_in_span;
use echolot_proto::{Error, Result, lock};
use echolot_query::transform::{TransformJob, TransformWorker};
use serde_json::{Map, Value, json};

use super::{Capability, CapabilitySource, ToolHints, annotations};

/// The names under which a payload is taken: its own, and what people and models guess for it.
const PAYLOAD_NAMES: [&str; 5] = ["payload", "value", "data", "input", "text"];

/// A tool that transforms its arguments, and neither reads nor sends anything.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Builtin {
    Jsonata,
    ToToon,
    FromToon,
}

impl Builtin {
    pub const ALL: [Self; 3] = [Self::Jsonata, Self::ToToon, Self::FromToon];

    pub fn id(self) -> &'static str {
        match self {
            Self::Jsonata => "jsonata.transform",
            Self::ToToon => "format-toon.encode",
            Self::FromToon => "format-toon.decode",
        }
    }

    /// Describes the built-in as a tool.
    pub fn capability(self) -> Capability {
        let text = |description| json!({"type": "string", "description": description});
        let json_types = ["object", "array", "string", "number", "boolean"];
        let any = |description| json!({"type": json_types, "items": {}, "description": description});
        let (description, properties) = match self {
            Self::Jsonata => (
                "Reshapes JSON with a JSONata expression.",
                json!({"expression": text("Such as $sum(items.price)."), "payload": any("The JSON.")}),
            ),
            Self::ToToon => {
                ("Writes JSON as TOON text, which takes fewer tokens.", json!({"payload": any("The JSON.")}))
            }
            Self::FromToon => ("Parses TOON text back into a JSON value.", json!({"payload": text("The TOON.")})),
        };
        let required: Vec<_> = properties.as_object().into_iter().flat_map(Map::keys).collect();
        let schema = json!({"type": "object", "properties": properties, "required": required});
        let annotations = annotations(ToolHints { only_reads: true, reaches_out: false });
        let definition = json!({"description": description, "inputSchema": schema, "annotations": annotations});
        Capability { id: self.id().into(), name: String::new(), source: CapabilitySource::Builtin(self), definition }
    }

    /// Checks the names of arguments whose values are not known yet.
    pub fn check_names(self, arguments: &Map<String, Value>) -> Result<()> {
        let blank_arguments = arguments.keys().map(|name| (name.clone(), "".into())).collect();
        self.job(blank_arguments)?;
        Ok(())
    }

    fn job(self, mut arguments: Map<String, Value>) -> Result<TransformJob> {
        let takes = if self == Self::Jsonata { "`expression` and `payload`" } else { "`payload`" };
        let wrong = |what: &str| {
            Error::usage(format!("Wrong arguments: {what}.")).hint(format!("{} takes {takes}.", self.id()))
        };
        let payload = PAYLOAD_NAMES.into_iter().find_map(|name| arguments.remove(name));
        let job = match (self, payload) {
            (Self::Jsonata, payload) => match arguments.remove("expression") {
                Some(Value::String(expression)) => {
                    TransformJob::Jsonata { expression, payload: payload.unwrap_or_default() }
                }
                _ => return Err(wrong("`expression` must be text")),
            },
            (_, None) => return Err(wrong("`payload` is missing")),
            (Self::ToToon, Some(payload)) => TransformJob::ToToon(payload),
            (Self::FromToon, Some(Value::String(text))) => TransformJob::FromToon(text),
            (Self::FromToon, Some(_)) => return Err(wrong("`payload` must be text")),
        };
        if let Some(unknown) = arguments.keys().next() {
            return Err(wrong(&format!("there is no `{unknown}`")));
        }
        Ok(job)
    }
}

/// Runs built-ins one after another, in one child process.
#[derive(Clone)]
pub struct BuiltinRunner(Arc<Mutex<TransformWorker>>);

impl BuiltinRunner {
    /// `program` is the running binary, which is started as the child on first use.
    pub fn new(program: &Path) -> Self {
        Self(Arc::new(Mutex::new(TransformWorker::new(program.to_owned()))))
    }

    pub async fn run(&self, builtin: Builtin, arguments: Map<String, Value>) -> Result<Value> {
        let job = builtin.job(arguments)?;
        let worker = self.0.clone();
        spawn_blocking_in_span(move || lock(&worker).run(&job)).await.map_err(Error::internal)?
    }
}
