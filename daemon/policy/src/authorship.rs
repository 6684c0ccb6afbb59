//! What agents wrote besides requests: variables, folders' auth and servers. Whatever is made of one of those only
//! proposes its reach, as a request does that an agent wrote. See `hosts`.

use echolot_proto::inspect::servers::Launch;
use echolot_proto::{Code, Error, Result};
use echolot_request::Scope;
use echolot_workspace::model::{Auth, Variable};
use echolot_workspace::{SavedRequest, Workspace};

use crate::store::TrustStore;
use crate::store::authorship::{AgentsTexts, workspace_key};

/// Something that an agent writes. It is remembered by its content, so it stays the agent's until a person changes it.
pub enum Authored<'a> {
    /// A request's or a server's.
    Url(&'a str),
    Variable(&'a str, &'a str),
    FolderAuth(&'a Auth),
    Server(&'a Launch),
    /// Its path and its content.
    File(&'a str, &'a str),
}

impl Authored<'_> {
    pub fn text(&self) -> String {
        let parts = match self {
            Self::Url(url) => return (*url).to_owned(),
            Self::Variable(name, value) => vec!["variable", name.trim(), value],
            Self::FolderAuth(auth) => ["auth", auth.type_name()].into_iter().chain(auth.credential()).collect(),
            Self::Server(launch) => ["server"].into_iter().chain(launch.texts().into_iter().map(str::trim)).collect(),
            Self::File(file, content) => vec!["file", file, content],
        };
        parts.join("\0")
    }

    pub fn is_among(&self, texts: &AgentsTexts) -> bool {
        texts.contains(&self.text())
    }
}

/// Whether an agent wrote the request, the auth that it inherits, or its server.
pub fn wrote_request(texts: &AgentsTexts, workspace: &Workspace, saved: &SavedRequest) -> bool {
    let request = &saved.request.value;
    let mut auths = [&request.auth].into_iter().chain(saved.folders.iter().rev().map(|folder| &folder.value.auth));
    let inherited = auths.find(|auth| **auth != Auth::Inherit).filter(|_| request.auth == Auth::Inherit);
    let server = request.mcp.as_ref().and_then(|call| workspace.server(&call.server).ok());
    Authored::Url(&request.url).is_among(texts)
        || inherited.is_some_and(|auth| auth.credential().is_some() && Authored::FolderAuth(auth).is_among(texts))
        || server.is_some_and(|server| Authored::Server(&server.value.launch).is_among(texts))
}

/// Whether an agent wrote the value that one of `names` has in the scope's environment, or else in its workspace.
pub fn wrote_any<'a>(texts: &AgentsTexts, scope: &Scope, names: impl IntoIterator<Item = &'a String>) -> bool {
    let declared =
        scope.workspace.manifest.value.variables.iter().chain(scope.environment.iter().flat_map(|it| &it.variables));
    let mut counting = names.into_iter().filter_map(|name| declared.clone().rfind(|it| it.name == *name));
    counting.any(|Variable { name, value, .. }| Authored::Variable(name, value).is_among(texts))
}

/// An agent replaces only a data file that an agent or a flow saved, and nobody has changed since.
pub fn refuse_persons_file(trust: &TrustStore, scope: &Scope, file: &str) -> Result<()> {
    let (root, texts) = (&scope.workspace.root, trust.agents_texts(&workspace_key(scope))?);
    if root.holds(file) && !root.read_text(file).is_ok_and(|old| Authored::File(file, &old).is_among(&texts)) {
        return Err(
            Error::new(Code::Refused, format!("Refused: {file} is a person's file.")).hint("Choose another name.")
        );
    }
    Ok(())
}

pub fn note_replaceable(trust: &TrustStore, scope: &Scope, file: &str, content: &str) -> Result<()> {
    let saved = Authored::File(file, content.strip_prefix('\u{feff}').unwrap_or(content));
    trust.add_agents_text(&workspace_key(scope), &saved.text())
}
