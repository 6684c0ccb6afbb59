//! What is wrong with mocks, and with the links to specs.

use std::collections::HashMap;
use std::sync::Arc;

use echolot_mock::Definition;
use echolot_openapi::Spec;
use echolot_proto::Result;
use echolot_proto::workspace::Severity;
use echolot_request::{Draft, spec_of};
use echolot_workspace::RequestTree;
use echolot_workspace::model::{Folder, Mock, Target};

use super::Validator;

type Loaded = HashMap<String, Result<Arc<Spec>>>;

impl Validator<'_> {
    pub fn specs(&mut self, tree: &RequestTree) {
        let (scope, mut loaded) = (self.scope, Loaded::new());
        for mock in scope.workspace.mocks().into_iter().filter(|mock| mock.usable().is_ok()).map(|it| it.value) {
            let spec = mock.spec.as_ref().map(|spec| self.spec(&Mock::file_of(&mock.slug), spec, &mut loaded));
            if !matches!(spec, Some(None)) {
                self.found.extend(Definition { mock, spec: spec.flatten() }.problems());
            }
        }
        for Folder { directory, spec, .. } in tree.folders.iter().map(|folder| &folder.value) {
            spec.iter().for_each(|spec| drop(self.spec(&format!("{directory}/{}", Folder::FILE), spec, &mut loaded)));
        }
        for (saved, request) in tree.requests.iter().map(|saved| (saved, &saved.request.value)) {
            request.spec.iter().for_each(|spec| drop(self.spec(&saved.file, spec, &mut loaded)));
            let assertion = request.assertions.iter().find(|assertion| assertion.target == Target::Openapi);
            let Some((assertion, Ok(draft))) = assertion.map(|it| (it, Draft::for_inspection(&scope.workspace, saved)))
            else {
                continue;
            };
            let found = spec_of(&draft).and_then(|spec| match (loaded.get(spec), &request.spec_operation) {
                (Some(Ok(spec)), Some(operation)) => spec.named_operation(operation).map(drop),
                _ => Ok(()),
            });
            found.err().into_iter().for_each(|error| self.add(Severity::Warning, &saved.file, assertion.line, error));
        }
    }

    /// `file` is the one that names it.
    fn spec(&mut self, file: &str, spec: &str, loaded: &mut Loaded) -> Option<Arc<Spec>> {
        let workspace = &self.scope.workspace;
        let spec = loaded.entry(spec.to_owned()).or_insert_with(|| Spec::read(&workspace.root, spec).map(Arc::new));
        spec.clone().map_err(|error| self.add(Severity::Error, file, workspace.line_of(file, "spec"), error)).ok()
    }
}
