//! A flow's blocks and wires, from either form of file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::policy::named;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Definition {
    pub name: String,
    pub description: Option<String>,
    /// Set if it is a tool for agents.
    pub mcp: Option<Offer>,
    pub inputs: Vec<Input>,
    /// A JSON Schema for its output.
    pub returns: Option<Value>,
    pub blocks: Vec<Block>,
    pub wires: Vec<Wire>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Offer {
    pub tool: Option<String>,
    pub description: Option<String>,
}

/// An input of a flow, or a field of a question.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Input {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: InputType,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<Value>,
    pub required: bool,
    /// A JSON Schema that says more than its type.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema: Option<Value>,
    #[serde(skip_serializing)]
    pub line: Option<usize>,
}

named! {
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

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Block {
    pub id: String,
    pub kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// It does not run, and nor does what needs its values.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub paused: bool,
    pub settings: Map<String, Value>,
    #[serde(skip_serializing)]
    pub line: Option<usize>,
    #[serde(skip)]
    pub setting_lines: BTreeMap<String, usize>,
}

/// Each end is `block.port`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Wire {
    pub from: String,
    pub to: String,
    #[serde(skip_serializing)]
    pub line: Option<usize>,
}
