//! The one registry of what can be called: Echolot's own tools, built-ins, offered requests and flows, and plugins.
//!
//! The [`Catalogue`] has what is listed as tools, and is read when an agent connects. The [`Directory`] has every saved
//! request beside that, and is read for the first search. Both feed the meta tools and the `tool` block.

pub(crate) mod builtin;
mod directory;
pub(crate) mod tool_names;

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use echolot_pipeline::mask_definitions;
use echolot_proto::policy::Toolset;
use echolot_proto::{Error, Result};
use echolot_redact::Redactor;
use echolot_workspace::HiddenTools;
use echolot_workspace::names::did_you_mean;
use serde_json::Value;

pub use builtin::Builtin;
pub use directory::{Directory, DirectoryEntry};

/// The listed capabilities of one workspace, as they were when its files were read.
pub struct Catalogue {
    /// The capabilities, in the order in which they are listed.
    all: Vec<Capability>,
    /// The position of each capability in `all`, by its id and by its name.
    positions: HashMap<String, usize>,
    /// A hash that differs when a list of tools would.
    pub fingerprint: u64,
    pub(crate) directory: OnceLock<Arc<Directory>>,
}

impl Catalogue {
    /// Masks the definitions, and names the tools. The first `own_count` capabilities are Echolot's, whose
    /// definitions are the same in every workspace.
    pub(crate) fn new(mut all: Vec<Capability>, own_count: usize, workspace_name: &str, redactor: &Redactor) -> Self {
        mask_definitions(all[own_count..].iter_mut().map(|capability| &mut capability.definition), redactor);
        tool_names::assign(&mut all, tool_names::max_length_in(workspace_name));

        let mut hasher = DefaultHasher::new();
        for capability in &all[..own_count] {
            capability.name.hash(&mut hasher);
        }
        for capability in &all[own_count..] {
            capability.name.hash(&mut hasher);
            capability.definition.hash(&mut hasher);
        }
        // The names come last, so that one wins over another capability's id.
        let ids = all.iter().map(|capability| capability.id.clone()).zip(0..);
        let names = all.iter().map(|capability| capability.name.clone()).zip(0..);
        let positions = ids.chain(names).collect();
        Self { positions, all, fingerprint: hasher.finish(), directory: OnceLock::new() }
    }

    /// Lists the capabilities that an agent with these toolsets gets.
    pub fn offered<'a>(&'a self, toolsets: &'a [Toolset]) -> impl Iterator<Item = &'a Capability> {
        self.all.iter().filter(|capability| capability.source.is_offered_with(toolsets))
    }

    /// Looks a capability up by its tool's name or by its id, which may start with an `@scope/`.
    pub fn get(&self, wanted: &str, toolsets: &[Toolset]) -> Option<&Capability> {
        let scoped = wanted.strip_prefix('@').and_then(|rest| rest.split_once('/'));
        let wanted = scoped.map_or(wanted, |(_scope, id)| id).trim();
        let position = self.positions.get(wanted).or_else(|| self.positions.get(&tool_names::of_id(wanted)))?;
        let capability = &self.all[*position];
        capability.source.is_offered_with(toolsets).then_some(capability)
    }

    /// Like [`Self::get`], with an error that says what to call instead.
    pub fn find(&self, wanted: &str, toolsets: &[Toolset]) -> Result<&Capability> {
        self.get(wanted, toolsets).ok_or_else(|| {
            Error::usage(format!("There is no tool `{wanted}`.")).hint(self.hint_for_missing(wanted, toolsets))
        })
    }

    fn hint_for_missing(&self, wanted: &str, toolsets: &[Toolset]) -> String {
        if let Some(withheld) = self.get(wanted, Toolset::ALL) {
            let toolset = match withheld.source {
                CapabilitySource::Own(Some(toolset)) => toolset,
                _ => Toolset::Flows,
            };
            return format!("It is in the toolset `{toolset}`, which a person can add with --toolsets.");
        }
        let is_id = wanted.contains('.');
        let known = self.offered(toolsets).map(|capability| if is_id { &capability.id } else { &capability.name });
        did_you_mean(wanted, known).unwrap_or_else(|| {
            "echolot_search finds tools by what they do, and send_request sends a saved request.".into()
        })
    }
}

/// Whether rules apply to the tool with this id. A call that waits for a person can always be collected.
pub(crate) fn is_subject_to_rules(id: &str) -> bool {
    id != "await_approval"
}

pub(crate) fn is_hidden(hidden: &HiddenTools, id: &str) -> bool {
    is_subject_to_rules(id) && hidden.contains(id)
}

/// One thing that can be called as a tool.
#[derive(Clone)]
pub struct Capability {
    /// The name by which flows and the meta tools know it, such as `flow.sync`.
    pub id: String,
    /// Its name as a tool. Where that is empty, the catalogue makes one of the id.
    pub name: String,
    pub source: CapabilitySource,
    /// Its definition as an MCP tool, without the name. One of Echolot's own tools has only its title and description
    /// here.
    pub definition: Value,
}

/// What stands behind a capability.
#[derive(Clone, Debug, PartialEq)]
pub enum CapabilitySource {
    /// One of Echolot's own tools. One without a toolset is a meta tool.
    Own(Option<Toolset>),
    Builtin(Builtin),
    /// A saved request, by its path.
    Request(String),
    /// A flow, by its slug.
    Flow(String),
    Plugin {
        server: String,
        tool: String,
    },
}

impl CapabilitySource {
    /// Returns the word by which agents are told the source. The hashes in tools' names depend on it.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Own(_) => "tool",
            Self::Builtin(_) => "built-in",
            Self::Request(_) => "request",
            Self::Flow(_) => "flow",
            Self::Plugin { .. } => "plugin",
        }
    }

    /// Says whether an agent with these toolsets gets the capability.
    pub fn is_offered_with(&self, toolsets: &[Toolset]) -> bool {
        match self {
            Self::Own(Some(toolset)) => toolsets.contains(toolset),
            Self::Flow(_) => toolsets.contains(&Toolset::Flows),
            _ => true,
        }
    }
}

/// What a tool's annotations tell a client about it.
pub(crate) struct ToolHints {
    pub only_reads: bool,
    /// Whether the tool talks to anything beyond this machine's Echolot.
    pub reaches_out: bool,
}

pub(crate) fn annotations(ToolHints { only_reads, reaches_out }: ToolHints) -> Value {
    serde_json::json!({"readOnlyHint": only_reads, "destructiveHint": !only_reads, "openWorldHint": reaches_out})
}
