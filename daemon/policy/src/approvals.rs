//! The queue of questions that wait for a person.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use echolot_proto::approvals::{Answer, Question};
use echolot_proto::text::count;
use echolot_proto::{Code, Error, Result, lock};
use echolot_workspace::names;
use tokio::sync::{oneshot, watch};

use crate::tuning::Tuning;

#[derive(Default)]
pub struct Approvals {
    waiting: Mutex<Vec<QueuedQuestion>>,
    changed: watch::Sender<()>,
}

struct QueuedQuestion {
    question: Question,
    expires: Instant,
    reply: oneshot::Sender<Decision>,
}

/// An answer, and who gave it.
#[derive(Clone)]
pub struct Decision {
    pub answer: Answer,
    pub by: String,
}

/// A question in the queue. Dropping it withdraws the question.
pub struct Ticket<'a> {
    queue: &'a Approvals,
    id: String,
    lifetime: Duration,
    reply: oneshot::Receiver<Decision>,
}

impl Approvals {
    /// Oldest first.
    pub fn list(&self) -> Vec<Question> {
        let with_time_left = |waiting: &QueuedQuestion| Question {
            expires_in_seconds: waiting.expires.saturating_duration_since(Instant::now()).as_secs(),
            ..waiting.question.clone()
        };
        lock(&self.waiting).iter().map(with_time_left).collect()
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    /// An answer takes its question out of the queue, so it can be given only once.
    pub fn answer(&self, id: &str, answer: Answer, by: String) -> Result<Question> {
        let asked = self.list().into_iter().find(|question| question.id == id);
        if answer == Answer::Session && asked.as_ref().is_some_and(|question| !question.can_session()) {
            return Err(Error::new(Code::Refused, "An answer to this holds only once, so the question still waits.")
                .hint("Allow it without --session."));
        }
        if answer == Answer::Always && asked.is_some_and(|question| !question.can_always) {
            return Err(Error::new(Code::Refused, "This cannot be allowed for always, so the question still waits.").hint(
                "That is for a saved request, sent as it is saved. It is never for a write, a delete, a new host or a \
                 protected environment.",
            ));
        }
        let reply =
            |waiting: QueuedQuestion| waiting.reply.send(Decision { answer, by }).ok().map(|()| waiting.question);
        let answered = self.remove(id).and_then(reply);
        answered.ok_or_else(|| {
            let suggestion = names::did_you_mean(id, self.list().into_iter().map(|question| question.id));
            Error::new(Code::NotFound, format!("No question `{id}` is waiting.")).hint(suggestion.unwrap_or_else(
                || "It may have been answered, withdrawn or have expired. See `echolot approvals list`.".into(),
            ))
        })
    }

    pub fn post(&self, question: Question, Tuning { expiry: lifetime, max_waiting, .. }: Tuning) -> Result<Ticket<'_>> {
        let mut waiting = lock(&self.waiting);
        if waiting.iter().filter(|each| each.question.agent == question.agent).count() >= max_waiting {
            return Err(Error::new(
                Code::Limit,
                format!("Refused: this agent has {} waiting already.", count(max_waiting, "question")),
            )
            .hint("Wait for the person to answer those."));
        }
        tracing::info!("Question {} from agent {}: {:?}", question.id, question.agent, question.actions);
        let (sender, reply) = oneshot::channel();
        let id = question.id.clone();
        waiting.push(QueuedQuestion { question, expires: Instant::now() + lifetime, reply: sender });
        self.changed.send_replace(());
        Ok(Ticket { queue: self, id, lifetime, reply })
    }

    fn remove(&self, id: &str) -> Option<QueuedQuestion> {
        let mut waiting = lock(&self.waiting);
        let index = waiting.iter().position(|each| each.question.id == id)?;
        self.changed.send_replace(());
        Some(waiting.remove(index))
    }
}

impl Ticket<'_> {
    /// `None` when the question expired.
    pub async fn answer(mut self) -> Option<Decision> {
        let answer = tokio::time::timeout(self.lifetime, &mut self.reply).await.ok().and_then(Result::ok);
        tracing::info!(
            "Question {}: {}",
            self.id,
            answer.as_ref().map_or("expired".into(), |it| format!("{:?}", it.answer))
        );
        answer
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        self.queue.remove(&self.id);
    }
}
