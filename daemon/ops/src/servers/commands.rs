//! Listing, adding, removing and reviewing a workspace's servers.

use std::path::Path;

use echolot_pipeline::{permitted, refuse_itself};
use echolot_policy::Reviews;
use echolot_proto::inspect::servers::{
    AddServer, Added, EditServer, Launch, ListServers, RemoveServer, Removed, SavedServer, TrustServer,
};
use echolot_proto::text::literal_template;
use echolot_proto::{Code, Error, Result};
use echolot_redact::MASK;
use echolot_workspace::edit::{Change, ServerChange};
use echolot_workspace::model::Server;
use echolot_workspace::{Parsed, Root, Workspace, names, replace_credentials};

use crate::context::Context;
use crate::secrets::{store_new_secrets, write_after_secrets};

pub fn list_servers(context: &Context, order: &ListServers) -> Result<Vec<SavedServer>> {
    let scope = context.scope(context.load(&order.workspace)?, None, &[])?;
    let describe = |parsed: Parsed<Server>| {
        let (error, mut server) = (parsed.usable().err(), parsed.value);
        let review = Reviews::of(context.engine.home()).due(&scope.workspace, &server).filter(|_| error.is_none());
        // What waits for a review is shown whole, since anything that is masked could hide a command.
        if review.is_none() {
            replace_credentials(&mut server.launch, &mut |_, _| MASK.to_owned());
        }
        let Server { slug, name, launch, agent_tools, .. } = server;
        SavedServer { file: Server::file_of(&slug), slug, name, launch, agent_tools, review, error }
    };
    Ok(scope.workspace.servers().into_iter().map(describe).collect())
}

pub fn trust_server(context: &Context, order: &TrustServer) -> Result<()> {
    context.ensure_terminal("A review").map_err(|refusal| {
        refusal.hint("Run `echolot trust` in a terminal. In CI, pass --trust to the command that uses the server.")
    })?;
    let workspace = context.load(&order.workspace)?;
    let server = workspace.server(&order.server)?;
    if workspace.review(server.usable()?).digest != order.digest {
        return Err(Error::new(Code::Conflict, format!("`{}` changed while it was shown.", order.server))
            .hint("Review it again."));
    }
    Reviews::of(context.engine.home()).record(&workspace, &server.value)
}

/// The person typed it, so it counts as reviewed.
pub fn add_server(context: &Context, order: AddServer) -> Result<Added> {
    let AddServer { workspace, name, mut launch, agent_tools } = order;
    let workspace = context.load(&workspace)?;
    if let Launch::Stdio { command, arguments, directory, .. } = &mut launch {
        // A relative path was typed for the caller's folder, and the server would start in the workspace's.
        let is_relative_path =
            |word: &String| !word.is_empty() && !word.starts_with('/') && context.caller.resolve(word).exists();
        if [&*command].into_iter().chain(&*arguments).any(is_relative_path) {
            *directory = working_directory(&workspace.root, &context.caller.directory);
        }
    }
    let server = Server { slug: names::slug(&name), name, launch, oauth: None, agent_tools };
    refuse_itself(&workspace, &server)?;
    let (added, workspace, server) = apply(context, &workspace, server.slug.clone(), workspace.add_server(server)?)?;
    Reviews::of(context.engine.home()).record(&workspace, &server)?;
    Ok(Added { needs_review: false, ..added })
}

/// A server that waited for a review goes on waiting: the person has not seen its variables.
pub fn edit_server(context: &Context, mut order: EditServer) -> Result<Added> {
    let (workspace, reviews) = (context.load(&order.workspace)?, Reviews::of(context.engine.home()));
    let before = workspace.server(&order.server)?.value;
    let mut listed = before.launch.clone();
    replace_credentials(&mut listed, &mut |_, _| MASK.to_owned());
    if ![&before.launch, &listed].contains(&&order.seen) {
        return Err(Error::new(
            Code::Conflict,
            format!("{} changed after it was read.", Server::file_of(&before.slug)),
        )
        .hint("Nothing was written. Open it again, and repeat the change if it still applies."));
    }
    let places: Vec<_> = labelled(&listed).into_iter().zip(before.launch.texts()).collect();
    for (place, text) in
        labelled(&order.launch).into_iter().zip(order.launch.texts_mut()).filter(|(_, it)| it.contains(MASK))
    {
        let mut same = places.iter().filter(|(old, _)| *old == place);
        let (Some((_, value)), None) = (same.next(), same.next()) else {
            return Err(Error::usage(format!("A setting holds {MASK}, which only stands for a hidden value."))
                .hint("Type the value again, or use a {{variable}}."));
        };
        *text = (*value).to_owned();
    }
    let was_reviewed = reviews.due(&workspace, &before).is_none() && before.needs_review();
    let was_local = matches!(before.launch, Launch::Stdio { .. });
    let server = Server { name: order.name, launch: order.launch, agent_tools: order.agent_tools, ..before };
    let (added, workspace, server) = apply(context, &workspace, server.slug.clone(), workspace.save_server(server)?)?;
    if was_reviewed && was_local == matches!(server.launch, Launch::Stdio { .. }) {
        reviews.record(&workspace, &server)?;
    }
    Ok(Added { needs_review: reviews.due(&workspace, &server).is_some(), ..added })
}

/// Also returns the workspace and the server as they now are on disk.
fn apply(
    context: &Context,
    workspace: &Workspace,
    slug: String,
    planned: ServerChange,
) -> Result<(Added, Workspace, Server)> {
    let store = || store_new_secrets(context, workspace, planned.secrets);
    let secrets = write_after_secrets(context, workspace, &planned.change, store)?;
    let workspace = Workspace::load(workspace.root.clone());
    let server = workspace.server(&slug)?.usable()?.clone();
    let added = Added { file: Server::file_of(&slug), slug, secrets, needs_review: server.needs_review() };
    Ok((added, workspace, server))
}

pub async fn remove_server(context: &Context, order: &RemoveServer) -> Result<Removed> {
    let workspace = context.load(&order.workspace)?;
    let slug = workspace.server(&order.server)?.value.slug;
    let used_by = workspace.callers_of(&slug);
    let file = Server::file_of(&slug);
    let mut change = Change::new(&workspace.root);
    change.delete(&file, &context.engine.trash()?)?;
    permitted::write(context.actor.permit_person()?, &change)?;
    let trash = change.trash().map(|folder| folder.join(&file)).unwrap_or_default();
    context.engine.let_go_of_server(&workspace.root, &slug).await?;
    Ok(Removed { slug, trash, used_by })
}

/// Each of [`Launch::texts`], after the name or the word before it, which tells two masks apart.
fn labelled(launch: &Launch) -> Vec<(String, String)> {
    let (Launch::Http { headers: pairs, .. } | Launch::Stdio { environment: pairs, .. }) = launch;
    let texts = launch.texts();
    let words = [""].into_iter().chain(texts.iter().copied()).take(texts.len() - pairs.len());
    words
        .chain(pairs.iter().map(|pair| &*pair.name))
        .zip(&texts)
        .map(|(label, text)| (label.into(), (*text).into()))
        .collect()
}

/// `folder` as a server's file names it: relative if it is around the workspace, so that it holds in every clone.
pub fn working_directory(root: &Root, folder: &Path) -> Option<String> {
    let real = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    match root.path().strip_prefix(&real).map(|below| below.components().count()) {
        Ok(0) => None,
        Ok(levels) => Some(vec![".."; levels].join("/")),
        Err(_) => Some(literal_template(&folder.to_string_lossy())),
    }
}
