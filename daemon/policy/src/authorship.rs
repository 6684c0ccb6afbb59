//! Tells what agents wrote into a workspace: requests, variables, folders' auth, servers and data files.
//!
//! A request that is made of any of those only proposes its destinations. See [`crate::hosts`].

use echolot_proto::encoding::without_bom;
use echolot_proto::inspect::servers::Launch;
use echolot_proto::{Code, Error, Result};
use echolot_request::Scope;
use echolot_workspace::model::Auth;
use echolot_workspace::{SavedRequest, Workspace};

use crate::store::TrustStore;
use crate::store::authorship::{AgentsTexts, workspace_key};

/// Something that an agent writes. It is remembered by its content, so it stays the agent's until a person changes it.
pub enum Authored<'a> {
    /// The URL template of a request or a server.
    Url(&'a str),
    /// A variable's name and its value.
    Variable(&'a str, &'a str),
    FolderAuth(&'a Auth),
    Server(&'a Launch),
    /// A data file's path and its content.
    File(&'a str, &'a str),
}

impl Authored<'_> {
    /// The text whose digest the trust store keeps. A change to this form makes what agents wrote count as a person's.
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
    let folder_auth = auth_from_folders(saved);
    let server = request.mcp.as_ref().and_then(|call| workspace.server(&call.server).ok());
    Authored::Url(&request.url).is_among(texts)
        || folder_auth.is_some_and(|auth| auth.credential().is_some() && Authored::FolderAuth(auth).is_among(texts))
        || server.is_some_and(|server| Authored::Server(&server.value.launch).is_among(texts))
}

/// The auth that a request inherits from the nearest folder which has one.
fn auth_from_folders(saved: &SavedRequest) -> Option<&Auth> {
    if saved.request.value.auth != Auth::Inherit {
        return None;
    }
    saved.folders.iter().rev().map(|folder| &folder.value.auth).find(|auth| **auth != Auth::Inherit)
}

/// Whether an agent wrote the value that one of `names` has in the scope's environment, or else in its workspace.
pub fn wrote_any<'a>(texts: &AgentsTexts, scope: &Scope, names: impl IntoIterator<Item = &'a String>) -> bool {
    let of_workspace = &scope.workspace.manifest.value.variables;
    let of_environment = scope.environment.as_ref().map_or(&[][..], |environment| &environment.variables);
    let strongest = |name: &String| of_workspace.iter().chain(of_environment).rfind(|variable| variable.name == *name);
    let mut variables = names.into_iter().filter_map(strongest);
    variables.any(|variable| Authored::Variable(&variable.name, &variable.value).is_among(texts))
}

/// Fails if `file` is a person's. An agent replaces only a data file that an agent or a flow saved, and nobody has
/// changed since.
pub fn refuse_persons_file(trust: &TrustStore, scope: &Scope, file: &str) -> Result<()> {
    let root = &scope.workspace.root;
    let texts = trust.agents_texts(&workspace_key(scope))?;
    if root.holds(file) && !root.read_text(file).is_ok_and(|old| Authored::File(file, &old).is_among(&texts)) {
        return Err(
            Error::new(Code::Refused, format!("Refused: {file} is a person's file.")).hint("Choose another name.")
        );
    }
    Ok(())
}

/// Records that an agent may replace `file` for as long as it has this content.
pub fn note_replaceable(trust: &TrustStore, scope: &Scope, file: &str, content: &str) -> Result<()> {
    let saved = Authored::File(file, without_bom(content));
    trust.add_agents_text(&workspace_key(scope), &saved.text())
}
