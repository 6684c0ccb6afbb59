//! Lists and shows saved requests.

use echolot_common::blocking;
use echolot_proto::{Error, Result};
use echolot_request::{Draft, as_curl};
use echolot_workspace::model::Auth;
use echolot_workspace::{RequestTree, SavedRequest};

use super::lookup::request_by_path_or_id;
use crate::context::Context;
use crate::search::{SearchIndex, SearchedText};
use crate::signature::{Signature, SignatureReader};

/// How many of the best matches of a search come with what they take, which saves a call of `get_request`.
const MATCHES_WITH_SIGNATURE: usize = 3;

/// A saved request, with what follows from the files around it.
pub struct RequestView {
    pub saved: SavedRequest,
    pub signature: Signature,
    /// The auth that applies, and the file that says so.
    pub auth: (Auth, String),
    /// The request as a cURL command, or why it cannot be one.
    pub curl: Result<String>,
    /// Why the request cannot be sent, if that is so.
    pub unsupported: Option<Error>,
}

/// The requests that a list or a search has found.
pub struct RequestListing {
    /// Every folder, and the requests: in their running order, or the best match first.
    pub tree: RequestTree,
    /// The signatures of a search's first few requests.
    pub signatures: Vec<Signature>,
}

/// Lists the workspace's requests: with `folder` only those under it, and with `query` only those that match.
pub async fn list_requests(context: &Context, folder: Option<&str>, query: Option<&str>) -> Result<RequestListing> {
    let scope = context.read("the list of requests").await?;
    let workspace = &scope.workspace;
    blocking(|| {
        let mut tree = workspace.shown_tree();
        if let Some(folder) = folder {
            tree.requests = workspace.select(&[folder.to_owned()])?;
        }
        let Some(query) = query else { return Ok(RequestListing { tree, signatures: Vec::new() }) };

        let mut reader = SignatureReader::new(workspace, &scope.facts.specs);
        let redactor = context.redactor();
        let texts = tree.requests.iter().map(|saved| SearchedText::of_request(saved, &mut reader, &redactor));
        let matches = SearchIndex::of(texts).search(query);
        let mut requests: Vec<_> = tree.requests.into_iter().map(Some).collect();
        tree.requests = matches.into_iter().filter_map(|position| requests[position].take()).collect();
        let signatures =
            tree.requests.iter().take(MATCHES_WITH_SIGNATURE).map(|saved| reader.signature(saved)).collect();
        Ok(RequestListing { tree, signatures })
    })
}

/// Describes a saved request as it would be sent in an environment.
pub async fn show_request(context: &Context, path: &str, environment: Option<&str>) -> Result<RequestView> {
    let scope = context.read(&format!("the request {path}")).await?.enter(environment)?;
    let mut saved = request_by_path_or_id(&scope.workspace, path)?;
    let draft = Draft::saved(&scope.workspace, &saved)?;
    // Credentials that were written into the file since the agent connected become known here.
    let secrets = draft.sketch(&scope).map(|request| request.secrets).unwrap_or_default();
    scope.redactor(&secrets)?;
    let unsupported = draft.ensure_supported().err();
    let curl = as_curl(&scope, &draft);
    let signature = blocking(|| SignatureReader::new(&scope.workspace, &scope.facts.specs).signature(&saved));
    // The draft knows which of its values are examples.
    saved.request.value = draft.request;
    Ok(RequestView { curl, unsupported, auth: (draft.auth, draft.auth_file), saved, signature })
}
