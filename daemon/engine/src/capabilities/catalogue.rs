//! Every capability of a workspace at one moment.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::OnceLock;

use echolot_flow::inputs;
use echolot_proto::policy::Toolset;
use echolot_proto::{Error, Result};
use echolot_workspace::names::did_you_mean;
use serde_json::json;

use super::search::Index;
use super::{Builtin, Capability, Source, annotations, request, tool_names};
use crate::plugins::Plugin;
use crate::scope::Scope;
use crate::{Engine, flows, mask_definitions};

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
    /// What cannot be read is left out. `validate` says why.
    pub(crate) fn read(engine: &Engine, scope: &Scope) -> Self {
        let (workspace, mut all) = (&scope.workspace, engine.toolbox.capabilities());
        all.extend(Builtin::ALL.map(Builtin::capability));
        let own = all.len();
        for (file, flow) in flows::offered(scope) {
            let Some(offer) = &flow.mcp else { continue };
            let title = Some(&flow.name).filter(|name| !name.is_empty()).unwrap_or(&file.slug);
            let description = offer.description.clone().or(flow.description.clone());
            let definition = json!({
                "title": title,
                "description": description.unwrap_or_else(|| format!("Runs the flow “{title}”.")),
                "inputSchema": inputs::schema(&flow.inputs),
                "annotations": annotations(false, true),
            });
            let (id, name) = (format!("flow.{}", file.slug), tool_names::of_flow(&file.slug, offer));
            all.push(Capability { id, name, source: Source::Flow(file.slug), definition });
        }
        let requests = workspace.offered_requests();
        let is_usable =
            |saved: &&_| echolot_workspace::Saved::usable(saved).is_ok_and(|request| request.kind.is_supported());
        all.extend(requests.iter().filter(is_usable).map(request::capability));
        all.extend(Plugin::all(engine, scope).iter().flat_map(Plugin::capabilities));
        mask_definitions(all[own..].iter_mut().map(|it| &mut it.definition), &scope.open.secrets.redactor());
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
                    let toolset = if let Source::Own(Some(toolset)) = source { *toolset } else { Toolset::Flows };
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
        found.filter(|it| it.source != Source::Own(None) && it.source.is_offered_with(toolsets)).collect()
    }

    pub(super) fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::of(&self.all))
    }
}
