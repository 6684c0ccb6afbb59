//! The captures and cookies of a flow's block, lent to its send or to the tool that it calls.

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

use echolot_pipeline::{Pipeline, Sent, unrenewed};
use echolot_proto::flow::SetCookie;
use echolot_proto::{Code, Error, Result, lock};
use echolot_request::{Captured, Captures, CookieJar, DefinitionSite, Draft, Scope, is_read};
use echolot_script::VariableLevel;

/// The hint of a block that failed although it got an answer.
pub const GO_ON_AFTER_FAILURE: &str = "To go on after it, wire the port `fail`, or add .catch() to the step.";

/// A block's captures and cookies, lent to its send or tool, and the places where that leaves its results.
pub struct LaneLoan {
    pub captures: Captures,
    pub cookies: Arc<Mutex<CookieJar>>,
    pub cookie_doubts: Vec<CookieDoubt>,
    /// Counts the requests that may have changed data.
    pub changes_sent: Arc<AtomicUsize>,
    /// Where the send puts what it captures.
    pub captured: Mutex<Captures>,
    /// The older values that the send failed to renew.
    pub stale: Mutex<Vec<Captured>>,
    pub failure: Mutex<Option<Error>>,
}

/// A cookie that a request may not get as the flow's author expects.
pub struct CookieDoubt {
    pub cookie: SetCookie,
    pub cause: String,
    pub remedy: String,
}

impl LaneLoan {
    /// Puts the block's captures and cookies in the place of the scope's own.
    pub fn lend_to(&self, scope: &mut Scope) {
        scope.captures = self.captures.clone();
        scope.cookies = self.cookies.clone();
    }

    /// Notes whether a send that has ended failed, and which values it should have renewed and did not. Later blocks
    /// get none of those.
    pub fn note_outcome(&self, pipeline: &Pipeline, scope: &Scope, draft: &Draft, sent: &Result<Sent>) {
        if let Ok(Sent { exchange, .. }) = sent
            && !exchange.passed()
        {
            let failed: Vec<_> =
                exchange.checks.iter().filter(|check| !check.passed).map(|check| &*check.name).collect();
            self.note_failure(format!("It got a {}, and failed `{}`.", exchange.status, failed.join("`, `")));
        }
        let missed = unrenewed(pipeline, draft, sent);
        if missed.is_empty() {
            return;
        }
        let mut stale = lock(&self.stale);
        stale.extend(self.captures.all().filter(|captured| missed.contains(&captured.variable.as_str())).cloned());
        // A value in the workspace's files may be an older one too, as after `--save-captures`.
        for definition in scope.definitions(None) {
            if missed.contains(&definition.name)
                && definition.kept.is_none()
                && let DefinitionSite::Level(level @ (VariableLevel::Collection | VariableLevel::Environment)) =
                    definition.place
            {
                stale.push(scope.set_by_script(level, definition.name, ""));
            }
        }
    }

    pub fn note_failure(&self, cause: String) {
        *lock(&self.failure) = Some(Error::new(Code::Server, cause).hint(GO_ON_AFTER_FAILURE));
    }

    /// Returns why the request or the run of one of Echolot's own tools did not pass, although the tool answered.
    pub fn take_failure(&self) -> Option<Error> {
        lock(&self.failure).take()
    }

    /// Returns a warning for each cookie that the request goes without. It refuses a change that lacks such a cookie
    /// and has no other credential, since the cookie may be all that says on whose behalf it is made.
    pub fn check_cookies(&self, scope: &Scope, draft: &Draft) -> Result<Vec<String>> {
        if self.cookie_doubts.is_empty() || !draft.request.settings.cookies || draft.is_mcp() {
            return Ok(Vec::new());
        }
        let Some(request) = draft.sketch(scope) else { return Ok(Vec::new()) };
        let has_credential = request.bearer.is_some()
            || !request.secrets.is_empty()
            || ["authorization", "cookie"].iter().any(|name| request.outgoing.header(name).is_some());
        let mut warnings = Vec::new();
        for CookieDoubt { cookie, cause, remedy } in &self.cookie_doubts {
            if cookie.origin != request.origin() {
                continue;
            }
            if !has_credential && !lock(&self.cookies).holds(cookie) && !is_read(scope, draft, &request.outgoing) {
                let hint = format!("{remedy} If it needs none, set `cookies = false` under the request's [settings].");
                return Err(Error::new(Code::Unresolved, format!("The request was not sent. {cause}")).hint(hint));
            }
            warnings.push(cause.clone());
        }
        Ok(warnings)
    }
}
