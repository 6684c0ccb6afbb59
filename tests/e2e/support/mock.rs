//! A running `mock serve`.

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::Value;

use super::World;

/// A mock server's process, which is killed when this is dropped.
pub struct Mock {
    pub url: String,
    pub warnings: Value,
    pub child: Child,
    events: Lines<BufReader<ChildStdout>>,
}

impl World {
    /// Starts a mock on a free port.
    pub fn mock(&self, name: &str) -> Mock {
        let mut child =
            self.command(&["mock", "serve", name, "--port", "0", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
        let events = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut mock = Mock { url: String::new(), warnings: Value::Null, child, events };
        let mut listening = mock.event();
        mock.url = listening["url"].as_str().unwrap().to_owned();
        mock.warnings = listening["warnings"].take();
        mock
    }
}

impl Mock {
    pub fn event(&mut self) -> Value {
        serde_json::from_str(&self.events.next().expect("the mock has ended").unwrap()).unwrap()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
