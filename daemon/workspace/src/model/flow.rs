//! Reads a flow's TOML file. What its blocks mean is not known here.

use echolot_proto::flow::{Block, Definition, Input, InputType, Offer, Wire};

use crate::table::TableReader;

const INPUT_TYPES: &[(&str, InputType)] = &[
    ("any", InputType::Any),
    ("text", InputType::Text),
    ("number", InputType::Number),
    ("bool", InputType::Bool),
    ("object", InputType::Object),
    ("list", InputType::List),
    ("secret", InputType::Secret),
    // These are the names that JSON Schema has for the same types.
    ("string", InputType::Text),
    ("integer", InputType::Number),
    ("boolean", InputType::Bool),
    ("array", InputType::List),
];

pub(crate) fn read_flow(table: &mut TableReader) -> Definition {
    table.allow(&["groups", "notes"]);
    for trigger in ["schedule", "webhook"] {
        if table.has(trigger) {
            let message = format!("`[{trigger}]` has no effect: Echolot never starts a flow by itself.");
            table.warning(trigger, message, "Remove it, and have a scheduler or CI call `echolot flow run`.");
        }
    }
    Definition {
        name: table.text("name").unwrap_or_default(),
        description: table.text("description"),
        mcp: table.table("mcp", read_offer),
        inputs: table.list("inputs", read_input),
        returns: table.schema("returns"),
        blocks: table.list("blocks", read_block),
        wires: table.list("wires", read_wire),
    }
}

fn read_offer(table: &mut TableReader) -> Offer {
    Offer { tool: table.text("tool"), description: table.text("description") }
}

fn read_input(table: &mut TableReader) -> Input {
    Input {
        name: table.required_text("name").trim().to_owned(),
        kind: table.choice("type", INPUT_TYPES).unwrap_or_default(),
        description: table.text("description"),
        default: table.json("default"),
        required: table.flag("required").unwrap_or(false),
        schema: table.schema("schema"),
        line: table.line(),
    }
}

fn read_block(table: &mut TableReader) -> Block {
    table.allow(&["position"]);
    let settings = table.table("settings", |settings| settings.whole()).unwrap_or_default();
    Block {
        id: table.required_text("id").trim().to_owned(),
        kind: table.required_text("kind").trim().to_lowercase().replace(['_', ' '], "-"),
        title: table.text("title"),
        paused: table.flag("paused").unwrap_or(false),
        settings: settings.values,
        line: table.line(),
        setting_lines: settings.lines,
    }
}

fn read_wire(table: &mut TableReader) -> Wire {
    Wire {
        from: table.required_text("from").trim().to_owned(),
        to: table.required_text("to").trim().to_owned(),
        line: table.line(),
    }
}
