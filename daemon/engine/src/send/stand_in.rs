//! An agent's request to a running mock carries stand-ins for its secrets. So it needs none to be set, and what the
//! agent wrote into the mock never gets to work on one.

use echolot_proto::inspect::servers::Launch;
use echolot_workspace::model::Auth;
use echolot_workspace::template::{Binding, Renderer, Syntax, Variables};

use super::{Draft, origin_of};
use crate::scope::Scope;

const STAND_IN: &str = "stand-in-for-a-secret";
/// The variable that takes the place of an OAuth token.
const TOKEN: &str = "mock-oauth-token";

/// What a scope's secrets give.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Credentials {
    Real,
    RealButForMocks,
    StandIns,
}

impl Credentials {
    pub fn apply_to(self, mut variables: Variables) -> Variables {
        if self == Self::StandIns {
            variables.bind(TOKEN, Binding::unset_secret(TOKEN, String::new()));
            variables.replace_secrets(STAND_IN);
        }
        variables
    }
}

impl Draft {
    /// The request and its scope as they go to one of the workspace's mocks. `None` if it goes elsewhere.
    pub(super) fn for_mock(&self, scope: &Scope) -> Option<(Self, Scope)> {
        if scope.credentials != Credentials::RealButForMocks || !scope.open.mocks.is_any_running() {
            return None;
        }
        let mut scope = scope.clone();
        scope.credentials = Credentials::StandIns;
        let url = match self.mcp.as_ref().map(|mcp| &mcp.server.launch) {
            Some(Launch::Http { url, .. }) => url,
            _ => &self.request.url,
        };
        let origin = origin_of(&Renderer::lenient(&scope.variables(Some(self))).render(url, Syntax::Url).ok()?)?;
        scope.open.mocks.answers_at(&origin).then(|| {
            let mut draft = self.clone();
            if matches!(draft.auth.0, Auth::OAuth2(_)) {
                draft.auth.0 = Auth::Bearer { token: format!("{{{{{TOKEN}}}}}"), prefix: None };
            }
            (draft, scope)
        })
    }
}
