use echolot_proto::inspect::servers::Launch;
use echolot_proto::{Code, Error, Result};
use echolot_workspace::edit::Change;
use echolot_workspace::model::Server;
use echolot_workspace::template::variable_names;
use echolot_workspace::{names, replace_credentials};

use super::{literal_credential, refuse_mask, refused};
use crate::Call;
use crate::authorship::Authored;
use crate::send::origin_of;

impl Call {
    /// Adds a server, or replaces how one is reached. Returns its slug, and whether it waits for a review.
    pub async fn save_server(&self, name: &str, launch: Launch) -> Result<(String, bool)> {
        refuse_mask(launch.texts().into_iter().chain([name]))?;
        launch.texts().into_iter().try_for_each(|text| variable_names(text).map(drop))?;
        let mut literal = None;
        replace_credentials(&mut launch.clone(), &mut |label, _| literal.insert(format!("`{label}`")).clone());
        literal.map_or(Ok(()), |place| Err(literal_credential(&place)))?;
        let url = if let Launch::Http { url, .. } = &launch { Some(url.trim()) } else { None };
        if url.is_some_and(|url| !url.contains("{{") && origin_of(url).is_none()) {
            return Err(Error::usage("`url` is not an HTTP address.").hint("Start it with https:// or http://."));
        }

        let scope = self.agent.scope()?;
        let before = match scope.workspace.server(name).or_else(|_| scope.workspace.server(&names::slug(name))) {
            Err(error) if error.code == Code::NotFound => {
                Server { slug: names::slug(name), name: name.into(), ..Server::default() }
            }
            found => found?.usable()?.clone(),
        };
        if before.oauth.is_some() {
            return Err(refused(format!("the server `{}` has OAuth settings", before.slug)));
        }
        let server = Server { launch: launch.clone(), ..before };
        let change = scope.workspace.save_server(server.clone())?.change;
        let authored: Vec<_> = url.map(Authored::Url).into_iter().chain([Authored::Server(&launch)]).collect();
        self.write(&Server::file_of(&server.slug), &change, &authored).await?;
        let needs_review = scope.reviews.due(&scope.workspace, &server).is_some();
        Ok((server.slug, needs_review))
    }

    /// Returns its slug, and the requests that still name it.
    pub async fn delete_server(&self, name: &str) -> Result<(String, Vec<String>)> {
        let (workspace, engine) = (self.agent.scope()?.workspace, &self.agent.engine);
        let (slug, mut change) = (workspace.server(name)?.value.slug, Change::new(&workspace.root));
        let used_by = workspace.callers_of(&slug);
        change.delete(&Server::file_of(&slug), &engine.trash()?)?;
        self.write(&change.summary(), &change, &[]).await?;
        engine.let_go_of_server(&workspace.root, &slug).await.map(|()| (slug, used_by))
    }
}
