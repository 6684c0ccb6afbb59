//! How tools change a spec, and bring a folder in step with one.

use std::io::ErrorKind;
use std::ops::RangeInclusive;

use echolot_common::blocking;
use echolot_import::openapi::{FolderLink, StagedSync};
use echolot_openapi::neighbour_reader;
use echolot_policy::Effect;
use echolot_proto::specs::{Comparison, Lint};
use echolot_proto::{Error, Result};
use echolot_workspace::edit::{Change, folder_path};
use echolot_workspace::model::spec_path;
use echolot_workspace::{LinkedFolder, Workspace, has_spec_ending, linked_folder, spec_file};

use super::commands::offers_tools;
use crate::context::Context;
use crate::environments::guarded::refuse_guarded;
use crate::refusals::{refuse_mask, refused};
use crate::workspace_files::read_file;
use crate::writing::write_change;

/// Writes a spec, unless it would not load. With `lines`, counted from 1, `content` takes only their place. Returns the
/// file, and what lint finds in it.
pub async fn write_spec(
    context: &Context,
    name: &str,
    content: &str,
    lines: Option<RangeInclusive<usize>>,
) -> Result<(String, Lint)> {
    refuse_mask([name, content])?;
    let workspace = context.session_scope()?.workspace;
    let root = &workspace.root;
    let file = spec_file(&workspace, name).or_else(|_| spec_path(name))?;
    if !has_spec_ending(&file) {
        return Err(Error::usage(format!("{file} is no name for a spec.")).hint("End it in .yaml or .json."));
    }
    let mut change = Change::new(root);
    let lint = blocking(|| {
        let text = match lines {
            Some(lines) => splice(&read_file(root, &file)?, lines, content)?,
            None => content.to_owned(),
        };
        let spec = echolot_openapi::load_spec(&file, text, neighbour_reader(root, &file)).map_err(|finding| {
            let error = Error::from(*finding);
            Error { message: format!("Nothing was written. {}", error.message), ..error }
        })?;
        change.replace(&file, spec.text()).map(|()| echolot_openapi::lint_report(Ok(&spec)))
    })?;
    write_change(context, &file, &change).await?;
    Ok((file, lint))
}

/// Makes a folder follow a spec, and brings it in step. The folder is made if there is none.
pub async fn link_spec(context: &Context, folder: &str, spec: &str) -> Result<Comparison> {
    let workspace = context.session_scope()?.workspace;
    let path = folder_path(&workspace, folder)?;
    let spec = spec_file(&workspace, spec)?;
    let folder = workspace.folders_to(&path).pop().unwrap_or_default().usable()?.clone();
    if let Some(other) = &folder.spec
        && *other != spec
    {
        return Err(refused(format!("that folder follows {other}")));
    }
    let synced = plan_sync(context, &workspace, LinkedFolder { path, folder, spec })?;
    apply_sync(context, &workspace, synced).await
}

/// Compares a folder with its spec, and with `apply` brings it in step.
pub async fn apply_spec_changes(context: &Context, folder: &str, apply: bool) -> Result<Comparison> {
    let workspace = context.session_scope()?.workspace;
    let linked = blocking(|| linked_folder(&workspace, folder))?;
    let synced = plan_sync(context, &workspace, linked)?;
    if !apply {
        let _permit = context.permit(Effect::read(&synced.comparison.folder)).await?;
        return Ok(synced.comparison);
    }
    apply_sync(context, &workspace, synced).await
}

/// Works out the change that brings a folder in step with the workspace's copy of its spec. Nothing is fetched.
fn plan_sync(context: &Context, workspace: &Workspace, linked: LinkedFolder) -> Result<StagedSync> {
    let trash = context.engine.trash()?;
    let agent_tools = offers_tools(workspace, &linked.path);
    blocking(|| {
        let mut spec = echolot_openapi::read_spec(&workspace.root, &linked.spec)?;
        // The URL only says where the copy's relative addresses count from.
        if let Some(url) = &linked.folder.spec_url {
            spec = echolot_openapi::load_spec(url, spec.text().to_owned(), |_| Err(ErrorKind::NotFound.into()))
                .unwrap_or(spec);
        }
        let link = FolderLink {
            spec: &spec,
            file: linked.spec,
            folder: linked.path,
            is_fetched: false,
            agent_tools,
            by_agent: true,
        };
        link.sync(workspace, &trash)
    })
}

async fn apply_sync(context: &Context, workspace: &Workspace, synced: StagedSync) -> Result<Comparison> {
    let StagedSync { change, comparison, variables } = synced;
    refuse_guarded(workspace, variables.iter().map(|(name, _)| name))?;
    write_change(context, &format!("{} from its spec", comparison.folder), &change).await?;
    Ok(Comparison { applied: true, ..comparison })
}

/// Replaces some lines of a text, and keeps its line endings. An empty range inserts before its start.
fn splice(text: &str, range: RangeInclusive<usize>, content: &str) -> Result<String> {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let (first, last) = range.into_inner();
    if first == 0 || first - 1 > last || last > lines.len() {
        let message = format!("The spec has no lines {first} to {last}.");
        return Err(Error::usage(message).hint(format!("It has {}.", lines.len())));
    }
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut spliced = lines[..first - 1].concat();
    if !spliced.is_empty() && !spliced.ends_with('\n') {
        spliced += ending;
    }
    for line in content.lines() {
        spliced += line;
        spliced += ending;
    }
    spliced += &lines[last..].concat();
    Ok(spliced)
}
