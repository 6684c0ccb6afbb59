//! A tool's import, which stores no credential and proposes the hosts that it brings.

use echolot_common::blocking;
use echolot_import::openapi::SpecImport;
use echolot_import::{FORMATS, Plan, Staged};
use echolot_openapi::{Spec, is_spec};
use echolot_policy::Authored;
use echolot_proto::import::{ImportSource, Imported};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::Workspace;
use echolot_workspace::model::spec_path;

use crate::context::Context;
use crate::environments::guarded::refuse_guarded;
use crate::refusals::refuse_mask;
use crate::specs::load::from_text;
use crate::writing::write_change;

/// The source's credentials are dropped: only a person gives a secret its value. A file is one in the workspace.
pub async fn import_source(context: &Context, source: ImportSource) -> Result<Imported> {
    let scope = context.session_scope()?;
    let root = &scope.workspace.root;
    let (text, file) = match source {
        ImportSource::Text(text) => (text, None),
        ImportSource::File(file)
            if file.is_relative() && file.iter().all(|part| !part.to_string_lossy().starts_with('.')) =>
        {
            let file = file.to_string_lossy();
            (
                root.read_text(&file).map_err(|cause| Error::io(format_args!("read {file}"), cause))?,
                Some(file.into_owned()),
            )
        }
        ImportSource::File(_) | ImportSource::Url(_) => {
            return Err(Error::new(Code::Refused, "Refused: that is not a visible file inside the workspace.")
                .hint("Give the text itself."));
        }
    };
    refuse_mask([text.as_str()].into_iter())?;
    let unknown = || Error::usage(format!("This is not {FORMATS}.")).hint("For an MCP server, use save_mcp_server.");
    let load = || match &file {
        Some(file) => Spec::read(root, file),
        None => from_text(text.clone()).map_err(|finding| Error::from(*finding)),
    };
    let staged = blocking(|| match is_spec(&text).then(load).transpose() {
        Ok(Some(spec)) => {
            let in_place = file.clone().filter(|file| spec_path(file).is_ok_and(|path| path == *file));
            SpecImport { in_place, by_agent: true, ..SpecImport::default() }.stage(&spec, &scope.workspace)
        }
        // A cURL command or a collection may only quote one.
        no_spec => {
            let read = echolot_import::read(&text).and_then(|plan| plan.ok_or_else(unknown));
            stage(read.map_err(|error| no_spec.err().unwrap_or(error))?, &scope.workspace)
        }
    });
    add_staged(context, &scope.workspace, staged?).await
}

pub async fn add_staged(context: &Context, workspace: &Workspace, staged: Staged) -> Result<Imported> {
    let Staged { change, report, secrets, urls, variables } = staged;
    refuse_guarded(workspace, variables.iter().map(|(name, _)| name))?;
    let of_variables = variables.iter().map(|(name, value)| Authored::Variable(name, value));
    let authored: Vec<_> = urls.iter().map(|url| Authored::Url(url)).chain(of_variables).collect();
    write_change(context, &format!("the import of {}", report.name), &change, &authored).await?;
    Ok(Imported { secrets: secrets.into_iter().map(|(secret, _)| secret).collect(), ..report })
}

pub fn stage(mut plan: Plan, workspace: &Workspace) -> Result<Staged> {
    plan.restrict_to_agent();
    plan.stage(workspace, None)
}
