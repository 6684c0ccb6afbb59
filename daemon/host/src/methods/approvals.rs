//! The handlers for questions that wait, and approvals for always.

use echolot_common::blocking;
use echolot_ops as ops;
use echolot_policy::Approvals;
use echolot_proto::approvals::{
    Answer, AnswerApproval, ListApprovals, ListPersistentApprovals, PersistentApproval, Question,
    RevokePersistentApprovals, WatchApprovals,
};
use echolot_proto::{Code, Error, Result};

use crate::handler::{ControlSession, EventSender, Handle};

impl Handle for ListApprovals {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Vec<Question>> {
        Ok(queue(session)?.list())
    }
}

impl Handle for WatchApprovals {
    async fn handle(self, session: &ControlSession, events: EventSender<Vec<Question>>) -> Result<()> {
        let queue = queue(session)?;
        let mut changes = queue.changes();
        let watching = async {
            loop {
                events.send(queue.list()).await?;
                if session.context.cancellation().run_until_cancelled(changes.changed()).await.is_none() {
                    return Ok(());
                }
            }
        };
        session.until_daemon_stops(watching).await
    }
}

impl Handle for AnswerApproval {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Question> {
        if self.answer != Answer::Deny {
            let checked = session.context.ensure_terminal("Allowing");
            checked.map_err(|refusal| refusal.hint("Run `echolot approvals` in a terminal."))?;
        }
        queue(session)?.answer(&self.id, self.answer, ops::oversight::persons_name(&session.context))
    }
}

impl Handle for ListPersistentApprovals {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Vec<PersistentApproval>> {
        blocking(|| ops::oversight::persistent_approvals(&session.context))
    }
}

impl Handle for RevokePersistentApprovals {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Vec<PersistentApproval>> {
        blocking(|| ops::oversight::revoke_persistent(&session.context, self.id.as_deref()))
    }
}

fn queue(session: &ControlSession) -> Result<&Approvals> {
    session.host.engine.approvals().ok_or_else(|| Error::new(Code::NoDaemon, "Only the daemon holds questions."))
}
