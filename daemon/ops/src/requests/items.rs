//! How tools make, move, copy and delete folders and requests as a whole, and save data files.

use std::slice;

use echolot_common::blocking;
use echolot_policy::{note_replaceable, refuse_persons_file};
use echolot_proto::{Code, Error, Result};
use echolot_redact::Redactor;
use echolot_workspace::Workspace;
use echolot_workspace::edit::{self, DataFileChange, Deletion, FolderAuthChange, ItemDestination, Relocation};
use echolot_workspace::model::Auth;

use super::write::has_literal_credential;
use crate::context::Context;
use crate::refusals::{literal_credential, refuse_broken_templates, refuse_mask, refused};
use crate::writing::write_change;

/// Makes a folder of requests, and returns its path.
pub async fn create_folder(context: &Context, parent: &str, name: &str, docs: Option<String>) -> Result<String> {
    refuse_mask([name])?;
    refuse_mask(docs.as_deref())?;
    let workspace = context.session_scope()?.workspace;
    let planned = edit::create_folder(&workspace, parent, name, docs)?;
    write_change(context, &format!("the folder {}", planned.path), &planned.change).await?;
    Ok(planned.path)
}

/// Moves or renames a request or a folder. Returns the new path, and the files in which something was changed.
pub async fn move_item(context: &Context, path: &str, to: &ItemDestination) -> Result<(String, Vec<String>)> {
    let Relocation { change, path } =
        relocate(context, path, to, |workspace| edit::move_item(workspace, path, to)).await?;
    Ok((path, change.files().map(str::to_owned).collect()))
}

/// Copies a request or a folder, and returns the copy's path.
pub async fn duplicate_item(context: &Context, path: &str, to: &ItemDestination) -> Result<String> {
    let relocation = relocate(context, path, to, |workspace| edit::duplicate_item(workspace, path, to)).await?;
    Ok(relocation.path)
}

async fn relocate(
    context: &Context,
    path: &str,
    to: &ItemDestination,
    plan: impl FnOnce(&Workspace) -> Result<Relocation>,
) -> Result<Relocation> {
    refuse_mask(to.name.as_deref())?;
    let scope = context.session_scope()?;
    refuse_hidden(&scope.workspace, path)?;
    let relocation = blocking(|| plan(&scope.workspace))?;
    write_change(context, &relocation.change.summary(), &relocation.change).await?;
    Ok(relocation)
}

/// Moves a request or a folder to the trash folder.
pub async fn delete_item(context: &Context, path: &str) -> Result<Deletion> {
    let scope = context.session_scope()?;
    refuse_hidden(&scope.workspace, path)?;
    let trash = context.engine.trash()?;
    let deletion = blocking(|| edit::delete_item(&scope.workspace, path, &trash))?;
    write_change(context, &deletion.change.summary(), &deletion.change).await?;
    Ok(deletion)
}

/// Refuses a path with a hidden request, which under another name would show.
fn refuse_hidden(workspace: &Workspace, path: &str) -> Result<()> {
    if !blocking(|| workspace.hides_any_at(path)) {
        return Ok(());
    }
    // A hidden request itself is not found, as it is nowhere else.
    workspace.select(&[path.to_owned()])?;
    Err(Error::new(Code::Refused, format!("Refused: `{path}` has requests that are not offered to agents."))
        .hint("Name the requests that you mean, one at a time."))
}

/// Sets the auth of a folder, and returns how many requests lie under it.
pub async fn save_folder_auth(context: &Context, path: &str, auth: &Auth) -> Result<usize> {
    let templates: Vec<_> = auth.fields().into_iter().map(|(_, template)| template).collect();
    refuse_mask(templates.iter().copied())?;
    refuse_broken_templates(templates)?;
    if has_literal_credential(auth) {
        return Err(literal_credential("auth"));
    }
    let workspace = context.session_scope()?.workspace;
    let FolderAuthChange { change, before } = edit::save_folder_auth(&workspace, path, auth)?;
    if !Auth::agents_may_write(before.auth.type_name()) {
        return Err(refused(format!("this folder has auth of type `{}`", before.auth.type_name())));
    }
    let requests = blocking(|| workspace.select(slice::from_ref(&before.directory)))?;
    write_change(context, &format!("the auth of {}", before.directory), &change).await?;
    Ok(requests.len())
}

/// Saves a data file, and returns its path. It replaces only what an agent saved, and nobody has changed since.
pub async fn save_file(context: &Context, name: &str, content: &str) -> Result<String> {
    refuse_mask([name, content])?;
    if Redactor::default().text(content) != content {
        return Err(literal_credential("the content").hint("Leave the fields with credentials out."));
    }
    let scope = context.session_scope()?;
    let DataFileChange { change, file } = blocking(|| edit::save_data(&scope.workspace, name, content))?;
    refuse_persons_file(context.engine.trust(), &scope, &file)?;
    write_change(context, &file, &change).await?;
    note_replaceable(context.engine.trust(), &scope, &file, content)?;
    Ok(file)
}
