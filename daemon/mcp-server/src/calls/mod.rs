//! The two sides of a tool call under way, which runs as a task of its own so that it can outlast its request.
//!
//! The tool works with a [`ToolContext`], and everyone else sees a [`RunningCall`]. A request follows the call with a
//! [`CallWaiter`]. If the request answers before the call ends, the call is parked in [`PendingCalls`] for a later one.

mod context;
mod notes;
mod pending;
mod running;
mod waiter;

pub(crate) use context::ToolContext;
pub(crate) use notes::{CallNote, CallProgress, PluginQuestion, ProgressPosition};
pub(crate) use pending::{ParkedCall, PendingCalls};
pub(crate) use running::{FlowRunState, OpenFlowQuestion, RunningCall};
pub(crate) use waiter::{CallUpdate, CallWaiter, wait_for_parked_call};
