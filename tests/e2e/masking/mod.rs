//! Credentials that nobody has declared: how they are found, corrected, and handed back.

mod finding;
mod flows;
mod handing_back;
mod paths;

use serde_json::{Value, json};

use crate::support::leaks::ISSUED;
use crate::support::{Agent, World};

const PERMISSIVE: &[&str] = &["--policy", "permissive"];

impl World {
    /// Has the API answer `GET /kept/NAME` with `body`, so that no request or file of the workspace holds that.
    fn keep(&self, name: &str, body: impl ToString) {
        self.api.keep(name, &body.to_string());
    }

    /// Like [`Self::keep`], with a saved request of that name. `more` is the rest of its file.
    fn saved(&self, name: &str, body: impl ToString, more: &str) {
        self.keep(name, body);
        self.request(name, "GET", &format!("/kept/{name}"), more);
    }
}

impl Agent {
    /// The body that the saved request at `path` gets.
    fn body_of(&mut self, path: &str) -> Value {
        self.send(json!({"path": path})).ok()["body"].take()
    }
}

fn is_placeholder(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.starts_with("[REDACTED:") && text.len() == 19)
}

/// An object with a credential of each JSON type.
fn hook() -> Value {
    json!({"name": "a", "secret": ISSUED, "passcode": 73_920_418})
}
