//! Folders, requests as a whole, and data files.

use std::slice;

use echolot_common::blocking;
use echolot_policy::{Authored, note_replaceable, refuse_persons_file};
use echolot_proto::Result;
use echolot_redact::Redactor;
use echolot_workspace::Workspace;
use echolot_workspace::edit::{Deletion, ItemDestination, Relocation};
use echolot_workspace::model::Auth;
use echolot_workspace::template::variable_names;

use super::write::has_literal;
use crate::context::Context;
use crate::refusals::{literal_credential, refuse_mask, refused};
use crate::writing::write_change;

/// Returns its path.
pub async fn create_folder(context: &Context, parent: &str, name: &str, docs: Option<String>) -> Result<String> {
    refuse_mask([name].into_iter().chain(docs.as_deref()))?;
    let (change, path) = context.session_scope()?.workspace.create_folder(parent, name, docs)?;
    write_change(context, &format!("the folder {path}"), &change, &[]).await.map(|()| path)
}

/// Returns the new path, and the files in which something was changed.
pub async fn move_item(context: &Context, path: &str, to: &ItemDestination) -> Result<(String, Vec<String>)> {
    let Relocation { change, path, .. } = relocate(context, to, |workspace| workspace.move_item(path, to)).await?;
    Ok((path, change.files().map(str::to_owned).collect()))
}

/// Returns the copy's path.
pub async fn duplicate_item(context: &Context, path: &str, to: &ItemDestination) -> Result<String> {
    Ok(relocate(context, to, |workspace| workspace.duplicate_item(path, to)).await?.path)
}

async fn relocate(
    context: &Context,
    to: &ItemDestination,
    work_out: impl FnOnce(&Workspace) -> Result<Relocation>,
) -> Result<Relocation> {
    refuse_mask(to.name.as_deref().into_iter())?;
    let scope = context.session_scope()?;
    let relocation = blocking(|| work_out(&scope.workspace))?;
    let authored: Vec<_> = relocation.rehomed.iter().map(|it| Authored::Url(&it.request.value.url)).collect();
    write_change(context, &relocation.change.summary(), &relocation.change, &authored).await?;
    Ok(relocation)
}

pub async fn delete_item(context: &Context, path: &str) -> Result<Deletion> {
    let (scope, trash) = (context.session_scope()?, context.engine.trash()?);
    let deletion = blocking(|| scope.workspace.delete_item(path, &trash))?;
    write_change(context, &deletion.change.summary(), &deletion.change, &[]).await.map(|()| deletion)
}

/// Returns how many requests lie under the folder.
pub async fn save_folder_auth(context: &Context, path: &str, auth: &Auth) -> Result<usize> {
    let texts = || auth.fields().into_iter().map(|(_, value)| value);
    refuse_mask(texts())?;
    texts().try_for_each(|text| variable_names(text).map(drop))?;
    if has_literal(auth) {
        return Err(literal_credential("auth"));
    }
    let workspace = context.session_scope()?.workspace;
    let (change, before) = workspace.save_folder_auth(path, auth)?;
    if !before.auth.may_be_written_by_agent() {
        return Err(refused(format!("this folder has auth of type `{}`", before.auth.type_name())));
    }
    let requests = blocking(|| workspace.select(slice::from_ref(&before.directory)))?;
    let inheriting = requests.iter().map(|saved| &saved.request.value).filter(|it| it.auth == Auth::Inherit);
    let authored: Vec<_> = inheriting.map(|it| Authored::Url(&it.url)).chain([Authored::FolderAuth(auth)]).collect();
    write_change(context, &format!("the auth of {}", before.directory), &change, &authored)
        .await
        .map(|()| requests.len())
}

/// Returns its path. It replaces only what an agent saved, and nobody has changed since.
pub async fn save_file(context: &Context, name: &str, content: &str) -> Result<String> {
    refuse_mask([name, content].into_iter())?;
    if Redactor::default().text(content) != content {
        return Err(literal_credential("the content").hint("Leave the fields with credentials out."));
    }
    let scope = context.session_scope()?;
    let (change, file) = blocking(|| scope.workspace.save_data(name, content))?;
    refuse_persons_file(context.engine.trust(), &scope, &file)?;
    write_change(context, &file, &change, &[]).await?;
    note_replaceable(context.engine.trust(), &scope, &file, content).map(|()| file)
}
