//! Reads the trust store of version 0.1.0, which trusted a workspace's files but for what agents had written there.
//!
//! It kept digests of what agents wrote, so only the workspace's files can tell what that was. So this step of the
//! migration is taken for each workspace at its first sight.

use std::collections::HashSet;

use echolot_proto::Result;
use echolot_request::{Draft, Scope, is_oauth_token, split_user};
use echolot_workspace::SavedRequest;
use echolot_workspace::model::Auth;

use super::acceptable::Acceptable;
use super::survey::{Site, Weight};
use crate::store::TrustStore;
use crate::store::agents_texts::{AgentsTexts, VouchedDestination, agents_texts, vouched};

/// What agents wrote into one workspace, and what of it a person had vouched for.
pub struct ReleasedRecord {
    texts: AgentsTexts,
    vouched: HashSet<VouchedDestination>,
}

impl ReleasedRecord {
    /// Returns `None` if no agent wrote into the workspace.
    pub fn read(trust: &TrustStore, scope: &Scope) -> Result<Option<Self>> {
        let texts = agents_texts(trust, scope)?;
        if texts.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self { texts, vouched: vouched(trust, scope)? }))
    }

    /// Takes out the findings that came from an agent's words, unless a person had vouched for them.
    pub fn keep_trusted(&self, site: &Site<'_>, found: &mut Vec<(Acceptable, Weight)>) {
        let is_agents = self.wrote_site(site);
        let is_vouched = |origin: &str, variable: &str| {
            let environment = site.scope.slug().unwrap_or_default().to_owned();
            self.vouched.contains(&VouchedDestination { origin: origin.into(), environment, variable: variable.into() })
        };
        found.retain(|(acceptable, _)| match acceptable {
            Acceptable::Host { origin, .. } => !is_agents || is_vouched(origin, ""),
            Acceptable::Value(value) => !is_agents || is_vouched(&value.origin, &released_name(site, &value.name)),
            Acceptable::Captured { origin, recipe, .. } if self.texts.contains(recipe) => is_vouched(origin, recipe),
            Acceptable::Captured { origin, recipe, .. } => {
                !is_agents || is_vouched(origin, recipe.split(' ').next().unwrap_or_default())
            }
            // No tool could write these.
            Acceptable::Route(_) | Acceptable::Script { .. } => true,
            Acceptable::Setting(_) => false,
        });
    }

    /// Whether an agent wrote the site's address, one of its variables, its folder's auth or its server.
    fn wrote_site(&self, site: &Site<'_>) -> bool {
        self.texts.contains(site.template)
            || site.variables.iter().any(|name| self.wrote_variable(site.scope, name))
            || site.request.is_some_and(|(saved, draft)| self.wrote_folder_auth(saved) || self.wrote_server(draft))
    }

    fn wrote_variable(&self, scope: &Scope, name: &str) -> bool {
        let of_workspace = &scope.workspace.manifest.value.variables;
        let of_environment = scope.environment.as_ref().map_or(&[][..], |environment| &environment.variables);
        let strongest = of_workspace.iter().chain(of_environment).rfind(|variable| variable.name == name);
        strongest.is_some_and(|variable| self.wrote(["variable", variable.name.trim(), &variable.value]))
    }

    fn wrote_folder_auth(&self, saved: &SavedRequest) -> bool {
        let mut of_folders = saved.folders.iter().rev().map(|folder| &folder.value.auth);
        let Some(auth) = of_folders.find(|auth| **auth != Auth::Inherit) else { return false };
        let is_inherited = saved.request.value.auth == Auth::Inherit;
        is_inherited && auth.credential().is_some_and(|credential| self.wrote(["auth", auth.type_name(), credential]))
    }

    fn wrote_server(&self, draft: &Draft) -> bool {
        let Some(mcp) = draft.mcp() else { return false };
        self.wrote(["server"].into_iter().chain(mcp.server.launch.texts().into_iter().map(str::trim)))
    }

    fn wrote<'a>(&self, parts: impl IntoIterator<Item = &'a str>) -> bool {
        self.texts.contains(&parts.into_iter().collect::<Vec<_>>().join("\0"))
    }
}

/// The name under which the value `name` was vouched for.
fn released_name(site: &Site<'_>, name: &str) -> String {
    match site.request {
        Some((_, draft)) if is_oauth_token(name) => format!("the OAuth token of {}", draft.auth_file),
        _ => split_user(name).1.unwrap_or(name).to_owned(),
    }
}
