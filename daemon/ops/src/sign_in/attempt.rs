//! The steps that signing in to a server and signing in for a request have in common.

use std::sync::Arc;

use echolot_auth::{FoundSignIn, OAuthTransport, SignInRecord, SignInSlot};
use echolot_mcp_client::ConnectionLog;
use echolot_proto::sign_in::{SignIn, SignInEvent};
use echolot_proto::{Code, Error, Result};
use echolot_request::Scope;
use tokio::sync::mpsc::UnboundedSender;

use crate::connecting::log_sink;
use crate::context::Context;

/// One `sign-in` command.
pub struct SignInAttempt<'a> {
    pub context: &'a Context,
    pub params: &'a SignIn,
    pub events: &'a UnboundedSender<SignInEvent>,
}

/// The sign-in that an attempt ends with.
pub enum SignInOutcome {
    /// The person was signed in already.
    Working(FoundSignIn),
    /// The person has signed in, and the result is yet to be stored.
    New(SignInRecord),
}

impl SignInAttempt<'_> {
    /// Returns the sign-in that is there, if it still yields a token and the person does not want a new one anyway.
    pub async fn working_sign_in(
        &self,
        slot: &SignInSlot,
        transport: &Arc<dyn OAuthTransport>,
    ) -> Result<Option<FoundSignIn>> {
        if self.params.force || slot.is_outgrown() {
            return Ok(None);
        }
        match slot.fresh(transport, None).await {
            // What cannot be read or renewed is what a new sign-in mends.
            Err(error) if error.code != Code::Network => Ok(None),
            found => found,
        }
    }

    pub async fn unless_cancelled(&self, work: impl Future<Output = Result<SignInOutcome>>) -> Result<SignInOutcome> {
        match self.context.cancellation().run_until_cancelled(work).await {
            Some(outcome) => outcome,
            None => Err(Error::new(Code::Cancelled, "The sign-in was cancelled.").hint("Nothing was changed.")),
        }
    }

    /// Makes a log that masks the workspace's secrets, and that `--verbose` shows.
    pub fn log(&self, scope: &Scope) -> ConnectionLog {
        let facts = scope.facts.clone();
        let sink = log_sink(self.params.verbose, self.events, SignInEvent::Log);
        ConnectionLog::new(move |text| facts.redactor().text(text), sink)
    }
}
