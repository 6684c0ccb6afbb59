//! Every definition of a variable that a scope has, in the order of their strength.

use echolot_proto::text::literal_template;
use echolot_script::VariableLevel;
use echolot_workspace::model::Variable;
use echolot_workspace::template::{Binding, Renderer, Syntax, Variables};

use super::{Credentials, Scope};
use crate::address::origin_of;
use crate::captures::Captured;
use crate::draft::Draft;

const STAND_IN: &str = "stand-in-for-a-secret";

/// The variable that takes the place of an OAuth token.
pub const MOCK_TOKEN: &str = "mock-oauth-token";

pub struct VariableDefinition<'a> {
    pub place: DefinitionSite,
    pub name: &'a str,
    pub binding: Binding,
    /// Set if a capture or a script gave it.
    pub kept: Option<&'a Captured>,
}

/// Where a definition is, in the terms of scripts.
#[derive(Clone, Copy, PartialEq)]
pub enum DefinitionSite {
    Level(VariableLevel),
    Request,
    Call,
}

const COLLECTION: DefinitionSite = DefinitionSite::Level(VariableLevel::Collection);
const ENVIRONMENT: DefinitionSite = DefinitionSite::Level(VariableLevel::Environment);

impl Scope {
    pub fn variables(&self, draft: Option<&Draft>) -> Variables {
        let mut variables = Variables::default();
        variables.takes_any_name = draft.is_some();
        for definition in self.definitions(draft) {
            variables.bind(definition.name, definition.binding);
        }
        if self.credentials == Credentials::StandIns {
            variables.bind(MOCK_TOKEN, Binding::unset_secret(MOCK_TOKEN, String::new()));
            variables.replace_secrets(STAND_IN);
        }
        variables
    }

    /// The strongest comes last.
    pub fn definitions<'a>(&'a self, draft: Option<&'a Draft>) -> Vec<VariableDefinition<'a>> {
        let mut all = self.shared_definitions(draft);
        if let Some(draft) = draft {
            self.drop_foreign_secrets(&mut all, draft);
            let plain_folders = draft.folders.iter().map(|folder| &folder.value).filter(|it| it.collection.is_none());
            for own in plain_folders.flat_map(|folder| self.declared_at(COLLECTION, &folder.variables)) {
                // A script sets a folder's variable with `pm.collectionVariables`.
                let is_set =
                    |it: &VariableDefinition| it.name == own.name && it.kept.is_some_and(|it| it.scripted.is_some());
                let set_by_script = self.kept_at(VariableLevel::Collection, Some(draft)).find(is_set);
                all.push(set_by_script.unwrap_or(own));
            }
        }
        for (name, binding) in self.captures.stale() {
            all.retain(|it| it.name != name);
            all.push(VariableDefinition { place: ENVIRONMENT, name, binding, kept: None });
        }
        if let Some(draft) = draft {
            all.extend(self.declared_at(DefinitionSite::Request, &draft.request.variables));
        }
        all.extend(self.supplied.iter().map(|(name, binding)| {
            let place = if matches!(binding, Binding::Data { .. }) {
                DefinitionSite::Level(VariableLevel::Data)
            } else {
                DefinitionSite::Call
            };
            VariableDefinition { place, name, binding: binding.clone(), kept: None }
        }));
        let is_stale = |name: &str| self.captures.stale().any(|(stale, _)| stale == name);
        all.extend(self.kept_at(VariableLevel::Local, draft).filter(|it| !is_stale(it.name)));

        for unset in self.kept(draft).filter(|it| it.is_unset()) {
            all.retain(|it| it.name != unset.variable || it.place != DefinitionSite::Level(unset.level));
        }
        if let Some(draft) = draft {
            add_required(&mut all, draft);
        }
        all
    }

    /// Those up to the environment's, which is all that a capture can outrank.
    fn shared_definitions<'a>(&'a self, draft: Option<&'a Draft>) -> Vec<VariableDefinition<'a>> {
        let is_seen = |variable: &&Variable| {
            // A workspace's secret is meant for its own API, and not for any parameter that happens to have its name.
            let is_withheld = variable.masked && draft.is_some_and(|draft| draft.awaits(&variable.name));
            !is_withheld && sees(draft, variable.collection.as_deref(), &variable.name)
        };
        let folders = draft.iter().flat_map(|draft| &draft.folders).map(|folder| &folder.value);
        let of_collections = folders.filter(|folder| folder.collection.is_some()).flat_map(|folder| &folder.variables);
        let is_for_every_environment = |it: &VariableDefinition| it.kept.is_some_and(|kept| kept.environment.is_none());

        let mut all: Vec<_> = self.kept_at(VariableLevel::Global, draft).collect();
        all.extend(self.declared_at(COLLECTION, self.workspace.manifest.value.variables.iter().filter(is_seen)));
        all.extend(self.declared_at(COLLECTION, of_collections));
        all.extend(self.kept_at(VariableLevel::Collection, draft));
        all.extend(self.kept_at(VariableLevel::Environment, draft).filter(is_for_every_environment));
        all.extend(self.declared_at(ENVIRONMENT, self.environment.iter().flat_map(|it| &it.variables)));
        all.extend(self.kept_at(VariableLevel::Environment, draft).filter(|it| !is_for_every_environment(it)));
        all
    }

    /// A secret fills a required parameter of its name only at its own API, as `token` may mean anything in a spec.
    /// That is the origin that it was captured from, or the one that its environment gives the request.
    fn drop_foreign_secrets(&self, all: &mut Vec<VariableDefinition>, draft: &Draft) {
        let is_in_doubt = |it: &VariableDefinition| {
            (it.kept.is_some() || it.place == ENVIRONMENT) && it.binding.is_secret() && draft.awaits(it.name)
        };
        if !all.iter().any(is_in_doubt) {
            return;
        }
        let mut variables = Variables::default();
        let of_folders = draft.folders.iter().flat_map(|folder| &folder.value.variables);
        for definition in all.iter() {
            variables.bind(definition.name, definition.binding.clone());
        }
        for definition in self.declared_at(DefinitionSite::Request, of_folders.chain(&draft.request.variables)) {
            variables.bind(definition.name, definition.binding);
        }
        for (name, binding) in &self.supplied {
            variables.bind(name, binding.clone());
        }
        let mut renderer = Renderer::lenient(&variables);
        let origin = renderer.render(draft.base_template(), Syntax::Url).ok().and_then(|base| origin_of(&base));
        let mut of_environment = self.environment.iter().flat_map(|environment| &environment.variables);
        let environment_gives_host = of_environment.any(|variable| renderer.names.contains(&variable.name));
        let is_own = |it: &VariableDefinition| match it.kept {
            None => environment_gives_host,
            Some(kept) => kept.issuer == origin || draft.scripts.all().any(|it| Some(&it.file) == kept.issuer.as_ref()),
        };
        all.retain(|it| !is_in_doubt(it) || is_own(it));
    }

    /// A variable that only awaits its value defines nothing.
    fn declared_at<'a>(
        &'a self,
        place: DefinitionSite,
        variables: impl IntoIterator<Item = &'a Variable>,
    ) -> impl Iterator<Item = VariableDefinition<'a>> {
        variables.into_iter().filter(|variable| !variable.awaits_value()).map(move |variable| {
            let binding = self.binding(variable, place == ENVIRONMENT);
            VariableDefinition { place, name: &variable.name, binding, kept: None }
        })
    }

    fn kept_at<'a>(
        &'a self,
        level: VariableLevel,
        draft: Option<&'a Draft>,
    ) -> impl Iterator<Item = VariableDefinition<'a>> {
        self.kept(draft).filter(move |it| it.level == level).map(VariableDefinition::of)
    }

    /// What captures and scripts have set, as far as `draft` sees it in this environment.
    fn kept<'a>(&'a self, draft: Option<&'a Draft>) -> impl Iterator<Item = &'a Captured> {
        let in_environment = self.captures.all().filter(|it| it.is_visible_in(self.slug()));
        in_environment.filter(move |it| sees(draft, it.collection.as_deref(), &it.variable))
    }
}

/// A collection's variable is hidden from other collections, and fills no required parameter outside of its own.
fn sees(draft: Option<&Draft>, owner: Option<&str>, name: &str) -> bool {
    let Some((draft, owner)) = draft.zip(owner) else { return true };
    match draft.collection() {
        Some(own) => own == owner,
        None => !draft.awaits(name),
    }
}

/// Defines each required variable of the request that nothing has given a value.
fn add_required<'a>(all: &mut Vec<VariableDefinition<'a>>, draft: &'a Draft) {
    for variable in draft.awaited_variables() {
        let binding = match all.iter().rfind(|it| it.name == variable.name).map(|it| &it.binding) {
            None => match draft.request.implied_value(variable) {
                Some(value) => Binding::Authored { template: literal_template(&value), secret: false },
                None => Binding::Required { example: variable.example.clone() },
            },
            // An empty cell or entry would leave the parameter out, and no example is meant in its place.
            Some(Binding::Authored { template: text, .. } | Binding::Data { text, .. }) if text.is_empty() => {
                Binding::Required { example: None }
            }
            Some(_) => continue,
        };
        all.push(VariableDefinition { place: DefinitionSite::Request, name: &variable.name, binding, kept: None });
    }
}

impl<'a> VariableDefinition<'a> {
    fn of(kept: &'a Captured) -> Self {
        Self {
            place: DefinitionSite::Level(kept.level),
            name: &kept.variable,
            binding: kept.binding(),
            kept: Some(kept),
        }
    }
}
