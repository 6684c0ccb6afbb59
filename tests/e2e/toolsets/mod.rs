//! The toolsets that edit a workspace.

mod items;
mod limits;
mod reach;

use serde_json::Value;

use crate::support::{Agent, Mode, World};

impl World {
    /// Connects an agent that has every toolset, and writes without asking.
    fn editor(&self) -> Agent {
        self.agent(&["--toolsets", "all", "--policy", "permissive"])
    }

    /// Makes a call and allows it. Returns the question and the result.
    fn approve(&self, agent: &mut Agent, tool: &str, arguments: Value) -> (Value, Value) {
        let call = agent.begin_call(tool, arguments);
        (self.answer(&["allow"]), agent.end_call(call).ok())
    }
}

#[test]
fn every_tool_passes_our_own_quality_check() {
    let world = World::new(Mode::Headless);
    let serve = [env!("CARGO_BIN_EXE_echolot"), "mcp", "serve", "--toolsets", "all"];
    let report = world.run(&[&["mcp", "check", "--quality", "--json", "--"], &serve[..]].concat()).json();
    assert!(report["tools"].as_array().unwrap().iter().any(|tool| tool["name"] == "delete_history"));
    let findings = report["quality"]["findings"].as_array().unwrap();
    let about_tools: Vec<_> =
        findings.iter().filter(|finding| finding["severity"] != "note" && !finding["tool"].is_null()).collect();
    assert!(about_tools.is_empty(), "{about_tools:#?}");
}
