//! Flows, and the short notation in which these tests write them.

mod agents;
mod blocks;
mod checking;
mod fluent;
mod journals;
mod lanes;
mod limits;
mod outcomes;
mod questions;
mod repeats;
mod reruns;
mod rounds;
mod secrets;
mod stale_captures;

use serde_json::Value;

use crate::support::{Output, World};

/// Each line of `blocks` is an id, a kind, and the inside of its settings' table. Each word of `wires` is
/// `block.port>block.port`.
pub fn toml(head: &str, blocks: &str, wires: &str) -> String {
    let block = |line: &str| {
        let mut words = line.trim().splitn(3, ' ');
        let id = words.next().unwrap_or_default();
        let kind = words.next().unwrap_or_default();
        let settings = words.next().unwrap_or_default();
        format!("[[blocks]]\nid = \"{id}\"\nkind = \"{kind}\"\nsettings = {{ {settings} }}\n")
    };
    let wire = |(from, to)| format!("[[wires]]\nfrom = \"{from}\"\nto = \"{to}\"\n");
    let blocks: String = blocks.lines().filter(|line| !line.trim().is_empty()).map(block).collect();
    let wires: String = wires.split_whitespace().map(|word| wire(word.split_once('>').unwrap())).collect();
    format!("{head}\n{blocks}{wires}")
}

impl World {
    pub fn flow(&self, slug: &str, head: &str, blocks: &str, wires: &str) {
        self.write(&format!("flows/{slug}.flow.toml"), toml(head, blocks, wires));
    }

    /// Saves the flow `it`, and runs it.
    fn run_blocks(&self, blocks: &str, wires: &str) -> Output {
        self.flow("it", "", blocks, wires);
        self.run(&["flow", "run", "it"])
    }

    #[track_caller]
    fn output_of(&self, blocks: &str, wires: &str) -> Value {
        self.run_blocks(blocks, wires).is(0, &[]).json()["output"].take()
    }

    fn last_journal(&self) -> Value {
        self.run(&["flow", "show", "last", "--json"]).is(0, &[]).json()
    }
}
