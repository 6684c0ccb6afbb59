//! The meta tools, which reach every capability at a cost that does not grow with their number.

pub(crate) mod echolot_describe;
pub(crate) mod echolot_invoke;
pub(crate) mod echolot_plugins_install;
pub(crate) mod echolot_run;
pub(crate) mod echolot_runs_rerun;
pub(crate) mod echolot_runs_show;
pub(crate) mod echolot_search;
pub(crate) mod echolot_validate;

use echolot_ops::flows::FlowReference;
use echolot_proto::{Error, Result};

/// The flow that exactly one of the arguments `path` and `source` gives.
fn flow_reference(path: Option<String>, source: Option<String>) -> Result<FlowReference> {
    match (path, source) {
        (Some(path), None) => Ok(FlowReference::Named(path)),
        (None, Some(source)) => Ok(FlowReference::Source(source)),
        _ => Err(Error::usage("Give either `path` or `source`.").hint("list_flows shows the saved flows.")),
    }
}
