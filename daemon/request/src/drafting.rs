//! Makes the draft for one send, from a saved request or a bare URL and what the call changes about it.

use echolot_proto::send::Pair;
use echolot_proto::{Error, Result};
use echolot_workspace::model::{Body, Request};

use crate::bare_url::with_auth_of_origin;
use crate::draft::Draft;
use crate::scope::{ActorKind, Scope};

/// What one send starts from: the path of a saved request, or a bare URL.
pub enum SendTarget {
    Saved(String),
    Url(String),
}

/// What one send changes about its request. A header replaces those of its name.
#[derive(Default)]
pub struct Overrides {
    pub method: Option<String>,
    pub headers: Vec<Pair>,
    pub body: Option<String>,
}

/// Makes the draft for one send, and reads all that the send needs from the disk and the keyring.
pub fn draft_send(scope: &Scope, target: &SendTarget, overrides: Overrides) -> Result<Draft> {
    scope.open_keyring();
    let mut draft = match target {
        SendTarget::Saved(path) => Draft::saved(&scope.workspace, &scope.workspace.request(path)?)?,
        SendTarget::Url(url) => draft_unsaved(scope, url, overrides.body.is_some())?,
    };
    if overrides.method.is_some() || overrides.body.is_some() || !overrides.headers.is_empty() {
        draft.before_overrides = Some(Box::new(draft.request.clone()));
    }
    let request = &mut draft.request;
    if let Some(method) = overrides.method {
        if request.mcp.is_some() {
            return Err(Error::usage("An MCP request has no HTTP method.")
                .hint("Leave the method out. A body replaces its arguments."));
        }
        request.method = method.trim().to_uppercase();
    }
    let is_replaced = |name: &str| overrides.headers.iter().any(|new| new.name.trim().eq_ignore_ascii_case(name));
    request.headers.retain(|header| !is_replaced(&header.name));
    request.headers.extend(overrides.headers.iter().cloned());
    if let Some(text) = overrides.body {
        request.body = Some(Body::infer(text, &request.headers, request.body.as_ref()));
        request.upload = None;
        request.has_example_body = Some(false);
    }
    if scope.actor == ActorKind::Agent {
        draft.agents_headers = overrides.headers;
    }
    Ok(draft)
}

/// The draft for a bare URL, with the auth that saved requests send to its origin.
fn draft_unsaved(scope: &Scope, url: &str, has_body: bool) -> Result<Draft> {
    let folders = scope.workspace.folders_to("");
    for folder in &folders {
        folder.usable()?;
    }
    let method = if has_body { "POST" } else { "GET" }.to_owned();
    let request = Request { method, url: url.trim().to_owned(), ..Request::default() };
    let draft = Draft { folders, ..Draft::without_file(request) };
    Ok(with_auth_of_origin(draft, scope))
}
