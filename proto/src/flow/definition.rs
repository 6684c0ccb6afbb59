//! A flow's blocks and wires, from either form of file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::named::named;

/// A flow as a graph of blocks and wires.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub struct Definition {
    pub name: String,
    pub description: Option<String>,
    /// How the flow is offered to agents, if it is a tool for them.
    pub mcp: Option<Offer>,
    pub inputs: Vec<Input>,
    /// A JSON Schema for the flow's output.
    pub returns: Option<Value>,
    pub blocks: Vec<Block>,
    pub wires: Vec<Wire>,
}

/// The name and description under which agents see a flow as a tool.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "FlowOffer"))]
#[serde(default)]
pub struct Offer {
    pub tool: Option<String>,
    pub description: Option<String>,
}

/// An input of a flow, or a field of a question.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub struct Input {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: InputType,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<Value>,
    pub required: bool,
    /// A JSON Schema that says more than the input's type.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<Value>,
    /// The line of the flow's file that declares the input.
    #[serde(skip_serializing)]
    #[cfg_attr(test, ts(skip))]
    pub line: Option<usize>,
}

named! {
    /// The type of value that an [`Input`] takes.
    #[derive(Default)]
    InputType {
        #[default]
        Any = "any",
        Text = "text",
        Number = "number",
        Bool = "bool",
        Object = "object",
        List = "list",
        Secret = "secret",
    }
}

/// One step of a flow.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub struct Block {
    pub id: String,
    pub kind: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// A paused block does not run, and nor does what needs its values.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub paused: bool,
    pub settings: Map<String, Value>,
    /// The line of the flow's file that declares the block.
    #[serde(skip_serializing)]
    #[cfg_attr(test, ts(skip))]
    pub line: Option<usize>,
    /// The line of each setting, by its name.
    #[serde(skip)]
    pub setting_lines: BTreeMap<String, usize>,
}

/// A connection from one block's output to another's input. Each end is written as `block.port`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub struct Wire {
    pub from: String,
    pub to: String,
    #[serde(skip_serializing)]
    #[cfg_attr(test, ts(skip))]
    pub line: Option<usize>,
}
