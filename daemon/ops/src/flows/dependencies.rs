//! Finds the requests and tools that a flow's blocks name, and checks what the blocks give them.

use std::cell::OnceCell;

use echolot_pipeline::Plugin;
use echolot_proto::policy::Toolset;
use echolot_proto::{Error, Result};
use echolot_request::{Draft, Scope};
use echolot_workspace::names::did_you_mean;
use serde_json::{Map, Value};

use crate::capabilities::{catalogue_of, plugin_capabilities};
use crate::catalogue::builtin::Builtin;
use crate::catalogue::{CapabilitySource, Catalogue};
use crate::context::Context;
use crate::requests::lookup::{find_request, id_of};

/// Names that suggest a mix-up of a request's variables with the arguments of `send_request`.
const SEND_ARGUMENTS: [&str; 5] = ["variables", "body", "headers", "query", "files"];

/// Looks up what the blocks of a flow name in one workspace.
pub struct DependencyFinder<'a> {
    context: &'a Context,
    scope: &'a Scope,
    toolsets: &'a [Toolset],
    /// The catalogue is read only for a name that nothing cheaper finds.
    catalogue: OnceCell<Catalogue>,
}

/// What a `tool` block calls.
pub enum FlowTool {
    /// One of Echolot's own tools, by its name.
    Own(String),
    Builtin(Builtin),
    Request(Box<Draft>),
    /// A plugin, and the name of one of its tools.
    Plugin(Box<Plugin>, String),
}

impl<'a> DependencyFinder<'a> {
    pub fn new(context: &'a Context, scope: &'a Scope, toolsets: &'a [Toolset]) -> Self {
        Self { context, scope, toolsets, catalogue: OnceCell::new() }
    }

    /// Drafts the saved request with this path or capability id.
    pub fn draft(&self, path: &str) -> Result<Draft> {
        let workspace = &self.scope.workspace;
        let saved = match find_request(workspace, path) {
            Some(saved) => saved,
            None => workspace.request(path)?,
        };
        Draft::saved(workspace, &saved)
    }

    /// Finds a tool. Beyond the catalogue, a step may name any saved request, and a plugin's tool that has not been
    /// listed yet.
    pub fn tool(&self, id: &str) -> Result<FlowTool> {
        let workspace = &self.scope.workspace;
        if workspace.hidden.contains(id) {
            return self.catalogue_tool(id);
        }
        if let Some(builtin) = Builtin::ALL.into_iter().find(|builtin| builtin.id() == id) {
            return Ok(FlowTool::Builtin(builtin));
        }
        if find_request(workspace, id).is_some() {
            return self.request_tool(id);
        }
        if let Some((server, tool)) = id.split_once('.')
            && workspace.server(server).is_ok()
        {
            return self.plugin_tool(server, tool);
        }
        self.catalogue_tool(id)
    }

    fn request_tool(&self, path: &str) -> Result<FlowTool> {
        Ok(FlowTool::Request(self.draft(path)?.into()))
    }

    /// Accepts a tool that the plugin does not list, unless the name looks like a typo for one that it does.
    fn plugin_tool(&self, server: &str, tool: &str) -> Result<FlowTool> {
        let open = self.context.open_workspace(self.scope);
        let plugin = Plugin::named(&open.servers, &self.scope.workspace, server)?;
        let id = format!("{server}.{tool}");
        let mut listed = plugin_capabilities(&plugin);
        listed.retain(|capability| !self.scope.workspace.hidden.contains(&capability.id));
        if listed.iter().all(|capability| capability.id != id)
            && let Some(suggestion) = did_you_mean(&id, listed.iter().map(|capability| &capability.id))
        {
            return Err(Error::usage(format!("The plugin `{server}` lists no tool `{tool}`.")).hint(suggestion));
        }
        Ok(FlowTool::Plugin(plugin.into(), tool.to_owned()))
    }

    fn catalogue_tool(&self, id: &str) -> Result<FlowTool> {
        let toolbox = self.context.toolbox;
        let catalogue = self
            .catalogue
            .get_or_init(|| catalogue_of(toolbox, &self.context.open_workspace(self.scope), &self.scope.workspace));
        let capability = catalogue.find(id, self.toolsets).map_err(|error| self.suggest_request(id, error))?;
        match &capability.source {
            CapabilitySource::Own(_) if toolbox.serves_flows(&capability.name) => {
                Ok(FlowTool::Own(capability.name.clone()))
            }
            CapabilitySource::Own(_) => {
                Err(Error::usage(format!("A flow cannot call `{id}`.")).hint("To call a flow, name it as flow.<slug>."))
            }
            CapabilitySource::Flow(_) => {
                Err(Error::usage(format!("`{id}` is a flow's tool.")).hint(format!("Name it as {}.", capability.id)))
            }
            CapabilitySource::Builtin(builtin) => Ok(FlowTool::Builtin(*builtin)),
            CapabilitySource::Request(path) => self.request_tool(path),
            CapabilitySource::Plugin { server, tool } => self.plugin_tool(server, tool),
        }
    }

    fn suggest_request(&self, id: &str, error: Error) -> Error {
        let ids = self.scope.workspace.shown_tree().requests.into_iter().map(|saved| id_of(&saved.path));
        Error { hint: did_you_mean(id, ids).or(error.hint), ..error }
    }
}

/// Looks for a variable that is given and that the request does not use, which leaves the request to go out with a
/// default. A likely mistake is an error, and any other is returned as a warning.
pub fn check_request_variables(scope: &Scope, draft: &Draft, given: &Map<String, Value>) -> Result<Option<Error>> {
    // A script may read any variable.
    if given.is_empty() || !draft.scripts.is_empty() {
        return Ok(None);
    }
    let Some(request) = draft.sketch(scope) else { return Ok(None) };
    let used = request.variables;
    let Some(unused) = given.keys().find(|name| !used.contains(*name)) else { return Ok(None) };

    let path = draft.path.as_deref().unwrap_or_default();
    let error = Error::usage(format!("`{path}` uses no variable `{unused}`."));
    if let Some(suggestion) = did_you_mean(unused, used.iter().filter(|name| !given.contains_key(*name))) {
        return Err(error.hint(suggestion));
    }
    let used_names: Vec<_> = used.iter().cloned().collect();
    let error = error.hint(format!("Give only variables that it uses: {}.", used_names.join(", ")));
    // Without a required variable, a capture or an environment would choose what is changed.
    let lacks_required = draft.awaited_variables().any(|variable| !given.contains_key(&variable.name));
    if SEND_ARGUMENTS.contains(&unused.as_str()) || (!draft.request.only_reads() && lacks_required) {
        return Err(error);
    }
    Ok(Some(error))
}

/// Compares arguments with the schema of a plugin's tool. A mismatch is only a warning, since the plugin's list may be
/// out of date.
pub fn plugin_argument_warning(plugin: &Plugin, id: &str, given: &Map<String, Value>) -> Option<Error> {
    let listed = plugin_capabilities(plugin);
    let capability = listed.iter().find(|capability| capability.id == id)?;
    let schema = &capability.definition["inputSchema"];
    let known = schema["properties"].as_object()?;
    let list_known = || format!("It takes: {}.", known.keys().cloned().collect::<Vec<_>>().join(", "));

    let takes_any = schema["additionalProperties"] == true || schema["additionalProperties"].is_object();
    if !takes_any && let Some(unknown) = given.keys().find(|name| !known.contains_key(*name)) {
        let hint = did_you_mean(unknown, known.keys()).unwrap_or_else(list_known);
        return Some(Error::usage(format!("`{id}` has no argument `{unknown}`.")).hint(hint));
    }
    let mut required = schema["required"].as_array()?.iter().filter_map(Value::as_str);
    let missing = required.find(|name| !given.contains_key(*name))?;
    Some(Error::usage(format!("`{id}` needs the argument `{missing}`.")).hint(list_known()))
}
