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

/// Lists a workspace's flows.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ListFlows {
    pub workspace: Location,
}
method!(ListFlows, "flow.list" -> Vec<FlowSummary>);

/// A flow as a list shows it.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FlowSummary {
    pub slug: String,
    pub name: String,
    pub file: String,
    pub description: Option<String>,
    /// The name of the tool that agents know the flow by, if it is offered.
    pub tool: Option<String>,
    pub inputs: Vec<Input>,
    /// Whether the flow's own file is free of errors.
    pub ok: bool,
}

/// Checks a flow without running it.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ValidateFlow {
    pub workspace: Location,
    /// The flow's slug or its file.
    pub flow: String,
}
method!(ValidateFlow, "flow.validate" -> CheckedFlow);

/// What [`ValidateFlow`] read and found.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CheckedFlow {
    pub ok: bool,
    /// The folder that files are relative to.
    pub workspace: PathBuf,
    pub file: String,
    pub diagnostics: Vec<Diagnostic>,
    /// As much of the flow as could be read.
    pub graph: Definition,
}

/// Runs a flow, or runs an earlier run again.
#[derive(Serialize, Deserialize)]
pub struct RunFlow {
    pub workspace: Location,
    pub start: Start,
    /// The environment to run in. For a rerun, the default is that of the earlier run.
    pub environment: Option<String>,
    /// Whether somebody will answer a [`FlowEvent::Question`].
    pub can_answer: bool,
    /// Runs MCP servers that nobody reviewed. Only a headless host accepts it.
    pub trust: bool,
}
method!(RunFlow, "flow.run" -> RunReport, FlowEvent);

/// Where a run begins.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Start {
    /// A new run, with each input as it was typed.
    Anew { flow: String, inputs: Vec<Pair> },
    /// A rerun from the blocks in `from`. Without any, it goes on where `run` stopped.
    Again { run: String, from: Vec<String> },
}

/// What the host reports while a flow runs.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FlowEvent {
    Started(RunSummary),
    /// A block's run, without its input and output.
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

/// What a block asks of a person.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FlowQuestion {
    pub block: String,
    pub message: String,
    #[serde(flatten)]
    pub wants: Wants,
}

/// The kind of answer that a [`FlowQuestion`] waits for.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Wants {
    /// Values for some fields. `problems` says what was wrong with the previous answer.
    Fields {
        fields: Vec<Input>,
        problems: Vec<String>,
    },
    Approval,
    /// The person has to do something elsewhere. Without `waits`, the flow notices by itself when it can go on.
    Attention {
        code: Option<String>,
        link: Option<String>,
        waits: bool,
    },
}

/// Answers the [`FlowEvent::Question`] with this id.
#[derive(Serialize, Deserialize)]
pub struct AnswerFlow {
    pub id: String,
    pub answer: FlowAnswer,
}
method!(AnswerFlow, "flow.answer" -> ());

/// A person's answer to a [`FlowQuestion`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FlowAnswer {
    /// The person agrees, and gives the fields' values if there are any.
    Yes(Map<String, Value>),
    No,
}

/// Lists the runs of one flow or of all, the latest first.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ListRuns {
    pub workspace: Location,
    pub flow: Option<String>,
}
method!(ListRuns, "flow.runs" -> Vec<RunSummary>);

/// Reads the journal of a run.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ShowRun {
    pub workspace: Location,
    pub run: String,
}
method!(ShowRun, "flow.show" -> Journal);
