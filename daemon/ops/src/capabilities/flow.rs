//! A flow as a tool.

use echolot_flow::Flow;
use echolot_proto::flow::Definition;
use echolot_proto::lock;
use echolot_workspace::{FlowFile, Workspace, flow_files};
use serde_json::json;

use crate::catalogue::tool_names::tool_of_flow;
use crate::catalogue::{Capability, CapabilitySource, ToolHints, annotations};
use crate::engine::offers::{CachedFlow, OfferCache};

/// Describes a flow as a tool, or returns `None` for one that does not offer itself.
pub fn flow_capability(file: FlowFile, flow: &Definition) -> Option<Capability> {
    let offer = flow.mcp.as_ref()?;
    let title = if flow.name.is_empty() { &file.slug } else { &flow.name };
    let description = offer.description.clone().or(flow.description.clone());
    let definition = json!({
        "title": title,
        "description": description.unwrap_or_else(|| format!("Runs the flow “{title}”.")),
        "inputSchema": echolot_flow::inputs::schema(&flow.inputs),
        "annotations": annotations(ToolHints { only_reads: false, reaches_out: true }),
    });
    let id = file.id();
    let name = tool_of_flow(&file.slug, offer);
    Some(Capability { id, name, source: CapabilitySource::Flow(file.slug), definition })
}

/// Returns the flows that are tools for agents. Only a file whose text has changed is parsed again.
pub fn offered_flows(offers: &OfferCache, workspace: &Workspace) -> Vec<(FlowFile, Definition)> {
    let mut cache = lock(&offers.flows);
    let mut before = std::mem::take(&mut *cache);
    let mut offered = Vec::new();
    for file in flow_files(workspace) {
        let Ok(text) = workspace.root.read_text(&file.file()) else { continue };
        let definition = match before.remove(&file.slug) {
            Some(cached) if cached.text == text => cached.definition,
            _ => offered_definition(&file, &text),
        };
        cache.insert(file.slug.clone(), CachedFlow { text, definition: definition.clone() });
        if let Some(definition) = definition {
            offered.push((file, definition));
        }
    }
    offered
}

fn offered_definition(file: &FlowFile, text: &str) -> Option<Definition> {
    let parsed = Flow::define(&file.file(), file.form, text);
    parsed.usable().ok().filter(|definition| definition.mcp.is_some()).cloned()
}
