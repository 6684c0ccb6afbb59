//! How a send gets the captures and cookies of its block's lane, and how what it gains comes back there.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use echolot_flow::{BlockState, Keep, Lane};
use echolot_proto::flow::BlockRun;
use echolot_proto::{Code, Error, Result};
use echolot_script::Level;

use super::cookies::Doubt;
use super::driver::{Actor, Driver};
use super::memory::Gains;
use super::response::GO_ON_AFTER_FAILURE;
use super::send::ONLY_MASKED;
use super::variables::captured_by_flow;
use super::{captures, cookies};
use crate::captures::{Captured, Captures};
use crate::cookies::Jar;
use crate::gate::is_read;
use crate::lock;
use crate::scope::{Place, Scope};
use crate::send::{self, Draft, Sent};

/// A block's captures and cookies, lent to its send or tool.
pub(crate) struct LaneLoan {
    captures: Captures,
    cookies: Arc<Mutex<Jar>>,
    cookie_doubts: Vec<Doubt>,
    changes_sent: Arc<AtomicUsize>,
    /// Where the send puts what it captures.
    pub kept: Mutex<Captures>,
    /// The older values that the send failed to renew.
    stale: Mutex<Vec<Captured>>,
    failure: Mutex<Option<Error>>,
}

impl LaneLoan {
    pub fn lend_to(&self, scope: &mut Scope) {
        scope.captures = self.captures.clone();
        scope.cookies = self.cookies.clone();
        scope.cues.changes_sent = Some(self.changes_sent.clone());
    }

    /// Called with the scope of a send that has ended. Later blocks get no value that it should have renewed.
    pub fn note_outcome(&self, scope: &Scope, draft: &Draft, sent: &Result<Sent>) {
        if let Some(exchange) = sent.as_ref().ok().map(|sent| &sent.exchange).filter(|exchange| !exchange.passed()) {
            let failed: Vec<_> = exchange.checks.iter().filter(|check| !check.passed).map(|it| &*it.name).collect();
            self.note_failure(format!("It got a {}, and failed `{}`.", exchange.status, failed.join("`, `")));
        }
        let unrenewed = send::unrenewed(scope, draft, sent);
        if unrenewed.is_empty() {
            return;
        }
        let mut stale = lock(&self.stale);
        stale.extend(self.captures.all().filter(|it| unrenewed.contains(&it.variable.as_str())).cloned());
        // A value in the workspace's files may be an older one too, as after `--save-captures`.
        for definition in scope.definitions(None).into_iter().filter(|it| unrenewed.contains(&it.name)) {
            if let (Place::Level(level @ (Level::Collection | Level::Environment)), None) =
                (definition.place, definition.kept)
            {
                stale.push(scope.set_by_script(level, definition.name, ""));
            }
        }
    }

    pub fn note_failure(&self, cause: String) {
        *lock(&self.failure) = Some(Error::new(Code::Server, cause).hint(GO_ON_AFTER_FAILURE));
    }

    /// Why the request or the run of one of Echolot's own tools did not pass, although the tool answered.
    pub(super) fn take_failure(&self) -> Option<Error> {
        lock(&self.failure).take()
    }

    /// Returns a warning for each cookie that the request goes without. It refuses a change that lacks such a cookie
    /// and has no other credential, since the cookie may be all that says on whose behalf it is made.
    pub(super) fn check_cookies(&self, scope: &Scope, draft: &Draft) -> Result<Vec<String>> {
        if self.cookie_doubts.is_empty() || !draft.request.settings.cookies || draft.mcp.is_some() {
            return Ok(Vec::new());
        }
        let Some(request) = draft.sketch(scope) else { return Ok(Vec::new()) };
        let has_credential = request.bearer.is_some()
            || !request.secrets.is_empty()
            || ["authorization", "cookie"].iter().any(|name| request.outgoing.header(name).is_some());
        let mut warnings = Vec::new();
        for Doubt { cookie, cause, remedy } in
            self.cookie_doubts.iter().filter(|it| it.cookie.origin == request.origin())
        {
            if !has_credential && !lock(&self.cookies).holds(cookie) && !is_read(scope, draft, &request.outgoing) {
                let hint = format!("{remedy} If it needs none, set `cookies = false` under the request's [settings].");
                return Err(Error::new(Code::Unresolved, format!("The request was not sent. {cause}")).hint(hint));
            }
            warnings.push(cause.clone());
        }
        Ok(warnings)
    }
}

impl Driver<'_> {
    /// For reading a variable. A send takes a [`LaneLoan`].
    pub fn scope_in(&self, lane: &Lane) -> Scope {
        let mut scope = self.scope();
        scope.captures.keep(&captures::of_lane(lane));
        scope
    }

    pub fn lend(&self, block: &BlockState) -> LaneLoan {
        let lane = block.lane();
        let mut captures = lock(&self.scope).captures.clone();
        captures.keep(&captures::of_lane(&lane));
        let (jar, cookie_doubts) = lock(&self.cookies).jar_of(&lane);
        let cookies = Arc::new(Mutex::new(jar));
        LaneLoan {
            captures,
            cookies,
            cookie_doubts,
            changes_sent: Arc::default(),
            kept: Mutex::default(),
            stale: Mutex::default(),
            failure: Mutex::default(),
        }
    }

    /// Called once the send has ended, also if it failed.
    pub fn take_back(&self, loan: &LaneLoan, block: &BlockState) -> Result<()> {
        block.traces().may_have_changed_data |= loan.changes_sent.load(Ordering::Relaxed) > 0;
        let gains = Gains {
            captures: lock(&loan.kept).all().filter(|it| it.variable != ONLY_MASKED).cloned().collect(),
            cookies: lock(&loan.cookies).take_changes(),
        };
        for stale in lock(&loan.stale).iter() {
            withhold(stale, block);
            self.mark_outdated(stale, block);
        }
        self.keep_lasting(block, &gains.captures);
        self.change_lasting_cookies(|jar| {
            for change in &gains.cookies {
                jar.apply(change);
            }
        });
        self.gain(block, &gains)
    }

    fn gain(&self, block: &BlockState, gains: &Gains) -> Result<()> {
        for captured in &gains.captures {
            captures::put(block, captured);
            let text = captured.text.clone().filter(|_| !captured.secret);
            block.traces().captured.insert(captured.variable.clone(), text);
        }
        for change in &gains.cookies {
            if change.value().is_some() {
                block.traces().cookies.insert(change.cookie());
            }
        }
        self.memory.add(block.key(), gains);
        lock(&self.cookies).put(block, &gains.cookies)
    }

    /// What the caller holds under the same names may be of another run or lane, so that is never taken instead.
    pub fn restore_gains(&self, earlier: &BlockRun, block: &BlockState) -> Result<()> {
        if let Some(gains) = self.earlier_memory.get().and_then(|memory| memory.get(block.key())) {
            return self.gain(block, &gains);
        }
        let key = block.key();
        for (name, text) in &earlier.captured {
            let captured = captured_by_flow(&lock(&self.scope), name, text.as_deref().unwrap_or_default(), Keep::Run);
            if text.is_some() {
                captures::put(block, &Captured { secret: false, ..captured });
            } else {
                let cause = format!("The block `{key}` captured `{name}`, and it was masked in the journal.");
                let remedy = format!("Rerun from `{key}`, which does it again.");
                captures::put(block, &captures::withheld(&captured, &cause, &remedy));
            }
        }
        for cookie in &earlier.cookies {
            cookies::lose(block, cookie);
        }
        let mut traces = block.traces();
        traces.captured.clone_from(&earlier.captured);
        traces.cookies.clone_from(&earlier.cookies);
        Ok(())
    }

    pub fn withhold_missed(&self, draft: &Draft, block: &BlockState) {
        for capture in &draft.request.captures {
            if !block.traces().captured.contains_key(&capture.variable) {
                let missed = lock(&self.scope).captured(capture, None, None);
                withhold(&missed, block);
            }
        }
    }

    /// Leaves later commands nothing that depends on which lane was faster.
    pub fn settle_disputes(&self, lane: &Lane) {
        self.forget_disputed_captures(lane);
        self.change_lasting_cookies(|jar| lock(&self.cookies).settle_disputes(lane, jar));
    }

    fn change_lasting_cookies(&self, change: impl FnOnce(&mut Jar)) {
        let lasting = lock(&self.scope).cookies.clone();
        change(&mut lock(&lasting));
        if let Actor::Agent(call) = self.actor {
            call.agent.keep_cookies();
        }
    }
}

fn withhold(missed: &Captured, block: &BlockState) {
    let name = &missed.variable;
    let cause = format!("The block `{}` did not capture `{name}`, and no older value is used.", block.key());
    let remedy = format!("Mend that request, or give `{name}` in this request's `variables` or the step's .with().");
    captures::put(block, &captures::withheld(missed, &cause, &remedy));
}
