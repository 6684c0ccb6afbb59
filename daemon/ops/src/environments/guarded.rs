//! The variables that no tool may set.

use std::collections::HashSet;

use echolot_common::blocking;
use echolot_proto::Result;
use echolot_workspace::Workspace;
use echolot_workspace::model::{Auth, Proxy};
use echolot_workspace::template::variable_names;

use crate::refusals::refused;

/// Setting a variable that the proxy, a certificate or OAuth is made of would be setting those.
pub fn refuse_guarded<'a>(workspace: &Workspace, mut names: impl Iterator<Item = &'a String>) -> Result<()> {
    let (manifest, tree, servers) = (&workspace.manifest.value, blocking(|| workspace.tree()), workspace.servers());
    let (folders, requests) =
        (tree.folders.iter().map(|it| &it.value), tree.requests.iter().map(|it| &it.request.value));
    let auths = folders.clone().map(|it| &it.auth).chain(requests.clone().map(|it| &it.auth)).chain([&manifest.auth]);
    let mut templates: Vec<&str> =
        auths.filter(|auth| matches!(auth, Auth::OAuth2(_))).flat_map(Auth::fields).map(|(_, text)| text).collect();
    for it in servers.iter().filter_map(|server| server.value.oauth.as_ref()) {
        let settings = [&it.client_id, &it.client_secret, &it.client_metadata_url, &it.scope, &it.redirect_uri];
        templates.extend(settings.into_iter().filter_map(Option::as_deref));
    }
    if let Proxy::Manual { url, username, password, bypass } = &manifest.proxy {
        templates.extend([url, username, password].into_iter().chain(bypass).map(String::as_str));
    }
    for it in &manifest.certificates {
        templates
            .extend(it.trust.iter().chain(&it.certificate).chain(&it.key).chain([&it.passphrase]).map(String::as_str));
    }

    let declared = workspace.environments.iter().flat_map(|it| &it.value.variables).chain(&manifest.variables);
    let declared = declared.chain(folders.flat_map(|it| &it.variables)).chain(requests.flat_map(|it| &it.variables));
    let mut guarded = HashSet::new();
    while let Some(template) = templates.pop() {
        for name in variable_names(template).unwrap_or_default().into_iter().filter(|name| guarded.insert(*name)) {
            templates.extend(declared.clone().filter(|it| it.name == name).map(|it| it.value.as_str()));
        }
    }
    match names.find(|name| guarded.contains(name.trim())) {
        Some(name) => Err(refused(format!("`{name}` is part of the proxy, certificate or OAuth settings"))),
        None => Ok(()),
    }
}
