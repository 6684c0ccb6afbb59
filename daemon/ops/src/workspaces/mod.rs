//! Workspaces as a whole: making, describing, opening, closing and watching them.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use echolot_common::blocking;
use echolot_proto::daemon::Closed;
use echolot_proto::workspace::{Describe, Description, EnvironmentSummary, Init, Location};
use echolot_proto::{Error, Result};
use echolot_workspace::model::{Environment, Variable};
use echolot_workspace::{Root, Workspace, edit, names};
use tokio::sync::watch;

use crate::context::Context;
use crate::file_watch::FileWatch;

/// The folders whose changes the page shows.
const WATCHED_FOLDERS: &[&str] = &["environments", "flows", "mcp-servers"];
/// An editor saves in several steps.
const SETTLE: Duration = Duration::from_millis(100);

pub fn init(context: &Context, init: Init) -> Result<Description> {
    let folder = folder_for_new(context, init.folder, init.default_name);
    Ok(description_of(&Workspace::load(edit::init(&folder, init.files)?)))
}

/// Where a new workspace goes.
pub fn folder_for_new(context: &Context, named: Location, default_name: Option<String>) -> PathBuf {
    match (named, default_name) {
        (Some(folder), _) => context.caller.resolve(folder),
        (None, Some(name)) => context.caller.resolve(format!("{name}.echolot")),
        (None, None) if context.caller.directory.extension().is_some_and(|end| end == "echolot") => {
            context.caller.directory.clone()
        }
        (None, None) => {
            let project = context.caller.directory.file_name().map_or("api".into(), |name| name.to_string_lossy());
            context.caller.resolve(format!("{project}.echolot"))
        }
    }
}

pub fn describe(context: &Context, wanted: &Describe) -> Result<Description> {
    let scope = context.scope(context.load(&wanted.workspace)?, wanted.environment.as_deref(), &[])?;
    Ok(blocking(|| description_of(&scope.workspace)))
}

pub fn open_workspace(context: &Context, location: &Location) -> Result<PathBuf> {
    let workspace = context.load(location)?;
    workspace.manifest.usable()?;
    context.engine.open(&workspace.root);
    context.engine.record_open().map(|()| workspace.root.path().to_owned())
}

pub async fn close_workspace(context: &Context, location: &Location) -> Result<Closed> {
    let (engine, root) = (&context.engine, find_open(context, location)?);
    let watches = engine.watches.end(|order| order.workspace == root.path()).len();
    let was_open = engine.mark_closed(&root).is_some();
    engine.release(&root).await;
    engine.record_open()?;
    let agents = engine.agents().iter().filter(|agent| agent.workspace == root.path()).count();
    Ok(Closed { workspace: root.path().to_owned(), was_open, watches, agents })
}

/// Also finds an open workspace whose folder is gone.
pub fn find_open(context: &Context, location: &Location) -> Result<Root> {
    context.load(location).map(|workspace| workspace.root).or_else(|error| {
        let named = context.caller.resolve(location.as_deref().unwrap_or(".".as_ref()));
        let beside = named.parent().and_then(|parent| parent.canonicalize().ok()).zip(named.file_name());
        let path = beside.map_or(named.clone(), |(parent, name)| parent.join(name));
        context.engine.workspaces().contains(&path).then(|| Root::remembered(path)).ok_or(error)
    })
}

/// For what is read without a method of its own.
pub async fn look(context: &Context, what: &str) -> Result<Arc<Workspace>> {
    context.read(what).await.map(|scope| scope.workspace)
}

/// Calls `tell` at once, and then after each change to the manifest, an environment, a flow or a server.
pub async fn watch_files<Told: Future<Output = Result<()>>>(
    context: &Context,
    location: &Location,
    tell: impl Fn() -> Told,
) -> Result<()> {
    let root = find_open(context, location)?;
    let (changed, mut changes) = watch::channel(());
    let mut file_watch = FileWatch::new(&root, WATCHED_FOLDERS, move || changed.send_replace(()))?;
    file_watch.renew()?;
    loop {
        changes.mark_unchanged();
        tell().await?;
        changes.changed().await.map_err(Error::internal)?;
        tokio::time::sleep(SETTLE).await;
        // A folder may be gone again by now, and the others are still watched.
        let _ = file_watch.renew();
    }
}

fn description_of(workspace: &Workspace) -> Description {
    let tree = workspace.tree();
    let of_folders = tree.folders.iter().flat_map(|folder| &folder.value.variables);
    let of_requests = tree.requests.iter().flat_map(|saved| &saved.request.value.variables);
    let everywhere: Vec<_> = workspace.manifest.value.variables.iter().chain(of_folders).chain(of_requests).collect();
    let mut keys: BTreeSet<_> =
        everywhere.iter().filter(|it| it.secret).map(|it| Variable::secret_key(&it.name, None)).collect();
    for environment in workspace.environments.iter().map(|parsed| &parsed.value) {
        for secret in everywhere.iter().copied().chain(&environment.variables).filter(|variable| variable.secret) {
            keys.extend([None, Some(environment.slug.as_str())].map(|slug| Variable::secret_key(&secret.name, slug)));
        }
    }
    let name = workspace.name();
    let summary =
        |it: &Environment| EnvironmentSummary { slug: it.slug.clone(), name: it.name.clone(), protected: it.protected };
    Description {
        slug: names::slug(&name),
        name,
        path: workspace.root.path().to_owned(),
        secret_variables: keys.into_iter().collect(),
        environments: workspace.environments.iter().map(|parsed| summary(&parsed.value)).collect(),
    }
}
