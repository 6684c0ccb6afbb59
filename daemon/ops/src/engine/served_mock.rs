//! What a running mock answers from. Its files are read for each request, so an edit counts at once.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use echolot_common::now;
use echolot_mock::{Definition, Incoming, Reply, Source};
use echolot_openapi::Cache;
use echolot_proto::mocks::Answered;
use echolot_proto::{Code, Result};
use echolot_request::{Scope, WorkspaceFacts};
use echolot_workspace::model::Mock;
use echolot_workspace::{Parsed, Root, Workspace};
use tokio::sync::{mpsc, watch};

pub enum MockFiles {
    /// With its slug.
    Mock(Root, String),
    /// A spec by itself.
    Spec(Root, String),
}

pub struct ServedMock {
    pub files: MockFiles,
    pub requests: AtomicU64,
    pub log: Option<mpsc::Sender<Answered>>,
    specs: Cache,
    facts: Arc<WorkspaceFacts>,
    changed: watch::Sender<()>,
}

impl MockFiles {
    /// One of the workspace's mocks, or else one of its specs.
    pub fn find(workspace: &Workspace, name: &str) -> Result<Self> {
        let root = workspace.root.clone();
        match (workspace.mock(name), workspace.spec_file(name)) {
            (Ok(mock), _) => Ok(Self::Mock(root, mock.value.slug)),
            (_, Ok(file)) => Ok(Self::Spec(root, file)),
            (_, Err(error)) if error.code == Code::NotFound && echolot_workspace::has_spec_ending(name) => Err(error),
            (Err(error), _) => Err(error),
        }
    }

    pub fn name(&self) -> String {
        let (Self::Mock(_, name) | Self::Spec(_, name)) = self;
        name.clone()
    }
}

impl ServedMock {
    /// The workspace's secrets become known here, so that they can be kept from the mock.
    pub fn new(changed: watch::Sender<()>, scope: &Scope, files: MockFiles) -> Result<Self> {
        scope.open_keyring();
        scope.redactor(&[])?;
        let (requests, log, specs) = Default::default();
        Ok(Self { files, requests, log, specs, facts: scope.facts.clone(), changed })
    }

    /// Its port, and what is wrong with it but does not keep it from starting.
    pub fn look_over(&self) -> Result<(u16, Vec<String>)> {
        let definition = self.definition()?;
        let mut problems = definition.problems();
        problems.extend(self.file().diagnostics);
        Ok((definition.mock.port, problems.iter().map(ToString::to_string).collect()))
    }

    fn file(&self) -> Parsed<Mock> {
        let mut parsed = Parsed::<Mock>::default();
        match &self.files {
            MockFiles::Mock(root, slug) => parsed = Mock::load(root, slug),
            MockFiles::Spec(_, file) => (parsed.value.name, parsed.value.spec) = (file.clone(), Some(file.clone())),
        }
        parsed
    }
}

impl Source for ServedMock {
    fn definition(&self) -> Result<Definition> {
        let (MockFiles::Mock(root, _) | MockFiles::Spec(root, _)) = &self.files;
        let mock = self.file().usable()?.clone();
        Ok(Definition { spec: mock.spec.as_ref().map(|file| self.specs.get(root, file)).transpose()?, mock })
    }

    /// A route can take a request apart and answer with the pieces, which no redaction would find.
    fn conceal(&self, bytes: Vec<u8>) -> Vec<u8> {
        let redactor = self.facts.secrets.redactor();
        if redactor.finds_secret(&bytes) { redactor.bytes(&bytes) } else { bytes }
    }

    fn answered(&self, request: &Incoming, reply: &Reply) {
        self.requests.fetch_add(1, Ordering::Relaxed);
        self.changed.send_replace(());
        if let Some(log) = &self.log {
            let (method, path, note) = (request.method.clone(), request.path.clone(), reply.note.clone());
            // A reader that is behind misses lines, and holds up no answer.
            let _ = log.try_send(Answered { time: now(), method, path, status: reply.status, note });
        }
    }
}
