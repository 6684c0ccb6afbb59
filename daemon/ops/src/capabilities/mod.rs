//! Finds what a workspace offers agents as tools, and calls what needs no module of its own.

mod flow;
mod live;
mod request;
mod unlisted;

use echolot_pipeline::Plugin;
use echolot_policy::Effect;
use echolot_proto::Result;
use echolot_workspace::Workspace;
use serde_json::{Map, Value};

use crate::catalogue::builtin::{Builtin, BuiltinRunner};
use crate::catalogue::{Capability, CapabilitySource, Catalogue, is_hidden};
use crate::context::{Context, Toolbox};
use crate::engine::workspaces::WorkspaceMemory;
use crate::signature::SignatureReader;
use flow::{flow_capability, offered_flows};
use request::{is_callable, request_capability};

pub use live::{catalogue, catalogue_changes, keep_catalogue_current, read_catalogue};
pub use unlisted::{directory, find_saved_request, saved_request_capability};

/// Reads the capabilities that a workspace lists as tools. What cannot be read is left out, and `validate` says why.
pub(crate) fn catalogue_of(toolbox: &dyn Toolbox, open: &WorkspaceMemory, workspace: &Workspace) -> Catalogue {
    let mut capabilities = toolbox.capabilities();
    capabilities.extend(Builtin::ALL.map(Builtin::capability));
    let is_shown = |capability: &Capability| !is_hidden(&workspace.hidden, &capability.id);
    capabilities.retain(is_shown);
    let own_count = capabilities.len();
    for (file, flow) in offered_flows(&open.offers, workspace) {
        capabilities.extend(flow_capability(file, &flow));
    }
    let mut reader = SignatureReader::new(workspace, &open.facts.specs);
    for saved in workspace.offered_requests().iter().filter(|saved| is_callable(saved)) {
        capabilities.push(request_capability(saved, &mut reader));
    }
    capabilities.extend(Plugin::all(&open.servers, workspace).iter().flat_map(plugin_capabilities));
    capabilities.retain(is_shown);
    Catalogue::new(capabilities, own_count, &workspace.name(), &open.facts.redactor())
}

/// Describes each tool that a plugin has listed.
pub(crate) fn plugin_capabilities(plugin: &Plugin) -> Vec<Capability> {
    let server = &plugin.server.slug;
    let capability = |(tool, definition)| Capability {
        id: format!("{server}.{tool}"),
        name: String::new(),
        source: CapabilitySource::Plugin { server: server.clone(), tool },
        definition,
    };
    plugin.listed_tools().into_iter().map(capability).collect()
}

/// Runs a built-in.
pub async fn transform(context: &Context, builtin: Builtin, arguments: Map<String, Value>) -> Result<Value> {
    let _permit = context.permit(Effect::read("its own arguments")).await?;
    BuiltinRunner::new(&context.engine.program).run(builtin, arguments).await
}
