//! The capabilities that only compute.

use std::path::Path;
use std::sync::{Arc, Mutex};

use echolot_proto::{Error, Result, lock};
use echolot_query::transform::{TransformJob, TransformWorker};
use serde_json::{Map, Value, json};

use super::{Capability, CapabilitySource, annotations};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Builtin {
    Jsonata,
    ToToon,
    FromToon,
}

/// Runs built-ins one after another, in one process.
#[derive(Clone)]
pub struct Transformer(Arc<Mutex<TransformWorker>>);

impl Builtin {
    pub const ALL: [Self; 3] = [Self::Jsonata, Self::ToToon, Self::FromToon];

    pub fn id(self) -> &'static str {
        ["jsonata.transform", "format-toon.encode", "format-toon.decode"][self as usize]
    }

    pub fn capability(self) -> Capability {
        let text = |description| json!({"type": "string", "description": description});
        let any = |description| json!({"type": ["object", "array", "string", "number", "boolean"], "items": {}, "description": description});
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
        let definition =
            json!({"description": description, "inputSchema": schema, "annotations": annotations(true, false)});
        Capability { id: self.id().into(), name: String::new(), source: CapabilitySource::Builtin(self), definition }
    }

    /// For arguments whose values are not known yet.
    pub fn check_names(self, arguments: &Map<String, Value>) -> Result<()> {
        self.job(arguments.keys().map(|name| (name.clone(), "".into())).collect()).map(drop)
    }

    fn job(self, mut arguments: Map<String, Value>) -> Result<TransformJob> {
        let takes = if self == Self::Jsonata { "`expression` and `payload`" } else { "`payload`" };
        let wrong = |what: &str| {
            Error::usage(format!("Wrong arguments: {what}.")).hint(format!("{} takes {takes}.", self.id()))
        };
        // What people and models guess for it.
        let payload = ["payload", "value", "data", "input", "text"].into_iter().find_map(|name| arguments.remove(name));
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
        arguments.keys().next().map_or(Ok(job), |unknown| Err(wrong(&format!("there is no `{unknown}`"))))
    }
}

impl Transformer {
    pub fn new(program: &Path) -> Self {
        Self(Arc::new(Mutex::new(TransformWorker::new(program.to_owned()))))
    }

    pub async fn run(&self, builtin: Builtin, arguments: Map<String, Value>) -> Result<Value> {
        let (job, worker) = (builtin.job(arguments)?, self.0.clone());
        tokio::task::spawn_blocking(move || lock(&worker).run(&job)).await.map_err(Error::internal)?
    }
}
