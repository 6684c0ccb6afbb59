//! The queue of questions that wait for a person.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use echolot_proto::approvals::{Answer, Question};
use echolot_proto::text::count;
use echolot_proto::{Code, Error, Result, lock};
use echolot_workspace::names;
use tokio::sync::{oneshot, watch};

use crate::tuning::Tuning;

/// The questions of all agents that wait for a person's answer.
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
    /// The waiting questions, the oldest first.
    pub fn list(&self) -> Vec<Question> {
        let with_time_left = |waiting: &QueuedQuestion| Question {
            expires_in_seconds: waiting.expires.saturating_duration_since(Instant::now()).as_secs(),
            ..waiting.question.clone()
        };
        lock(&self.waiting).iter().map(with_time_left).collect()
    }

    /// A receiver that is woken whenever a question enters or leaves the queue.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    /// Gives a person's answer. That takes its question out of the queue, so it can be given only once.
    pub fn answer(&self, id: &str, answer: Answer, by: String) -> Result<Question> {
        let asked = self.list().into_iter().find(|question| question.id == id);
        if answer == Answer::Session && asked.as_ref().is_some_and(|question| !question.can_session()) {
            return Err(Error::new(Code::Refused, "An answer to this holds only once, so the question still waits.")
                .hint("Allow it without --session."));
        }
        if answer == Answer::Always && asked.is_some_and(|question| !question.can_always) {
            let message = "This cannot be allowed for always, so the question still waits.";
            let hint = "That is for a saved request, sent as it is saved. It is never for a write, a delete, a new \
                        host or a protected environment.";
            return Err(Error::new(Code::Refused, message).hint(hint));
        }
        if let Some(queued) = self.remove(id)
            && queued.reply.send(Decision { answer, by }).is_ok()
        {
            return Ok(queued.question);
        }
        let suggestion = names::did_you_mean(id, self.list().into_iter().map(|question| question.id));
        let hint = suggestion.unwrap_or_else(|| {
            "It may have been answered, withdrawn or have expired. See `echolot approvals list`.".into()
        });
        Err(Error::new(Code::NotFound, format!("No question `{id}` is waiting.")).hint(hint))
    }

    /// Puts a question into the queue, unless its agent has too many there already.
    pub fn post(&self, question: Question, tuning: Tuning) -> Result<Ticket<'_>> {
        let Tuning { expiry: lifetime, max_waiting, .. } = tuning;
        let mut waiting = lock(&self.waiting);
        if waiting.iter().filter(|queued| queued.question.agent == question.agent).count() >= max_waiting {
            let message = format!("Refused: this agent has {} waiting already.", count(max_waiting, "question"));
            return Err(Error::new(Code::Limit, message).hint("Wait for the person to answer those."));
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
        let index = waiting.iter().position(|queued| queued.question.id == id)?;
        self.changed.send_replace(());
        Some(waiting.remove(index))
    }
}

impl Ticket<'_> {
    /// Waits for a person's decision. There is none if the question has expired.
    pub async fn answer(mut self) -> Option<Decision> {
        let Ok(Ok(decision)) = tokio::time::timeout(self.lifetime, &mut self.reply).await else {
            tracing::info!("Question {}: expired", self.id);
            return None;
        };
        tracing::info!("Question {}: {:?}", self.id, decision.answer);
        Some(decision)
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        self.queue.remove(&self.id);
    }
}
