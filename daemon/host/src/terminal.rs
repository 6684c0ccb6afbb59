//! Puts a question to the terminal of a person's command, while that command's call waits.

use echolot_ops::AcceptanceQuestion;
use echolot_proto::Method;
use echolot_proto::trust::Differences;
use echolot_proto::wire::{self, Frame};
use tokio::sync::mpsc;

/// Calls the caller with each question, one at a time, and hands back what comes in on `answers`. It never returns.
pub(crate) async fn relay_questions(
    mut questions: mpsc::Receiver<AcceptanceQuestion>,
    mut answers: mpsc::Receiver<bool>,
    outgoing: &mpsc::Sender<String>,
) {
    while let Some(AcceptanceQuestion { differences, answer }) = questions.recv().await {
        let Ok(params) = wire::encode(differences) else { continue };
        let call = Frame::Call { id: 0, method: Differences::NAME.into(), params };
        if outgoing.send(call.into_line()).await.is_ok() {
            let _ = answer.send(answers.recv().await == Some(true));
        }
    }
    std::future::pending().await
}
