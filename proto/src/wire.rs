//! Newline-delimited JSON-RPC 2.0. A call gets any number of `event` notifications, then one answer.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Code, Error, Result};

/// The longest line on a control connection.
pub const MAX_FRAME: usize = 128 << 20;

/// JSON-RPC's error code for wrong parameters. Echolot's own [`Code`] travels in the error's `data`.
const INVALID_PARAMS: i32 = -32602;
/// JSON-RPC's error code for every other failure.
const SERVER_ERROR: i32 = -32000;

/// A call to the host. The implementing type is its parameters.
pub trait Method: Serialize + DeserializeOwned + Send + 'static {
    /// The method's name on the wire.
    const NAME: &'static str;
    type Output: Serialize + DeserializeOwned + Send;
    /// What the host sends while the call runs; `()` for nothing.
    type Event: Serialize + DeserializeOwned + Send;
}

/// Implements [`Method`]: `method!(Params, "name" -> Output)`, with `, Event` after it for a call that streams.
macro_rules! method {
    ($params:ty, $name:literal -> $output:ty) => {
        $crate::wire::method!($params, $name -> $output, ());
    };
    ($params:ty, $name:literal -> $output:ty, $event:ty) => {
        impl $crate::Method for $params {
            const NAME: &'static str = $name;
            type Output = $output;
            type Event = $event;
        }
    };
}
pub(crate) use method;

/// One line of a control connection.
#[derive(Debug, PartialEq)]
pub enum Frame {
    Call {
        id: u64,
        method: String,
        params: Value,
    },
    Event {
        id: u64,
        event: Value,
    },
    /// The end of a call. It has no id when it answers a line that could not be read.
    Answer {
        id: Option<u64>,
        outcome: Result<Value>,
    },
}

impl Frame {
    pub fn parse(line: &[u8]) -> Result<Self> {
        let mut raw: RawFrame = serde_json::from_slice(line).map_err(unreadable)?;
        match (raw.method, raw.id) {
            (Some(method), Some(id)) => Ok(Self::Call { id, method, params: raw.params }),
            (Some(_), None) => match raw.params["id"].as_u64() {
                Some(id) => Ok(Self::Event { id, event: raw.params["event"].take() }),
                None => Err(unreadable("a call needs a numeric id")),
            },
            (None, id) => match raw.error {
                Some(error) => Ok(Self::Answer { id, outcome: Err(error.data) }),
                None => Ok(Self::Answer { id, outcome: Ok(raw.result) }),
            },
        }
    }

    /// The frame as one line, with its newline.
    pub fn into_line(self) -> String {
        let message = match self {
            Self::Call { id, method, params } => {
                json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
            }
            Self::Event { id, event } => return event_line(id, &event).unwrap_or_default(),
            Self::Answer { id, outcome: Ok(result) } => {
                // The result is moved in afterwards, since `json!` would copy it.
                let mut message = json!({"jsonrpc": "2.0", "id": id});
                message["result"] = result;
                message
            }
            Self::Answer { id, outcome: Err(error) } => {
                let code = if error.code == Code::Usage { INVALID_PARAMS } else { SERVER_ERROR };
                json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": error.message, "data": error}})
            }
        };
        serde_json::to_string(&message).unwrap_or_default() + "\n"
    }
}

/// The members that any kind of frame may have.
#[derive(Deserialize)]
struct RawFrame {
    id: Option<u64>,
    method: Option<String>,
    #[serde(default)]
    params: Value,
    #[serde(default)]
    result: Value,
    error: Option<RawError>,
}

/// A JSON-RPC error, whose `data` is Echolot's own.
#[derive(Deserialize)]
struct RawError {
    data: Error,
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::usage(format!("Unreadable message: {cause}."))
}

/// The line of a [`Frame::Event`]. A call may have thousands, so they are written without a [`Value`] in between.
pub fn event_line(id: u64, event: &impl Serialize) -> Result<String> {
    let event = serde_json::to_string(event).map_err(not_json)?;
    Ok(format!(r#"{{"jsonrpc":"2.0","method":"event","params":{{"id":{id},"event":{event}}}}}"#) + "\n")
}

/// Turns a call's parameters or its output into JSON.
pub fn encode(value: impl Serialize) -> Result<Value> {
    serde_json::to_value(value).map_err(not_json)
}

/// The error for a value that JSON cannot hold, such as a path that is not UTF-8.
fn not_json(cause: serde_json::Error) -> Error {
    Error::usage(format!("This cannot be sent as JSON: {cause}."))
}

/// Reads a call's parameters, output or event. A failure means that the two sides are of different versions.
pub fn decode<T: DeserializeOwned>(value: Value) -> Result<T> {
    typed(&value).map_err(|cause| {
        Error::new(Code::Unsupported, format!("The CLI and the daemon do not understand each other: {cause}."))
            .hint("After an upgrade, run `echolot daemon restart`.")
    })
}

/// Reads a type from a `Value`. It tries again by way of text, since straight from a `Value` serde takes no whole
/// number of 65 to 128 bits inside a tagged or flattened type.
pub fn typed<T: DeserializeOwned>(value: &Value) -> serde_json::Result<T> {
    match T::deserialize(value) {
        Ok(typed) => Ok(typed),
        Err(first_failure) => serde_json::from_str(&value.to_string()).map_err(|_| first_failure),
    }
}

#[cfg(test)]
mod fuzz;
