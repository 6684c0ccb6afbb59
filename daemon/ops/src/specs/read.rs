//! How tools read the specs of a workspace.

use std::sync::Arc;

use echolot_common::blocking;
use echolot_openapi::neighbour_reader;
use echolot_openapi::{Spec, is_spec};
use echolot_proto::Result;
use echolot_proto::specs::Lint;
use echolot_workspace::{spec_file, spec_files, spec_links};

use super::load::lint_loaded;
use crate::context::Context;
use crate::workspace_files::read_file;

/// Lists each spec's file, with the folders that follow it.
pub async fn list_specs(context: &Context) -> Result<Vec<(String, Vec<String>)>> {
    let workspace = context.read("the list of specs").await?.workspace;
    blocking(|| {
        let links = spec_links(&workspace);
        let mut specs = Vec::new();
        for file in spec_files(&workspace) {
            if workspace.root.read_text(&file).is_ok_and(|text| is_spec(&text)) {
                let folders = links.iter().filter(|link| link.spec == file).map(|link| link.folder.clone()).collect();
                specs.push((file, folders));
            }
        }
        Ok(specs)
    })
}

/// Returns one of the workspace's specs, parsed.
pub async fn read_spec(context: &Context, name: &str) -> Result<Arc<Spec>> {
    let scope = context.read(&format!("the spec {name}")).await?;
    blocking(|| {
        let file = spec_file(&scope.workspace, name)?;
        scope.facts.specs.get(&scope.workspace.root, &file)
    })
}

/// Returns a spec's text, which need not be valid. It is redacted here, so that the caller can cut it.
pub async fn spec_text(context: &Context, name: &str) -> Result<String> {
    let scope = context.read(&format!("the spec {name}")).await?;
    let file = spec_file(&scope.workspace, name)?;
    let redactor = scope.redactor(&[])?;
    blocking(|| read_file(&scope.workspace.root, &file).map(|text| redactor.text(&text)))
}

/// Lints one of the workspace's specs.
pub async fn lint_spec(context: &Context, name: &str) -> Result<Lint> {
    let workspace = context.read(&format!("the spec {name}")).await?.workspace;
    let file = spec_file(&workspace, name)?;
    blocking(|| {
        let text = read_file(&workspace.root, &file)?;
        let loaded = echolot_openapi::load_spec(&file, text, neighbour_reader(&workspace.root, &file));
        Ok(lint_loaded(&loaded))
    })
}
