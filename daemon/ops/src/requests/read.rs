//! Lists and shows saved requests.

use echolot_common::blocking;
use echolot_proto::{Error, Result};
use echolot_request::{Draft, as_curl};
use echolot_workspace::model::Auth;
use echolot_workspace::{RequestTree, SavedRequest};

use crate::context::Context;

/// A saved request, with what follows from the files around it.
pub struct RequestView {
    pub saved: SavedRequest,
    /// The auth that applies, and the file that says so.
    pub auth: (Auth, String),
    /// The request as a cURL command, or why it cannot be one.
    pub curl: Result<String>,
    /// Why the request cannot be sent, if that is so.
    pub unsupported: Option<Error>,
}

/// Lists the workspace's folders and requests, and with `folder` only the requests under that.
pub async fn list_requests(context: &Context, folder: Option<&str>) -> Result<RequestTree> {
    let workspace = context.read("the list of requests").await?.workspace;
    let mut tree = blocking(|| workspace.shown_tree());
    if let Some(folder) = folder {
        tree.requests = blocking(|| workspace.select(&[folder.to_owned()]))?;
    }
    Ok(tree)
}

/// Describes a saved request as it would be sent in an environment.
pub async fn show_request(context: &Context, path: &str, environment: Option<&str>) -> Result<RequestView> {
    let scope = context.read(&format!("the request {path}")).await?.enter(environment)?;
    let mut saved = scope.workspace.request(path)?;
    let draft = Draft::saved(&scope.workspace, &saved)?;
    // Credentials that were written into the file since the agent connected become known here.
    let secrets = draft.sketch(&scope).map(|request| request.secrets).unwrap_or_default();
    scope.redactor(&secrets)?;
    let unsupported = draft.ensure_supported().err();
    let curl = as_curl(&scope, &draft);
    // The draft knows which of its values are examples.
    saved.request.value = draft.request;
    Ok(RequestView { curl, unsupported, auth: (draft.auth, draft.auth_file), saved })
}
