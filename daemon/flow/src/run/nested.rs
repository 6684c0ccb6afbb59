//! The block that calls another flow.

use echolot_proto::flow::{Input, InputType};
use echolot_proto::{Code, Error, Result};
use serde_json::{Map, Value};

use super::block::RunningBlock;
use super::block_end::BlockEnd;
use super::instance::FlowInstance;
use super::names::NamedResult;
use crate::inputs::{InputTyping, complete};
use crate::template::ValueTemplate;

/// Runs the flow of this name as a part of the same run, and leaves with its output.
pub(super) async fn call_flow(
    block: &RunningBlock<'_>,
    name: &str,
    arguments: Option<&ValueTemplate>,
) -> Result<BlockEnd> {
    let flow = block.run.library.called(name)?;
    let inputs = input_values(block, &flow.definition.inputs, arguments)?;
    block.run.effects.enter_flow(&flow.file, &inputs).await?;
    let instance = FlowInstance::new(flow, inputs, block.frame.instance.halt.child_token());
    let within = format!("{}/", block.key());
    let (result, mut lane) = block.run.run_flow(&instance, within.clone(), block.state.lane()).await;
    // The caller inherits the flow's captures and cookies, but not the names of its results.
    lane.forget::<NamedResult>(&within);
    block.state.join(lane);
    let output = result.map_err(|failure| failure.to_error())?;
    Ok(BlockEnd::at(&block.node().outputs[0], output))
}

/// Returns a value for each input of the called flow. A secret that is not given comes from the workspace.
fn input_values(
    block: &RunningBlock<'_>,
    inputs: &[Input],
    arguments: Option<&ValueTemplate>,
) -> Result<Map<String, Value>> {
    let mut given = match arguments {
        Some(arguments) => block.fill_object(arguments)?,
        None => inputs_in(&block.value, inputs),
    };
    for input in inputs.iter().filter(|input| input.kind == InputType::Secret) {
        if given.get(&input.name).is_none_or(Value::is_null)
            && let Some(mask) = block.run.effects.secret(&input.name, None)?
        {
            given.insert(input.name.clone(), mask);
        }
    }
    complete(inputs, given, InputTyping::Loosely, "input").map_err(|error| Error { code: Code::Unfit, ..error })
}

/// Takes the members of an incoming object that are named like inputs. Any other value goes to a flow's only input.
fn inputs_in(incoming: &Value, inputs: &[Input]) -> Map<String, Value> {
    if let [only] = inputs
        && incoming.get(&only.name).is_none()
        && (!incoming.is_object() || only.required)
    {
        return Map::from_iter([(only.name.clone(), incoming.clone())]);
    }
    let mut given = Map::new();
    for input in inputs {
        if let Some(value) = incoming.get(&input.name) {
            given.insert(input.name.clone(), value.clone());
        }
    }
    given
}
