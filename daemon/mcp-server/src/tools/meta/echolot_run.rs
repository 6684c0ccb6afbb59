//! The tool `echolot_run`, which runs a saved flow, or one that is given as text.

use echolot_ops::flows::FlowOrder;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::flow_reference;
use crate::calls::ToolContext;
use crate::exit::ToolReply;
use crate::tools::arguments::Object;
use crate::tools::flow_call::{BlockProgress, run_flow};

pub(crate) const DESCRIPTION: &str = "Runs many steps as one call. Source: import {workflow, step, ref} from 'echolot'; \
    export default workflow('N').run([step(ID).with({x: 1}).as('a'), step(ID).with({y: ref('a.body')})])";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// A saved flow.
    path: Option<String>,
    /// Or its text.
    source: Option<String>,
    /// The flow's inputs.
    #[serde(alias = "inputs")]
    input: Option<Object>,
    /// Report progress.
    events: Option<bool>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<ToolReply> {
    let flow = flow_reference(arguments.path, arguments.source)?;
    let inputs = arguments.input.unwrap_or_default().0;
    let progress = if arguments.events == Some(true) { BlockProgress::Reported } else { BlockProgress::Silent };
    run_flow(context, FlowOrder::Anew { flow, inputs, is_trial: false }, progress).await
}
