use echolot_engine::{Approvals, blocking};
use echolot_proto::approvals::{
    Answer, AnswerApproval, ListApprovals, ListStanding, Question, RevokeStanding, Standing, WatchApprovals,
};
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
        let watching = async {
            loop {
                events.send(queue.list()).await?;
                if session.person.cancel.run_until_cancelled(changes.changed()).await.is_none() {
                    return Ok(());
                }
            }
        };
        session.while_wanted(watching).await
    }
}

impl Handle for AnswerApproval {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Question> {
        if self.answer != Answer::Deny {
            let checked = session.person.ensure_terminal("Allowing");
            checked.map_err(|refusal| refusal.hint("Run `echolot approvals` in a terminal."))?;
        }
        queue(session)?.answer(&self.id, self.answer, session.person.name())
    }
}

impl Handle for ListStanding {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Vec<Standing>> {
        blocking(|| session.person.standing_approvals())
    }
}

impl Handle for RevokeStanding {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Vec<Standing>> {
        blocking(|| session.person.revoke_standing(self.id.as_deref()))
    }
}

fn queue(session: &Session) -> Result<&Approvals> {
    session.host.engine.approvals().ok_or_else(|| Error::new(Code::NoDaemon, "Only the daemon holds questions."))
}
