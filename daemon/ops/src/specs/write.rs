//! How tools change a spec, and bring a folder in step with one.

use std::io::ErrorKind;
use std::ops::RangeInclusive;

use echolot_common::blocking;
use echolot_import::openapi::{Link, Synced};
use echolot_openapi::Spec;
use echolot_policy::{Authored, Effect};
use echolot_proto::specs::{Comparison, Lint};
use echolot_proto::{Error, Result};
use echolot_workspace::edit::Change;
use echolot_workspace::model::spec_path;
use echolot_workspace::{Workspace, has_spec_ending};

use super::commands::offers_tools;
use crate::context::Context;
use crate::environments::guarded::refuse_guarded;
use crate::refusals::{refuse_mask, refused};
use crate::writing::write_change;

/// With `lines`, counted from 1, `content` takes only their place. Returns the file, and what lint finds in it.
pub async fn write_spec(
    context: &Context,
    name: &str,
    content: &str,
    lines: Option<RangeInclusive<usize>>,
) -> Result<(String, Lint)> {
    refuse_mask([name, content].into_iter())?;
    let workspace = context.session_scope()?.workspace;
    let (file, root) = (workspace.spec_file(name).or_else(|_| spec_path(name))?, &workspace.root);
    if !has_spec_ending(&file) {
        return Err(Error::usage(format!("{file} is no name for a spec.")).hint("End it in .yaml or .json."));
    }
    let mut change = Change::new(root);
    let lint = blocking(|| {
        let read = || root.read_text(&file).map_err(|cause| Error::io(format_args!("read {file}"), cause));
        let text = lines.map_or(Ok(content.to_owned()), |lines| splice(&read()?, lines, content))?;
        let spec = Spec::load(&file, text, Spec::neighbours(root, &file)).map_err(|finding| {
            let error = Error::from(*finding);
            Error { message: format!("Nothing was written. {}", error.message), ..error }
        })?;
        change.replace(&file, spec.text()).map(|()| Spec::lint_report(Ok(&spec)))
    })?;
    write_change(context, &file, &change, &[]).await.map(|()| (file, lint))
}

/// Makes the folder if there is none.
pub async fn link_spec(context: &Context, folder: &str, spec: &str) -> Result<Comparison> {
    let workspace = context.session_scope()?.workspace;
    let (folder, file) = (workspace.folder_path(folder)?, workspace.spec_file(spec)?);
    let before = workspace.folders_to(&folder).pop().unwrap_or_default().usable()?.clone();
    if let Some(other) = before.spec.filter(|other| *other != file) {
        return Err(refused(format!("that folder follows {other}")));
    }
    sync(context, &workspace, folder, file, before.spec_url, true).await
}

pub async fn apply_spec_changes(context: &Context, folder: &str, apply: bool) -> Result<Comparison> {
    let workspace = context.session_scope()?.workspace;
    let (path, folder, file) = blocking(|| workspace.linked_folder(folder))?;
    sync(context, &workspace, path, file, folder.spec_url, apply).await
}

/// Nothing is fetched. `url` only says where the copy's relative addresses count from.
async fn sync(
    context: &Context,
    workspace: &Workspace,
    folder: String,
    file: String,
    url: Option<String>,
    apply: bool,
) -> Result<Comparison> {
    let (trash, agent_tools) = (context.engine.trash()?, offers_tools(workspace, &folder));
    let Synced { change, comparison, urls, variables } = blocking(|| {
        let mut spec = Spec::read(&workspace.root, &file)?;
        if let Some(url) = url {
            spec = Spec::load(&url, spec.text().to_owned(), |_| Err(ErrorKind::NotFound.into())).unwrap_or(spec);
        }
        Link { spec: &spec, file, folder, is_fetched: false, agent_tools, by_agent: true }.sync(workspace, &trash)
    })?;
    if !apply {
        return context.permit(Effect::read(&comparison.folder)).await.map(|_| comparison);
    }
    refuse_guarded(workspace, variables.iter().map(|(name, _)| name))?;
    let of_variables = variables.iter().map(|(name, value)| Authored::Variable(name, value));
    let authored: Vec<_> = urls.iter().map(|url| Authored::Url(url)).chain(of_variables).collect();
    write_change(context, &format!("{} from its spec", comparison.folder), &change, &authored).await?;
    Ok(Comparison { applied: true, ..comparison })
}

/// An empty range inserts before its start.
fn splice(text: &str, lines: RangeInclusive<usize>, content: &str) -> Result<String> {
    let (all, (first, last)): (Vec<_>, _) = (text.split_inclusive('\n').collect(), lines.into_inner());
    if first == 0 || first - 1 > last || last > all.len() {
        return Err(
            Error::usage(format!("The spec has no lines {first} to {last}.")).hint(format!("It has {}.", all.len()))
        );
    }
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut before = all[..first - 1].concat();
    if !before.is_empty() && !before.ends_with('\n') {
        before += ending;
    }
    Ok(before + &content.lines().flat_map(|line| [line, ending]).collect::<String>() + &all[last..].concat())
}
