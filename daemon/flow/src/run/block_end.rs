//! How a block ended: the ports that it left by, and its failure if it had one.

use std::sync::Arc;

use echolot_proto::{Code, Error};
use serde_json::{Value, json};

/// The output ports that have a value, each with that value. The first is the block's result.
pub(super) type PortValues = Vec<(String, Arc<Value>)>;

/// What a block's action gives back.
#[derive(Default)]
pub(super) struct BlockEnd {
    pub ports: PortValues,
    /// The block's failure, which fails the run unless one of `ports` is wired.
    pub error: Option<Error>,
    /// A few words for the block's line in the journal.
    pub note: Option<String>,
}

impl BlockEnd {
    /// Leaves by one port.
    pub fn at(port: &str, value: impl Into<Arc<Value>>) -> Self {
        Self { ports: vec![(port.to_owned(), value.into())], ..Self::default() }
    }

    /// Leaves with an object at `port`, and with each of its members at a port of that member's name.
    pub fn spread(port: &str, object: Arc<Value>) -> Self {
        let mut end = Self::at(port, object.clone());
        if let Value::Object(members) = &*object {
            for (name, member) in members {
                end.ports.push((name.clone(), Arc::new(member.clone())));
            }
        }
        end
    }

    /// Leaves by `fail`. A limit, a refusal or a cancellation has no port, since no flow may work its way around one.
    pub fn of_error(error: Error) -> Self {
        if matches!(error.code, Code::Limit | Code::Refused | Code::Denied | Code::Cancelled | Code::Conflict) {
            return Self::default().with_error(error);
        }
        Self::at("fail", json!({"error": error.message, "code": error.code})).with_error(error)
    }

    pub fn with_note(self, note: impl Into<String>) -> Self {
        Self { note: Some(note.into()), ..self }
    }

    pub fn with_error(self, error: Error) -> Self {
        Self { error: Some(error), ..self }
    }
}
