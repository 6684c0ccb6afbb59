//! Listing, checking and running flows.

mod definition;
mod journal;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use definition::{Block, Definition, Input, InputType, Offer, Wire};
pub use journal::{Alteration, BlockRun, Journal, RunReport, RunSummary, SetCookie, Status};

use crate::send::Pair;
use crate::wire::method;
use crate::workspace::{Diagnostic, Location};

#[derive(Serialize, Deserialize)]
pub struct ListFlows {
    pub workspace: Location,
}
method!(ListFlows, "flow.list" -> Vec<FlowSummary>);

#[derive(Debug, Serialize, Deserialize)]
pub struct FlowSummary {
    pub slug: String,
    pub name: String,
    pub file: String,
    pub description: Option<String>,
    /// The tool that agents know it by, if it is offered.
    pub tool: Option<String>,
    pub inputs: Vec<Input>,
    /// False if its own file has an error.
    pub ok: bool,
}

#[derive(Serialize, Deserialize)]
pub struct ValidateFlow {
    pub workspace: Location,
    /// A slug or a file.
    pub flow: String,
}
method!(ValidateFlow, "flow.validate" -> CheckedFlow);

#[derive(Debug, Serialize, Deserialize)]
pub struct CheckedFlow {
    pub ok: bool,
    /// The folder that files are relative to.
    pub workspace: PathBuf,
    pub file: String,
    pub diagnostics: Vec<Diagnostic>,
    /// As much as could be read.
    pub graph: Definition,
}

#[derive(Serialize, Deserialize)]
pub struct RunFlow {
    pub workspace: Location,
    pub start: Start,
    /// For a rerun, the default is that of the earlier run.
    pub environment: Option<String>,
    /// Whether somebody will answer a [`FlowEvent::Question`].
    pub can_answer: bool,
    /// Runs MCP servers that nobody reviewed. Only a headless host accepts it.
    pub trust: bool,
}
method!(RunFlow, "flow.run" -> RunReport, FlowEvent);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Start {
    /// Each input is as it was typed.
    Anew { flow: String, inputs: Vec<Pair> },
    /// Without `from`, it goes on where `run` stopped.
    Again { run: String, from: Vec<String> },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FlowEvent {
    Started(RunSummary),
    /// Without its input and output.
    Block(Box<BlockRun>),
    Display {
        block: String,
        value: Value,
    },
    Question {
        id: String,
        question: FlowQuestion,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FlowQuestion {
    pub block: String,
    pub message: String,
    #[serde(flatten)]
    pub wants: Wants,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Wants {
    /// `problems` says what was wrong with the previous answer.
    Fields {
        fields: Vec<Input>,
        problems: Vec<String>,
    },
    Approval,
    /// Without `waits`, the flow notices by itself when it can go on.
    Attention {
        code: Option<String>,
        link: Option<String>,
        waits: bool,
    },
}

#[derive(Serialize, Deserialize)]
pub struct AnswerFlow {
    pub id: String,
    pub answer: FlowAnswer,
}
method!(AnswerFlow, "flow.answer" -> ());

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FlowAnswer {
    /// With the fields, if there are any.
    Yes(Map<String, Value>),
    No,
}

/// The latest first.
#[derive(Serialize, Deserialize)]
pub struct ListRuns {
    pub workspace: Location,
    pub flow: Option<String>,
}
method!(ListRuns, "flow.runs" -> Vec<RunSummary>);

#[derive(Serialize, Deserialize)]
pub struct ShowRun {
    pub workspace: Location,
    pub run: String,
}
method!(ShowRun, "flow.show" -> Journal);
