//! Gives an agent's request to a running mock stand-ins for its secrets.
//!
//! So the request needs none to be set, and what the agent wrote into the mock never gets to work on one.

use echolot_proto::inspect::servers::Launch;
use echolot_workspace::model::Auth;
use echolot_workspace::template::{Renderer, Syntax};

use crate::address::origin_of;
use crate::draft::Draft;
use crate::scope::{Credentials, MOCK_TOKEN, Scope};

/// The request and its scope as they go to one of the workspace's mocks. `None` if it goes elsewhere.
pub fn for_mock(draft: &Draft, scope: &Scope) -> Option<(Draft, Scope)> {
    if scope.credentials != Credentials::RealButForMocks || !scope.facts.mocks.is_any_running() {
        return None;
    }
    let mut scope = scope.clone();
    scope.credentials = Credentials::StandIns;
    let url = match draft.mcp().map(|mcp| &mcp.server.launch) {
        Some(Launch::Http { url, .. }) => url,
        _ => &draft.request.url,
    };
    let variables = scope.variables(Some(draft));
    let url = Renderer::lenient(&variables).render(url, Syntax::Url).ok()?;
    if !scope.facts.mocks.answers_at(&origin_of(&url)?) {
        return None;
    }
    let mut draft = draft.clone();
    if matches!(draft.auth, Auth::OAuth2(_)) {
        draft.auth = Auth::Bearer { token: format!("{{{{{MOCK_TOKEN}}}}}"), prefix: None };
    }
    Some((draft, scope))
}
