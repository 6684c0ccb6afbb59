//! A workspace is accepted, and not trusted: what its files gain later waits for a person.

mod edits;
mod persons;
mod records;

use serde_json::{Value, json};

use crate::support::{Api, Mode, World};

const PERMISSIVE: &[&str] = &["--policy", "permissive"];

fn ping() -> Value {
    json!({"path": "ping"})
}

impl World {
    /// Makes a world whose token is stored, which is its first sight. Its workspace has an id.
    fn accepted(mode: Mode) -> Self {
        let mut world = Self::new(mode);
        world.edit("workspace.toml", "echolot = 1", "echolot = 1\nid = \"5d1c3f0e-7a42-4c0b-9d55-0a6e2b8c4f11\"");
        world.store_token();
        world
    }

    /// Points every request at another server, and returns that.
    fn edit_host(&self) -> Api {
        let stranger = Api::start();
        self.edit("workspace.toml", &self.api.url, &stranger.url);
        stranger
    }
}
