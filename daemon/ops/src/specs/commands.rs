//! A person's `spec` commands.

use echolot_common::blocking;
use echolot_import::openapi::{Link, Synced};
use echolot_openapi::Spec;
use echolot_pipeline::permitted;
use echolot_proto::specs::{Comparison, Lint, LintSpec, SyncSpec};
use echolot_proto::{Error, Result};
use echolot_workspace::edit::is_vacant;
use echolot_workspace::{Workspace, read_named};

use super::load::{SpecOrigin, hide_credentials, load_spec};
use crate::context::Context;
use crate::download::download;

pub async fn lint_source(context: &Context, LintSpec { source }: LintSpec) -> Result<Lint> {
    let is_url = source.starts_with("https://") || source.starts_with("http://");
    // For its proxy and certificates.
    let workspace = (is_url && !is_vacant(None, &context.caller)).then(|| context.load(&None).ok()).flatten();
    let (text, origin) = if is_url {
        download(context, &source, workspace.as_ref(), false).await.map(|(text, url)| (text, SpecOrigin::Url(url)))?
    } else {
        let unread =
            |cause| Error::io(format_args!("read {source}"), cause).hint("Give an OpenAPI document's file or URL.");
        (read_named(&context.caller.resolve(&source)).map_err(unread)?, SpecOrigin::File(source.into()))
    };
    let loaded = load_spec(context, text, &origin, workspace.as_ref()).await;
    let mut lint = blocking(|| Spec::lint_report(loaded.as_ref().map_err(|finding| &**finding)));
    lint.findings.iter_mut().filter(|_| is_url).for_each(hide_credentials);
    Ok(lint)
}

pub async fn sync_spec(context: &Context, SyncSpec { workspace, folder, apply }: SyncSpec) -> Result<Comparison> {
    let workspace = context.load(&workspace)?;
    let (folder, linked, file) = blocking(|| workspace.linked_folder(&folder))?;
    let spec = match &linked.spec_url {
        None => blocking(|| Spec::read(&workspace.root, &file))?,
        Some(url) => {
            let (text, url) = download(context, url, Some(&workspace), false).await.map_err(|error| {
                error.hint(format!(
                    "To follow {file} instead, remove `spec-url` from {}/_folder.toml.",
                    linked.directory
                ))
            })?;
            load_spec(context, text, &SpecOrigin::Url(url), Some(&workspace)).await.map_err(|it| Error::from(*it))?
        }
    };
    let (is_fetched, agent_tools) = (linked.spec_url.is_some(), offers_tools(&workspace, &folder));
    let (link, trash) =
        (Link { spec: &spec, file, folder, is_fetched, agent_tools, by_agent: false }, context.engine.trash()?);
    let Synced { change, comparison, .. } = blocking(|| link.sync(&workspace, &trash))?;
    if !apply {
        return Ok(comparison);
    }
    permitted::write(context.actor.permit_person()?, &change)?;
    Ok(Comparison { applied: true, trash: change.trash().map(Into::into), ..comparison })
}

/// Whether the requests of a folder are tools for agents.
pub fn offers_tools(workspace: &Workspace, folder: &str) -> bool {
    workspace.folders_to(folder).iter().rev().find_map(|folder| folder.value.agent_tools) == Some(true)
}
