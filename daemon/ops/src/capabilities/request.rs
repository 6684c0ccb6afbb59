//! A saved request as a capability.

use echolot_proto::text::shorten;
use echolot_workspace::SavedRequest;
use echolot_workspace::model::{Kind, Request};
use echolot_workspace::template::plain_address;
use serde_json::json;

use crate::catalogue::{Capability, CapabilitySource, ToolHints, annotations};
use crate::requests::lookup::id_of;
use crate::signature::{SignatureReader, remove_invisible};

const MAX_DESCRIPTION: usize = 1_000;

/// Whether a saved request is a capability, which one that cannot be sent is not.
pub fn is_callable(saved: &SavedRequest) -> bool {
    saved.usable().is_ok_and(|request| request.kind.is_supported())
}

/// Describes a saved request as a tool.
pub fn request_capability(saved: &SavedRequest, reader: &mut SignatureReader) -> Capability {
    let request = &saved.request.value;
    let only_reads = request.kind == Kind::Http && request.only_reads() && saved.scripts.is_empty();
    let mut title = request.name.clone();
    remove_invisible(&mut title);
    let definition = json!({
        "title": title,
        "description": description_of(request, MAX_DESCRIPTION),
        "inputSchema": reader.signature(saved).input_schema(),
        "annotations": annotations(ToolHints { only_reads, reaches_out: true }),
    });
    Capability {
        id: id_of(&saved.path),
        name: String::new(),
        source: CapabilitySource::Request(saved.path.clone()),
        definition,
    }
}

/// Says what a request is for in at most `max_length` characters, and then what it sends. Most clients show a model no
/// title, so the request's name is a part of this.
pub fn description_of(request: &Request, max_length: usize) -> String {
    let name = request.name.trim_end_matches('.');
    let about = match request.docs.as_deref().map(str::trim).unwrap_or_default() {
        docs if docs.to_lowercase().starts_with(&name.to_lowercase()) => docs.to_owned(),
        docs => format!("{name}. {docs}"),
    };
    let sends = match &request.mcp {
        Some(call) => format!("Calls {} on the MCP server {}.", call.subject.name(), call.server),
        None => format!("Sends {} {}.", request.method, plain_address(&request.url)),
    };
    let mut description = format!("{} {sends}", shorten(about.trim_end(), max_length));
    remove_invisible(&mut description);
    description
}
