//! A flow as a tool.

use echolot_flow::Flow;
use echolot_proto::flow::Definition;
use echolot_proto::lock;
use echolot_workspace::{FlowFile, Parsed, Workspace};
use serde_json::json;

use crate::catalogue::tool_names::tool_of_flow;
use crate::catalogue::{Capability, CapabilitySource, annotations};
use crate::engine::offers::Offers;

/// `None` for a flow that does not offer itself.
pub fn flow_capability(file: FlowFile, flow: &Definition) -> Option<Capability> {
    let offer = flow.mcp.as_ref()?;
    let title = if flow.name.is_empty() { &file.slug } else { &flow.name };
    let description = offer.description.clone().or(flow.description.clone());
    let definition = json!({
        "title": title,
        "description": description.unwrap_or_else(|| format!("Runs the flow “{title}”.")),
        "inputSchema": echolot_flow::inputs::schema(&flow.inputs),
        "annotations": annotations(false, true),
    });
    let id = format!("flow.{}", file.slug);
    let name = tool_of_flow(&file.slug, offer);
    Some(Capability { id, name, source: CapabilitySource::Flow(file.slug), definition })
}

/// The flows that are tools for agents.
pub fn offered_flows(offers: &Offers, workspace: &Workspace) -> Vec<(FlowFile, Definition)> {
    let mut kept = lock(&offers.flows);
    let mut before = std::mem::take(&mut *kept);
    let define = |file: FlowFile| {
        let text = workspace.root.read_text(&file.file()).ok()?;
        let definition = match before.remove(&file.slug) {
            Some((old, definition)) if old == text => definition,
            _ => Parsed::usable(&Flow::define(&file.file(), file.form, &text))
                .ok()
                .filter(|it| it.mcp.is_some())
                .cloned(),
        };
        kept.insert(file.slug.clone(), (text, definition.clone()));
        Some((file, definition?))
    };
    workspace.flow_files().into_iter().filter_map(define).collect()
}
