//! Variables and environments.

use std::collections::HashSet;

use echolot_proto::{Code, Error, Result};
use echolot_workspace::edit::{Assignment, Change, Document};
use echolot_workspace::model::{Auth, Environment, Proxy, Variable};
use echolot_workspace::template::variable_names;
use echolot_workspace::{MANIFEST, Workspace, names};

use super::{literal_credential, refuse_mask, refused};
use crate::authorship::Authored;
use crate::{Call, blocking};

impl Call {
    pub async fn set_variable(&self, name: &str, assignment: Assignment) -> Result<()> {
        let workspace = self.agent.scope()?.workspace;
        let (document, declared) = (Document::open(&workspace.root, MANIFEST)?, &workspace.manifest.value.variables);
        let assignments = [(name.to_owned(), assignment)];
        self.assign(&workspace, &format!("the variable {name}"), document, declared, &assignments).await
    }

    /// Makes the environment if there is none of that name. Returns its slug.
    pub async fn save_environment(
        &self,
        name: &str,
        protect: bool,
        assignments: &[(String, Assignment)],
    ) -> Result<String> {
        refuse_mask([name].into_iter())?;
        let workspace = self.agent.scope()?.workspace;
        let existing = match workspace.environment(name) {
            Err(error) if error.code == Code::UnknownEnvironment => None,
            found => Some(unprotected(found?)?),
        };
        let slug = existing.map_or_else(|| names::slug(name), |it| it.slug.clone());
        if existing.is_none() && workspace.environment_slugs_in_use().contains(&slug) {
            return Err(Error::new(Code::Conflict, format!("`{name}` is too close to another environment's name."))
                .hint("Give that one's slug, or choose another name."));
        }
        let mut document = Document::open(&workspace.root, &Environment::file_of(&slug))?;
        let keys = [
            existing.is_none().then(|| ("name", Some(name.into()))),
            protect.then(|| ("protected", Some(true.into()))),
        ];
        document.set(keys.into_iter().flatten().collect());
        let declared = existing.map_or(&[][..], |it| &it.variables);
        self.assign(&workspace, &format!("the environment {slug}"), document, declared, assignments)
            .await
            .map(|()| slug)
    }

    /// Returns its slug.
    pub async fn delete_environment(&self, name: &str) -> Result<String> {
        let workspace = self.agent.scope()?.workspace;
        let (environment, mut change) = (unprotected(workspace.environment(name)?)?, Change::new(&workspace.root));
        if self.agent.options.environment.as_ref() == Some(&environment.slug) {
            return Err(refused(format!("this connection works in `{}`", environment.slug)));
        }
        refuse_guarded(&workspace, environment.variables.iter().map(|variable| &variable.name))?;
        change.delete(&Environment::file_of(&environment.slug), &self.agent.engine.trash()?)?;
        self.write(&change.summary(), &change, &[]).await.map(|()| environment.slug.clone())
    }

    /// `declared` is what `document` has so far.
    async fn assign(
        &self,
        workspace: &Workspace,
        subject: &str,
        mut document: Document,
        declared: &[Variable],
        assignments: &[(String, Assignment)],
    ) -> Result<()> {
        refuse_guarded(workspace, assignments.iter().map(|(name, _)| name))?;
        let (mut authored, mut change) = (Vec::new(), Change::new(&workspace.root));
        for (name, assignment) in assignments {
            refuse_unfit(name, assignment, declared.iter().rfind(|variable| variable.name == *name))?;
            document.assign(name, assignment);
            // Without its own value, an environment gets the workspace's, and sends its secrets there.
            let uncovered = workspace.manifest.value.variables.iter().rfind(|variable| variable.name == *name);
            authored.extend(match assignment {
                Assignment::Template(value) => Some(Authored::Variable(name, value)),
                Assignment::Secret => Some(Authored::Variable(name, "")),
                Assignment::Removed => uncovered.map(|variable| Authored::Variable(name, &variable.value)),
            });
        }
        document.add_to(&mut change);
        self.write(subject, &change, &authored).await
    }
}

fn unprotected(environment: &Environment) -> Result<&Environment> {
    match environment.protected {
        true => Err(refused(format!("the environment `{}` is protected", environment.slug))),
        false => Ok(environment),
    }
}

fn refuse_unfit(name: &str, assignment: &Assignment, before: Option<&Variable>) -> Result<()> {
    if !variable_names(&format!("{{{{{name}}}}}")).is_ok_and(|names| names == [name]) {
        return Err(
            Error::usage(format!("`{name}` cannot be a variable's name.")).hint("Use letters, digits, _ and -.")
        );
    }
    match (assignment, before) {
        (Assignment::Secret, Some(before)) if before.secret => Ok(()),
        (_, Some(before)) if before.masked && (before.secret || names::is_credential(name, &before.value)) => {
            Err(refused(format!("`{name}` is a secret")))
        }
        (Assignment::Removed, None) => Err(Error::new(Code::NotFound, format!("There is no variable `{name}` here."))
            .hint("list_environments shows which there are.")),
        (Assignment::Template(value), _) if names::is_credential(name, value) => {
            Err(literal_credential(&format!("`{name}`"))
                .hint("Declare it as a secret, and ask the person to give it a value."))
        }
        (Assignment::Template(value), _) => {
            refuse_mask([value.as_str()].into_iter()).and(variable_names(value).map(drop))
        }
        _ => Ok(()),
    }
}

/// Setting a variable that the proxy, a certificate or OAuth is made of would be setting those.
pub(super) fn refuse_guarded<'a>(workspace: &Workspace, mut names: impl Iterator<Item = &'a String>) -> Result<()> {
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
