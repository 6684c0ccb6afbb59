//! What is wrong with mocks, and with the links to specs.

use std::collections::HashMap;
use std::sync::Arc;

use echolot_mock::MockDefinition;
use echolot_openapi::Spec;
use echolot_proto::Result;
use echolot_request::{Draft, spec_of};
use echolot_workspace::model::{Folder, Mock, Target};
use echolot_workspace::{RequestTree, SavedRequest, Workspace};

use super::findings::WorkspaceFindings;

/// Checks each mock, and each spec that a mock, a folder or a request names.
pub fn check_specs(findings: &mut WorkspaceFindings, workspace: &Workspace, tree: &RequestTree) {
    let mut specs = LoadedSpecs { workspace, by_file: HashMap::new() };
    for parsed in workspace.mocks() {
        if parsed.usable().is_ok() {
            check_mock(findings, &mut specs, parsed.value);
        }
    }
    for folder in tree.folders.iter().map(|parsed| &parsed.value) {
        if let Some(spec) = &folder.spec {
            specs.load(findings, &format!("{}/{}", folder.directory, Folder::FILE), spec);
        }
    }
    for saved in &tree.requests {
        if let Some(spec) = &saved.request.value.spec {
            specs.load(findings, &saved.file, spec);
        }
        check_openapi_assertion(findings, &specs, saved);
    }
}

fn check_mock(findings: &mut WorkspaceFindings, specs: &mut LoadedSpecs, mock: Mock) {
    let mut spec = None;
    if let Some(spec_file) = &mock.spec {
        let Some(loaded) = specs.load(findings, &Mock::file_of(&mock.slug), spec_file) else { return };
        spec = Some(loaded);
    }
    findings.extend(MockDefinition { mock, spec }.problems());
}

/// Warns of an assertion against the spec for which there is no spec, or no such operation in it.
fn check_openapi_assertion(findings: &mut WorkspaceFindings, specs: &LoadedSpecs, saved: &SavedRequest) {
    let request = &saved.request.value;
    let Some(assertion) = request.assertions.iter().find(|assertion| assertion.target == Target::Openapi) else {
        return;
    };
    let Ok(draft) = Draft::for_inspection(specs.workspace, saved) else { return };
    let spec_file = match spec_of(&draft) {
        Ok(spec_file) => spec_file,
        Err(error) => return findings.add_warning(&saved.file, assertion.line, error),
    };
    if let Some(Ok(spec)) = specs.by_file.get(spec_file)
        && let Some(operation) = &request.spec_operation
        && let Err(error) = spec.named_operation(operation)
    {
        findings.add_warning(&saved.file, assertion.line, error);
    }
}

/// The specs that have been read so far, so that each is parsed once.
struct LoadedSpecs<'a> {
    workspace: &'a Workspace,
    by_file: HashMap<String, Result<Arc<Spec>>>,
}

impl LoadedSpecs<'_> {
    /// Returns the spec that `naming_file` names. If that cannot be loaded, it is an error in `naming_file`.
    fn load(&mut self, findings: &mut WorkspaceFindings, naming_file: &str, spec_file: &str) -> Option<Arc<Spec>> {
        let read = || echolot_openapi::read_spec(&self.workspace.root, spec_file).map(Arc::new);
        match self.by_file.entry(spec_file.to_owned()).or_insert_with(read) {
            Ok(spec) => Some(spec.clone()),
            Err(error) => {
                findings.add_error(naming_file, self.workspace.line_of(naming_file, "spec"), error.clone());
                None
            }
        }
    }
}
