//! The limits in the manual that no other test meets on its way, each passed by as little as it takes.

mod agents;
mod checks;
mod daemon;
mod flow_runs;
mod flows;
mod imports;
mod mocks;
mod reports;
mod requests;
mod scripts;
mod servers;
mod sign_in;
mod specs;

use serde_json::Value;

use crate::support::World;

/// One byte more than a file, a body or a value may have.
const OVER_16_MB: usize = 16_000_001;

/// Joins the `item` for each number below `count`, with `separator` between them.
fn numbered(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

/// Asserts that the longest run of `~` in `text` has been cut to `length` characters, of which the last is an ellipsis.
#[track_caller]
fn assert_cut(text: impl ToString, length: usize) {
    assert_eq!(text.to_string().split(|character| character != '~').map(str::len).max(), Some(length - 1));
}

/// Writes `tools` to a file, and returns the word that makes the fixture list them.
fn tools_file(world: &World, tools: Value) -> String {
    let file = world.path().join("tools.json");
    std::fs::write(&file, tools.to_string()).unwrap();
    format!("tools={}", file.display())
}
