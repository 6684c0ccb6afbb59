use echolot_engine::Approvals;
use echolot_proto::approvals::{Answer, AnswerApproval, ListApprovals, Question, WatchApprovals};
use echolot_proto::{Code, Error, Result};

use crate::dispatch::{Events, Handle, Session};

impl Handle for ListApprovals {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Vec<Question>> {
        Ok(queue(session)?.list())
    }
}

impl Handle for WatchApprovals {
    async fn handle(self, session: &Session, events: Events<Vec<Question>>) -> Result<()> {
        let queue = queue(session)?;
        let mut changes = queue.changes();
        loop {
            events.send(queue.list()).await?;
            if session.person.cancel.run_until_cancelled(changes.changed()).await.is_none() {
                return Ok(());
            }
        }
    }
}

impl Handle for AnswerApproval {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Question> {
        // An agent's shell usually has no terminal. That deters the casual case, and is no proof of a person.
        if self.answer != Answer::Deny && !session.person.caller.terminal {
            return Err(Error::new(
                Code::Refused,
                "Allowing needs a terminal, so that a script or an agent does not do it.",
            )
            .hint("Run `echolot approvals` in a terminal."));
        }
        queue(session)?.answer(&self.id, self.answer)
    }
}

fn queue(session: &Session) -> Result<&Approvals> {
    session.host.engine.approvals().ok_or_else(|| Error::new(Code::NoDaemon, "Only the daemon holds questions."))
}
