//! Questions that wait for whoever started a command, which answers them in a later call.

use std::collections::HashMap;
use std::sync::Mutex;

use echolot_proto::lock;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

/// The open questions of one kind. Each goes by an id that only the one who started its command is told.
pub struct PendingAnswers<T>(Mutex<HashMap<String, UnboundedSender<T>>>);

impl<T> Default for PendingAnswers<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> PendingAnswers<T> {
    /// Opens a question, and returns its id. Dropping the receiver withdraws it.
    pub fn open(&self) -> (String, UnboundedReceiver<T>) {
        let id = uuid::Uuid::new_v4().to_string();
        let (sender, receiver) = unbounded_channel();
        let mut waiting = lock(&self.0);
        waiting.retain(|_, sender| !sender.is_closed());
        waiting.insert(id.clone(), sender);
        (id, receiver)
    }

    /// Gives a question its one answer, and says whether it still waited for that.
    pub fn settle(&self, id: &str, answer: T) -> bool {
        lock(&self.0).remove(id).is_some_and(|sender| sender.send(answer).is_ok())
    }

    /// Like [`Self::settle`], but the question stays open for another try.
    pub fn offer(&self, id: &str, answer: T) -> bool {
        lock(&self.0).get(id).is_some_and(|sender| sender.send(answer).is_ok())
    }
}
