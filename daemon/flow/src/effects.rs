//! The trait through which a run reaches the world outside it.

use async_trait::async_trait;
use echolot_proto::flow::{BlockRun, FlowAnswer, FlowEvent, FlowQuestion};
use echolot_proto::{Error, Result};
use serde_json::{Map, Value};

use crate::{BlockState, Lane};

/// All that a run does besides computing. Blocks call these side by side.
#[async_trait]
pub trait Effects: Sync {
    /// Sends a saved request. `secret_paths` lead to what the flow will keep of the response as a secret.
    async fn send(
        &self,
        request: &str,
        variables: Map<String, Value>,
        secret_paths: &[String],
        block: &BlockState,
    ) -> Result<SendOutcome>;

    /// Calls a capability, such as a tool. `secret_paths` mean the same as for [`Self::send`].
    async fn invoke(
        &self,
        capability: &str,
        arguments: Map<String, Value>,
        secret_paths: &[String],
        block: &BlockState,
    ) -> Result<SendOutcome>;

    /// Fails if the flow in `file` may not be run with these inputs as a part of this run.
    async fn enter_flow(&self, file: &str, inputs: &Map<String, Value>) -> Result<()>;

    /// Whether `capability` is a saved request, whose arguments are its variables.
    fn is_request(&self, capability: &str) -> bool;

    /// Asks the person, and returns `None` when there is nobody to ask. Dropping the future withdraws the question.
    async fn ask(&self, question: FlowQuestion) -> Result<Option<FlowAnswer>>;

    /// Writes a file, and returns its path in the workspace. `announced` is the path that the block's
    /// [`crate::FlowDependency::File`] has.
    async fn write(&self, announced: &str, path: &str, text: String) -> Result<String>;

    /// Shows a desktop notification.
    async fn notify(&self, title: &str, message: &str);

    /// Looks up a workspace's variable, or makes a dynamic value such as `$uuid`. Returns `None` if there is no such
    /// variable.
    fn variable(&self, expression: &str, block: &BlockState) -> Result<Option<Value>>;

    /// Sets a variable, and returns its value as the flow may see it from now on.
    fn set_variable(
        &self,
        name: &str,
        value: &Value,
        lifetime: VariableLifetime,
        secret: bool,
        block: &BlockState,
    ) -> Result<Value>;

    /// Returns the mask for `given`, or else for the workspace's secret of that name, if that has a value.
    fn secret(&self, name: &str, given: Option<&str>) -> Result<Option<Value>>;

    /// Brings back the captures and cookies that a block got in the earlier run.
    fn restore(&self, earlier: &BlockRun, block: &BlockState) -> Result<()>;

    /// Takes the value from each variable that a block's request should have captured and did not. The run calls this
    /// when the block has ended.
    fn withhold_missed_captures(&self, callee: BlockCallee, block: &BlockState);

    /// Receives the joined lanes of all blocks when the run has ended.
    fn conclude(&self, lane: &Lane);

    /// Makes a value fit to be stored or shown, and says whether it masked something that the flow could see.
    fn redact(&self, value: &mut Value) -> bool;

    /// Tells whoever watches the run of its progress.
    fn report(&self, event: FlowEvent);
}

/// What came of a request or a capability that did run.
#[derive(Default)]
pub struct SendOutcome {
    pub value: Value,
    pub failure: Option<Error>,
    /// A few words on the result, for the block's line in the journal.
    pub note: Option<String>,
}

/// What a block sends or calls, by the name that the block has for it.
#[derive(Clone, Copy)]
pub enum BlockCallee<'a> {
    Request(&'a str),
    Capability(&'a str),
}

/// How long a variable lasts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VariableLifetime {
    /// The variable ends with the run.
    Run,
    /// The variable lasts as long as a capture, in this environment.
    Environment,
    /// The variable lasts as long as a capture, in every environment.
    Workspace,
}
