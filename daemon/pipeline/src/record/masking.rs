//! Gathers the secrets that a response must be masked for.

use echolot_proto::Result;
use echolot_redact::Redactor;
use echolot_request::{Captured, PreparedRequest, SESSION_LENGTH, Scope};
use echolot_workspace::template::SecretUse;

use crate::response::ResponseView;

/// How many of one response's cookies are taken for sessions.
const MAX_SESSIONS: usize = 20;

/// A redactor for the secrets of `request`, the secret captures, and the session cookies that `raw` sets.
///
/// The workspace knows all of them from then on.
pub fn response_redactor(
    scope: &Scope,
    request: &PreparedRequest,
    raw: &ResponseView,
    captured: &[Captured],
) -> Result<Redactor> {
    let mut secrets = request.secrets.clone();
    for captured in captured.iter().filter(|captured| captured.secret) {
        secrets.push(SecretUse {
            name: captured.variable.clone(),
            value: captured.text.clone().unwrap_or_default(),
            issuer: captured.issuer.clone(),
            derived: false,
        });
    }
    // Sessions are often repeated in the body. They rotate, so they count as derived values, which age out first.
    let sessions = raw.cookie_values().filter(|(_, value)| SESSION_LENGTH.contains(&value.len()));
    for (name, value) in sessions.take(MAX_SESSIONS) {
        secrets.push(SecretUse { name: name.into(), value: value.into(), issuer: None, derived: true });
    }
    scope.redactor(&secrets)
}
