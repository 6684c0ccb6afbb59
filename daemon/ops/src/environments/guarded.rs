//! The variables that no tool may set.

use std::collections::HashSet;

use echolot_common::blocking;
use echolot_proto::Result;
use echolot_workspace::model::{Auth, Proxy, Server};
use echolot_workspace::template::variable_names;
use echolot_workspace::{Parsed, RequestTree, Workspace};

use crate::refusals::refused;
use crate::workspace_files::shared_variables;

/// Refuses the variables that the proxy, a certificate or OAuth is made of, since setting one would be setting those.
pub fn refuse_guarded<'a>(workspace: &Workspace, mut names: impl Iterator<Item = &'a String>) -> Result<()> {
    let tree = blocking(|| workspace.tree());
    let servers = workspace.servers();
    let mut templates = oauth_templates(workspace, &tree, &servers);
    templates.extend(network_templates(workspace));

    // A variable that a guarded one is made of is guarded too, wherever it is declared.
    let of_environments = workspace.environments.iter().flat_map(|environment| &environment.value.variables);
    let declared: Vec<_> = of_environments.chain(shared_variables(workspace, &tree)).collect();
    let mut guarded = HashSet::new();
    while let Some(template) = templates.pop() {
        for name in variable_names(template).unwrap_or_default() {
            if guarded.insert(name) {
                let definitions = declared.iter().filter(|variable| variable.name == name);
                templates.extend(definitions.map(|variable| variable.value.as_str()));
            }
        }
    }
    match names.find(|name| guarded.contains(name.trim())) {
        Some(name) => Err(refused(format!("`{name}` is part of the proxy, certificate or OAuth settings"))),
        None => Ok(()),
    }
}

/// Returns the templates in every auth that only a person may write, and in the OAuth settings of every server.
fn oauth_templates<'a>(workspace: &'a Workspace, tree: &'a RequestTree, servers: &'a [Parsed<Server>]) -> Vec<&'a str> {
    let of_folders = tree.folders.iter().map(|folder| &folder.value.auth);
    let of_requests = tree.requests.iter().map(|saved| &saved.request.value.auth);
    let mut templates = Vec::new();
    for auth in of_folders.chain(of_requests).chain([&workspace.manifest.value.auth]) {
        // Digest's settings name no address, so they cannot lead a secret anywhere.
        if !Auth::agents_may_write(auth.type_name()) && !matches!(auth, Auth::Digest { .. }) {
            templates.extend(auth.fields().into_iter().map(|(_, template)| template));
        }
    }
    for oauth in servers.iter().filter_map(|server| server.value.oauth.as_ref()) {
        let settings =
            [&oauth.client_id, &oauth.client_secret, &oauth.client_metadata_url, &oauth.scope, &oauth.redirect_uri];
        templates.extend(settings.into_iter().filter_map(Option::as_deref));
    }
    templates
}

/// Returns the templates in the manifest's proxy and certificates.
fn network_templates(workspace: &Workspace) -> Vec<&str> {
    let manifest = &workspace.manifest.value;
    let mut templates: Vec<&String> = Vec::new();
    if let Proxy::Manual { url, username, password, bypass } = &manifest.proxy {
        templates.extend([url, username, password]);
        templates.extend(bypass);
    }
    for entry in &manifest.certificates {
        templates.extend(&entry.trust);
        templates.extend(&entry.certificate);
        templates.extend(&entry.key);
        templates.push(&entry.passphrase);
    }
    templates.into_iter().map(String::as_str).collect()
}
