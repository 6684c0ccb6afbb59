//! A flow's TOML file. What its blocks mean is not known here.

use echolot_proto::flow::{Block, Definition, Input, InputType, Offer, Wire};

use crate::table::Table;

const TYPES: &[(&str, InputType)] = &[
    ("any", InputType::Any),
    ("text", InputType::Text),
    ("number", InputType::Number),
    ("bool", InputType::Bool),
    ("object", InputType::Object),
    ("list", InputType::List),
    ("secret", InputType::Secret),
    // As JSON Schema has them.
    ("string", InputType::Text),
    ("integer", InputType::Number),
    ("boolean", InputType::Bool),
    ("array", InputType::List),
];

pub(crate) fn read_flow(table: &mut Table) -> Definition {
    table.allow(&["groups", "notes"]);
    for trigger in ["schedule", "webhook"] {
        if table.has(trigger) {
            let message = format!("`[{trigger}]` has no effect: Echolot never starts a flow by itself.");
            table.warning(trigger, message, "Remove it, and have a scheduler or CI call `echolot flow run`.");
        }
    }
    let offer = |table: &mut Table| Offer { tool: table.text("tool"), description: table.text("description") };
    Definition {
        name: table.text("name").unwrap_or_default(),
        description: table.text("description"),
        mcp: table.table("mcp", offer),
        inputs: table.list("inputs", read_input),
        returns: table.schema("returns"),
        blocks: table.list("blocks", read_block),
        wires: table.list("wires", read_wire),
    }
}

fn read_input(table: &mut Table) -> Input {
    Input {
        name: table.required_text("name").trim().to_owned(),
        kind: table.choice("type", TYPES).unwrap_or_default(),
        description: table.text("description"),
        default: table.json("default"),
        required: table.flag("required").unwrap_or(false),
        schema: table.schema("schema"),
        line: table.line(),
    }
}

fn read_block(table: &mut Table) -> Block {
    table.allow(&["position"]);
    let (settings, setting_lines) = table.table("settings", |table| table.whole()).unwrap_or_default();
    Block {
        id: table.required_text("id").trim().to_owned(),
        kind: table.required_text("kind").trim().to_lowercase().replace(['_', ' '], "-"),
        title: table.text("title"),
        paused: table.flag("paused").unwrap_or(false),
        settings,
        line: table.line(),
        setting_lines,
    }
}

fn read_wire(table: &mut Table) -> Wire {
    let mut end = |key| table.required_text(key).trim().to_owned();
    Wire { from: end("from"), to: end("to"), line: table.line() }
}
