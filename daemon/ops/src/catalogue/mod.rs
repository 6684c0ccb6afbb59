//! The one registry of what can be called: Echolot's own tools, built-ins, offered requests and flows, and plugins.
//!
//! It feeds the list of tools, the meta tools and the `tool` block.

pub(crate) mod builtin;
mod search;
pub(crate) mod tool_names;

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::OnceLock;

use echolot_pipeline::mask_definitions;
use echolot_proto::policy::Toolset;
use echolot_proto::{Error, Result};
use echolot_redact::Redactor;
use echolot_workspace::names::did_you_mean;
use serde_json::Value;

use search::Index;

pub use builtin::Builtin;

#[derive(Clone)]
pub struct Capability {
    pub id: String,
    /// As a tool.
    pub name: String,
    pub source: CapabilitySource,
    /// An MCP tool's, without the name. One of Echolot's own tools has only its title and description here.
    pub definition: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CapabilitySource {
    /// Without a toolset, it is a meta tool.
    Own(Option<Toolset>),
    Builtin(Builtin),
    /// A saved request's path.
    Request(String),
    /// Its slug.
    Flow(String),
    Plugin {
        server: String,
        tool: String,
    },
}

impl CapabilitySource {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Own(_) => "tool",
            Self::Builtin(_) => "built-in",
            Self::Request(_) => "request",
            Self::Flow(_) => "flow",
            Self::Plugin { .. } => "plugin",
        }
    }

    pub fn is_offered_with(&self, toolsets: &[Toolset]) -> bool {
        match self {
            Self::Own(Some(toolset)) => toolsets.contains(toolset),
            Self::Flow(_) => toolsets.contains(&Toolset::Flows),
            _ => true,
        }
    }
}

pub fn annotations(only_reads: bool, reaches_out: bool) -> Value {
    serde_json::json!({"readOnlyHint": only_reads, "destructiveHint": !only_reads, "openWorldHint": reaches_out})
}

pub struct Catalogue {
    /// In the order in which they are listed.
    all: Vec<Capability>,
    /// By id, and by name.
    places: HashMap<String, usize>,
    /// Differs when a list of tools would.
    pub fingerprint: u64,
    index: OnceLock<Index>,
}

impl Catalogue {
    /// The first `own` capabilities are Echolot's, and the same in every workspace.
    pub fn new(mut all: Vec<Capability>, own: usize, redactor: &Redactor) -> Self {
        mask_definitions(all[own..].iter_mut().map(|it| &mut it.definition), redactor);
        tool_names::assign(&mut all);

        let mut hasher = DefaultHasher::new();
        all[own..].iter().for_each(|it| (&it.name, &it.definition).hash(&mut hasher));
        let keys = |key: fn(&Capability) -> &String| all.iter().enumerate().map(move |(at, it)| (key(it).clone(), at));
        let places = keys(|it| &it.id).chain(keys(|it| &it.name)).collect();
        Self { places, all, fingerprint: hasher.finish(), index: OnceLock::new() }
    }

    pub fn offered<'a>(&'a self, toolsets: &'a [Toolset]) -> impl Iterator<Item = &'a Capability> {
        self.all.iter().filter(|capability| capability.source.is_offered_with(toolsets))
    }

    /// Takes a tool's name or an id, which may start with an `@scope/`.
    pub fn get(&self, wanted: &str, toolsets: &[Toolset]) -> Option<&Capability> {
        let wanted = wanted.strip_prefix('@').and_then(|it| it.split_once('/')).map_or(wanted, |(_, id)| id).trim();
        let place = self.places.get(wanted).or_else(|| self.places.get(&tool_names::of_id(wanted)));
        place.map(|place| &self.all[*place]).filter(|capability| capability.source.is_offered_with(toolsets))
    }

    pub fn find(&self, wanted: &str, toolsets: &[Toolset]) -> Result<&Capability> {
        self.get(wanted, toolsets).ok_or_else(|| {
            let hint = match self.get(wanted, Toolset::ALL).map(|capability| &capability.source) {
                Some(source) => {
                    let toolset =
                        if let CapabilitySource::Own(Some(toolset)) = source { *toolset } else { Toolset::Flows };
                    format!("It is in the toolset `{toolset}`, which a person can add with --toolsets.")
                }
                None => {
                    let known = self.offered(toolsets).map(|it| if wanted.contains('.') { &it.id } else { &it.name });
                    did_you_mean(wanted, known).unwrap_or_else(|| {
                        "echolot_search finds tools by what they do, and send_request sends a saved request.".into()
                    })
                }
            };
            Error::usage(format!("There is no tool `{wanted}`.")).hint(hint)
        })
    }

    /// The best first. The meta tools are always at hand, and are not searched.
    pub fn search<'a>(&'a self, query: &str, toolsets: &[Toolset]) -> Vec<&'a Capability> {
        let found = self.index().search(query).into_iter().map(|place| &self.all[place]);
        found.filter(|it| it.source != CapabilitySource::Own(None) && it.source.is_offered_with(toolsets)).collect()
    }

    pub fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::of(&self.all))
    }
}
