use echolot_ops::flows::FlowOrder;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::wanted;
use crate::arguments::Object;
use crate::calls::ToolContext;
use crate::exit::Reply;
use crate::flows;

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

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Reply> {
    let (flow, inputs) = (wanted(arguments.path, arguments.source)?, arguments.input.unwrap_or_default().0);
    flows::run(context, FlowOrder::Anew { flow, inputs, is_trial: false }, arguments.events == Some(true)).await
}
