//! A call as those who wait for it see it.

use std::sync::{Arc, OnceLock};

use echolot_ops::Context;
use echolot_proto::Result;
use echolot_proto::flow::FlowQuestion;
use tokio::sync::{Mutex, mpsc, watch};

use super::notes::CallNote;
use crate::exit::ToolReply;

/// A handle on a call whose task has started. The call goes on when the handle is dropped.
#[derive(Clone)]
pub(crate) struct RunningCall {
    /// The call's own context, which cancels it and tells which approval it waits for.
    pub ops: Context,
    /// The call's notes. Several requests may wait for one call, and each note goes to one of them.
    pub notes: Arc<Mutex<mpsc::Receiver<CallNote>>>,
    /// The flow that the call runs, once one has started.
    pub flow_run: watch::Sender<Option<FlowRunState>>,
    /// The id under which the call can be collected, once it has gone to a plugin.
    pub plugin_call_id: Arc<OnceLock<String>>,
    pub outcome: watch::Receiver<Option<Result<ToolReply>>>,
}

impl RunningCall {
    /// The call's outcome, if it has ended.
    pub fn outcome(&self) -> Option<Result<ToolReply>> {
        self.outcome.borrow().clone()
    }
}

/// The run of a flow that a call has started.
#[derive(Clone)]
pub(crate) struct FlowRunState {
    pub id: String,
    /// The question at which the run is paused.
    pub question: Option<OpenFlowQuestion>,
}

/// A flow's question that waits for the agent's answer.
#[derive(Clone)]
pub(crate) struct OpenFlowQuestion {
    /// The id under which `ops` takes the answer. The agent only ever sees the run's id.
    pub id: String,
    pub content: FlowQuestion,
}
