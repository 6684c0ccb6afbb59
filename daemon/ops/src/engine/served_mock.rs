//! What a running mock answers from. Its files are read for each request, so an edit counts at once.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use echolot_common::now;
use echolot_mock::{MockDefinition, MockReply, MockRequest, MockSource};
use echolot_openapi::SpecCache;
use echolot_proto::mocks::Answered;
use echolot_proto::{Code, Result};
use echolot_request::{Scope, WorkspaceFacts};
use echolot_workspace::model::Mock;
use echolot_workspace::{Parsed, Root, Workspace, has_spec_ending, spec_file};
use tokio::sync::{mpsc, watch};

/// The source of a mock server's answers.
pub struct ServedMock {
    pub files: MockFiles,
    /// How many requests the mock has answered.
    pub requests: AtomicU64,
    /// Where each answer is reported, if a person is watching.
    pub log: Option<mpsc::Sender<Answered>>,
    specs: SpecCache,
    facts: Arc<WorkspaceFacts>,
    /// Tells the engine's listeners that the count has changed.
    changed: watch::Sender<()>,
}

impl ServedMock {
    /// Prepares a mock. The workspace's secrets become known here, so that they can be kept from its answers.
    pub fn new(changed: watch::Sender<()>, scope: &Scope, files: MockFiles) -> Result<Self> {
        scope.open_keyring();
        scope.redactor(&[])?;
        Ok(Self {
            files,
            requests: AtomicU64::new(0),
            log: None,
            specs: SpecCache::default(),
            facts: scope.facts.clone(),
            changed,
        })
    }

    /// Returns the port in the mock's file, and what is wrong with the mock but does not keep it from starting.
    pub fn port_and_warnings(&self) -> Result<(u16, Vec<String>)> {
        let definition = self.definition()?;
        let mut problems = definition.problems();
        problems.extend(self.file().diagnostics);
        Ok((definition.mock.port, problems.iter().map(ToString::to_string).collect()))
    }

    fn file(&self) -> Parsed<Mock> {
        match &self.files {
            MockFiles::Mock(root, slug) => Mock::load(root, slug),
            MockFiles::Spec(_, file) => {
                let mock = Mock { name: file.clone(), spec: Some(file.clone()), ..Mock::default() };
                Parsed { value: mock, diagnostics: Vec::new() }
            }
        }
    }
}

impl MockSource for ServedMock {
    fn definition(&self) -> Result<MockDefinition> {
        let (MockFiles::Mock(root, _) | MockFiles::Spec(root, _)) = &self.files;
        let mock = self.file().usable()?.clone();
        let spec = mock.spec.as_ref().map(|file| self.specs.get(root, file)).transpose()?;
        Ok(MockDefinition { spec, mock })
    }

    /// Masks secrets before a route sees them. A route can take a request apart and answer with the pieces, which no
    /// redaction would find.
    fn conceal(&self, bytes: Vec<u8>) -> Vec<u8> {
        let redactor = self.facts.redactor();
        if redactor.finds_secret(&bytes) { redactor.bytes(&bytes) } else { bytes }
    }

    fn answered(&self, request: &MockRequest, reply: &MockReply) {
        self.requests.fetch_add(1, Ordering::Relaxed);
        self.changed.send_replace(());
        if let Some(log) = &self.log {
            let line = Answered {
                time: now(),
                method: request.method.clone(),
                path: request.path.clone(),
                status: reply.status,
                note: reply.note.clone(),
            };
            // A reader that is behind misses lines, and holds up no answer.
            let _ = log.try_send(line);
        }
    }
}

/// Where a mock's routes come from.
pub enum MockFiles {
    /// A workspace's mock, by its slug.
    Mock(Root, String),
    /// A spec by itself, by its file.
    Spec(Root, String),
}

impl MockFiles {
    /// Finds one of the workspace's mocks, or else one of its specs.
    pub fn find(workspace: &Workspace, name: &str) -> Result<Self> {
        let root = workspace.root.clone();
        match (workspace.mock(name), spec_file(workspace, name)) {
            (Ok(mock), _) => Ok(Self::Mock(root, mock.value.slug)),
            (_, Ok(file)) => Ok(Self::Spec(root, file)),
            (_, Err(error)) if error.code == Code::NotFound && has_spec_ending(name) => Err(error),
            (Err(error), _) => Err(error),
        }
    }

    pub fn name(&self) -> String {
        let (Self::Mock(_, name) | Self::Spec(_, name)) = self;
        name.clone()
    }
}
