//! Takes a person's answer to a question on the terminal.

use std::io::{self, Write};

use echolot_proto::approvals::Answer;
use rustix::termios::{QueueSelector, tcflush};
use tokio::sync::mpsc;

use crate::output::{STRONG, paint};

/// The lines that are typed, read on a thread so that waiting for one can be given up.
pub struct Keyboard(mpsc::UnboundedReceiver<String>);

impl Keyboard {
    pub fn open() -> Self {
        let (typed, lines) = mpsc::unbounded_channel();
        std::thread::spawn(move || io::stdin().lines().map_while(Result::ok).try_for_each(|line| typed.send(line)));
        Self(lines)
    }

    /// What was typed before a question was shown is no answer to it.
    pub fn discard_typed(&mut self) {
        let _ = tcflush(io::stdin(), QueueSelector::IFlush);
        while self.0.try_recv().is_ok() {}
    }

    /// Returns when the terminal is closed, and passes over whatever is typed until then.
    pub async fn closed(&mut self) {
        while self.0.recv().await.is_some() {}
    }

    /// Asks until the answer is clear. `None` when the terminal is closed.
    pub async fn answer(&mut self) -> Option<Answer> {
        let [yes, session, no] = ["y", "s", "n"].map(|key| paint(STRONG, key));
        loop {
            let mut stderr = anstream::stderr();
            let _ = write!(stderr, "Allow? [{yes}] once  [{session}] for this agent connection  [{no}] deny: ");
            match self.0.recv().await?.trim().to_lowercase().as_str() {
                "y" | "yes" | "o" | "once" => return Some(Answer::Once),
                "s" | "session" => return Some(Answer::Session),
                "n" | "no" | "d" | "deny" => return Some(Answer::Deny),
                _ => {}
            }
        }
    }
}
