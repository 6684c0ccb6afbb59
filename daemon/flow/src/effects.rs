use async_trait::async_trait;
use echolot_proto::flow::{BlockRun, FlowAnswer, FlowEvent, FlowQuestion};
use echolot_proto::{Error, Result};
use serde_json::{Map, Value};

use crate::{BlockState, Lane};

/// All that a run does besides computing. Blocks call these side by side.
#[async_trait]
pub trait Effects: Sync {
    /// `secret_paths` lead to what the flow will keep of the response as a secret.
    async fn send(
        &self,
        request: &str,
        variables: Map<String, Value>,
        secret_paths: &[String],
        block: &BlockState,
    ) -> Result<Outcome>;

    async fn invoke(
        &self,
        capability: &str,
        arguments: Map<String, Value>,
        secret_paths: &[String],
        block: &BlockState,
    ) -> Result<Outcome>;

    /// Whether `capability` is a saved request, whose arguments are its variables.
    fn is_request(&self, capability: &str) -> bool;

    /// `None` when there is nobody to ask. Dropping the future withdraws the question.
    async fn ask(&self, question: FlowQuestion) -> Result<Option<FlowAnswer>>;

    /// `announced` is the path of its [`crate::Use::File`]. Returns the file's path in the workspace.
    async fn write(&self, announced: &str, path: &str, text: String) -> Result<String>;

    async fn notify(&self, title: &str, message: &str);

    /// A workspace's variable, or a dynamic value such as `$uuid`. `None` if there is no such variable.
    fn variable(&self, expression: &str, block: &BlockState) -> Result<Option<Value>>;

    /// Returns the value as the flow may see it from now on.
    fn set_variable(&self, name: &str, value: &Value, keep: Keep, secret: bool, block: &BlockState) -> Result<Value>;

    /// The mask for `given`, or else for the workspace's secret of that name, if that has a value.
    fn secret(&self, name: &str, given: Option<&str>) -> Result<Option<Value>>;

    /// Brings back the captures and cookies that a block got in the earlier run.
    fn restore(&self, earlier: &BlockRun, block: &BlockState) -> Result<()>;

    /// Called when a block has ended. What its request should have captured and did not has no value from then on.
    fn withhold_missed_captures(&self, callee: Callee, block: &BlockState);

    /// Called when the run has ended, with the lanes of all its blocks joined.
    fn conclude(&self, lane: &Lane);

    /// Makes a value fit to be stored or shown. Says whether it masked what the flow could see.
    fn redact(&self, value: &mut Value) -> bool;

    fn report(&self, event: FlowEvent);
}

/// What came of a request or a capability that did run.
#[derive(Default)]
pub struct Outcome {
    pub value: Value,
    pub failure: Option<Error>,
    pub note: Option<String>,
}

/// What a block sends or calls, by the name that the block has for it.
#[derive(Clone, Copy)]
pub enum Callee<'a> {
    Request(&'a str),
    Capability(&'a str),
}

/// How long a variable lasts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Keep {
    Run,
    /// As long as a capture, in this environment.
    Environment,
    /// As long as a capture, in every environment.
    Workspace,
}
