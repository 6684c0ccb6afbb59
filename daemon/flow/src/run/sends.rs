//! The blocks that send: `request`, `poll` and `tool`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use echolot_proto::text::count;
use echolot_proto::{Code, Error, Result};
use serde_json::{Map, Value};

use super::block::RunningBlock;
use super::block_end::BlockEnd;
use crate::SendOutcome;
use crate::graph::RequestSettings;
use crate::template::ValueTemplate;

/// The error statuses with which servers say "not yet", so that a poll goes on.
const NOT_YET_STATUSES: [u64; 7] = [400, 404, 409, 425, 428, 429, 503];
/// A success and an error that no server gives. A condition that holds for both does not single out an error status.
const OTHER_STATUSES: [u64; 2] = [200, 599];
/// An object with all of these members is taken for a response.
const RESPONSE_MEMBERS: [&str; 4] = ["status", "headers", "body", "time"];

pub(super) async fn request(block: &RunningBlock<'_>, settings: &RequestSettings) -> Result<BlockEnd> {
    let outcome = send(block, settings).await?;
    Ok(leave("success", outcome))
}

pub(super) async fn call_tool(
    block: &RunningBlock<'_>,
    capability: &str,
    arguments: Option<&ValueTemplate>,
) -> Result<BlockEnd> {
    let arguments = match arguments {
        Some(arguments) => block.fill_object(arguments)?,
        None => incoming_members(block).unwrap_or_default(),
    };
    let _turn = block.unless_halted(block.run.sending.acquire()).await?;
    let outcome = block.run.effects.invoke(capability, arguments, &block.node().secret_paths, &block.state).await?;
    Ok(leave("result", outcome))
}

/// Sends a request again and again, until the condition `until` holds for its response or `deadline` has passed.
pub(super) async fn poll(
    block: &RunningBlock<'_>,
    settings: &RequestSettings,
    until: &str,
    interval: Duration,
    deadline: Duration,
) -> Result<BlockEnd> {
    let started = Instant::now();
    let mut tries = 0;
    loop {
        let mut outcome = send(block, settings).await?;
        tries += 1;
        outcome.note = outcome.note.map(|note| format!("{note}, at try {tries}"));

        let status = outcome.value["status"].as_u64().unwrap_or_default();
        let is_error_response = status >= 400 && outcome.failure.is_some();
        let holds = match block.holds(until, &Arc::new(outcome.value.clone())).await {
            Ok(holds) => holds,
            // A condition that is written for the expected response may well throw on an error page.
            Err(error) if status >= 400 && error.code == Code::Unresolved => false,
            Err(error) => return Err(error),
        };
        if holds && !is_error_response {
            return Ok(leave("success", outcome));
        }
        if holds && waits_for_status(block, until, &outcome.value).await? {
            return Ok(leave("success", SendOutcome { failure: None, ..outcome }));
        }
        if is_error_response && !NOT_YET_STATUSES.contains(&status) {
            return Ok(leave("fail", outcome));
        }

        let time_left = deadline.saturating_sub(started.elapsed());
        if time_left.is_zero() {
            let tried = format!("{} s and {}", deadline.as_secs_f64(), count(tries, "request"));
            let error = Error::new(Code::Unfit, format!("Timeout: `until` did not hold within {tried}."))
                .hint("Raise `deadline`, or wire the port `timeout`.");
            return Ok(leave("timeout", SendOutcome { failure: None, ..outcome }).with_error(error));
        }
        block.run.sleep(block.frame.instance, interval.min(time_left)).await?;
        block.run.count_block_run()?;
    }
}

/// Whether `until` holds for an error because of its status, as `value.status === 404` does. A condition such as
/// `value.body.state !== "pending"` holds for an error page only by accident.
async fn waits_for_status(block: &RunningBlock<'_>, until: &str, response: &Value) -> Result<bool> {
    for status in OTHER_STATUSES {
        let mut other = response.clone();
        other["status"] = status.into();
        match block.holds(until, &Arc::new(other)).await {
            Ok(true) => {}
            Err(error) if error.code != Code::Unresolved => return Err(error),
            _ => return Ok(true),
        }
    }
    Ok(false)
}

async fn send(block: &RunningBlock<'_>, settings: &RequestSettings) -> Result<SendOutcome> {
    let mut variables = incoming_variables(block);
    if let Some(own) = &settings.variables {
        variables.extend(block.fill_object(own)?);
    }
    let _turn = block.unless_halted(block.run.sending.acquire()).await?;
    block.run.effects.send(&settings.request, variables, &block.node().secret_paths, &block.state).await
}

/// Returns the variables that a request gets by its wire: an object's members, or one value under its port's name.
fn incoming_variables(block: &RunningBlock<'_>) -> Map<String, Value> {
    if let Some(members) = incoming_members(block) {
        return members;
    }
    let mut variables = Map::new();
    if let Some(name) = block.frame.name_of_incoming(block.index) {
        variables.insert(name.to_owned(), Value::clone(&block.value));
    }
    variables
}

/// Returns the members of an incoming object, as variables or arguments. A response and a failure give none: their
/// `status`, `body`, `url` or `code` is not what the next request means by that name.
fn incoming_members(block: &RunningBlock<'_>) -> Option<Map<String, Value>> {
    let members = block.value.as_object()?;
    let is_response = RESPONSE_MEMBERS.iter().all(|name| members.contains_key(*name));
    if is_response || block.frame.is_fed_a_failure(block.index) {
        return Some(Map::new());
    }
    Some(members.clone())
}

/// Leaves by `port`, or by `fail` if the outcome has a failure, whose message the value then gets as `error`.
fn leave(port: &str, outcome: SendOutcome) -> BlockEnd {
    let SendOutcome { mut value, failure, note } = outcome;
    let Some(failure) = failure else { return BlockEnd { note, ..BlockEnd::at(port, value) } };
    if let Value::Object(members) = &mut value {
        members.insert("error".into(), failure.message.as_str().into());
    }
    BlockEnd { note, ..BlockEnd::at("fail", value).with_error(failure) }
}
