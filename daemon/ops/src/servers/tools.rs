//! How tools list, save and delete a workspace's servers.

use echolot_policy::{Authored, Reviews};
use echolot_proto::inspect::servers::Launch;
use echolot_proto::{Code, Error, Result};
use echolot_redact::MASK;
use echolot_request::origin_of;
use echolot_workspace::edit::Change;
use echolot_workspace::model::Server;
use echolot_workspace::template::variable_names;
use echolot_workspace::{Parsed, names, replace_credentials};

use crate::context::Context;
use crate::refusals::{literal_credential, refuse_mask, refused};
use crate::writing::write_change;

/// Each with its credentials masked, and with whether it waits for a review.
pub async fn masked_servers(context: &Context) -> Result<Vec<(Parsed<Server>, bool)>> {
    let scope = context.read("the list of MCP servers").await?;
    let describe = |mut parsed: Parsed<Server>| {
        let needs_review = Reviews::of(context.engine.home()).due(&scope.workspace, &parsed.value).is_some();
        replace_credentials(&mut parsed.value.launch, &mut |_, _| MASK.to_owned());
        (parsed, needs_review)
    };
    Ok(scope.workspace.servers().into_iter().map(describe).collect())
}

/// Adds a server, or replaces how one is reached. Returns its slug, and whether it waits for a review.
pub async fn save_server(context: &Context, name: &str, launch: Launch) -> Result<(String, bool)> {
    refuse_mask(launch.texts().into_iter().chain([name]))?;
    launch.texts().into_iter().try_for_each(|text| variable_names(text).map(drop))?;
    let mut literal = None;
    replace_credentials(&mut launch.clone(), &mut |label, _| literal.insert(format!("`{label}`")).clone());
    literal.map_or(Ok(()), |place| Err(literal_credential(&place)))?;
    let url = if let Launch::Http { url, .. } = &launch { Some(url.trim()) } else { None };
    if url.is_some_and(|url| !url.contains("{{") && origin_of(url).is_none()) {
        return Err(Error::usage("`url` is not an HTTP address.").hint("Start it with https:// or http://."));
    }

    let scope = context.session_scope()?;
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
    write_change(context, &Server::file_of(&server.slug), &change, &authored).await?;
    let needs_review = Reviews::of(context.engine.home()).due(&scope.workspace, &server).is_some();
    Ok((server.slug, needs_review))
}

/// Returns its slug, and the requests that still name it.
pub async fn delete_server(context: &Context, name: &str) -> Result<(String, Vec<String>)> {
    let (workspace, engine) = (context.session_scope()?.workspace, &context.engine);
    let (slug, mut change) = (workspace.server(name)?.value.slug, Change::new(&workspace.root));
    let used_by = workspace.callers_of(&slug);
    change.delete(&Server::file_of(&slug), &engine.trash()?)?;
    write_change(context, &change.summary(), &change, &[]).await?;
    engine.let_go_of_server(&workspace.root, &slug).await.map(|()| (slug, used_by))
}
