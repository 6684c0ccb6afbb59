//! How tools read the specs of a workspace.

use std::sync::Arc;

use echolot_common::blocking;
use echolot_openapi::{Spec, is_spec};
use echolot_proto::specs::Lint;
use echolot_proto::{Error, Result};

use crate::context::Context;

/// Each spec's file, with the folders that follow it.
pub async fn list_specs(context: &Context) -> Result<Vec<(String, Vec<String>)>> {
    let workspace = context.read("the list of specs").await?.workspace;
    blocking(|| {
        let linked = workspace.linked_folders();
        let folders = |file: &str| linked.iter().filter(|(_, it)| it == file).map(|(path, _)| path.clone()).collect();
        let is_one = |file: &String| workspace.root.read_text(file).is_ok_and(|text| is_spec(&text));
        Ok(workspace.spec_files().into_iter().filter(is_one).map(|file| (file.clone(), folders(&file))).collect())
    })
}

pub async fn read_spec(context: &Context, name: &str) -> Result<Arc<Spec>> {
    let scope = context.read(&format!("the spec {name}")).await?;
    blocking(|| scope.facts.specs.get(&scope.workspace.root, &scope.workspace.spec_file(name)?))
}

/// Redacted, so that it can be cut. It need not be valid.
pub async fn spec_text(context: &Context, name: &str) -> Result<String> {
    let scope = context.read(&format!("the spec {name}")).await?;
    let (file, redactor) = (scope.workspace.spec_file(name)?, scope.redactor(&[])?);
    let text = blocking(|| scope.workspace.root.read_text(&file).map(|text| redactor.text(&text)));
    text.map_err(|cause| Error::io(format_args!("read {file}"), cause))
}

pub async fn lint_spec(context: &Context, name: &str) -> Result<Lint> {
    let workspace = context.read(&format!("the spec {name}")).await?.workspace;
    let (file, root) = (workspace.spec_file(name)?, &workspace.root);
    blocking(|| {
        let text = root.read_text(&file).map_err(|cause| Error::io(format_args!("read {file}"), cause))?;
        let loaded = Spec::load(&file, text, Spec::neighbours(root, &file));
        Ok(Spec::lint_report(loaded.as_ref().map_err(|finding| &**finding)))
    })
}
