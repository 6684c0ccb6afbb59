//! Takes a person's answer to a question on the terminal.

use std::io::{self, Write};
use std::sync::LazyLock;

use echolot_proto::approvals::Answer;
use rustix::termios::{QueueSelector, tcflush};
use tokio::sync::{Mutex, mpsc};

use crate::output::{STRONG, paint};

/// The lines that are typed, read on a thread so that waiting for one can be given up.
pub struct Keyboard(&'static Mutex<mpsc::UnboundedReceiver<String>>);

impl Keyboard {
    pub fn open() -> Self {
        // One for the process: a thread left over from an earlier question would swallow a line.
        static LINES: LazyLock<Mutex<mpsc::UnboundedReceiver<String>>> = LazyLock::new(|| {
            let (typed, lines) = mpsc::unbounded_channel();
            std::thread::spawn(move || io::stdin().lines().map_while(Result::ok).try_for_each(|line| typed.send(line)));
            Mutex::new(lines)
        });
        Self(&LINES)
    }

    /// What was typed before a question was shown is no answer to it.
    pub fn discard_typed(&mut self) {
        let _ = tcflush(io::stdin(), QueueSelector::IFlush);
        while self.0.try_lock().is_ok_and(|mut lines| lines.try_recv().is_ok()) {}
    }

    /// Returns when the terminal is closed, and passes over whatever is typed until then.
    pub async fn closed(&mut self) {
        while self.line("").await.is_some() {}
    }

    /// `prompt` is safe to show. `None` when the terminal is closed.
    pub async fn line(&mut self, prompt: &str) -> Option<String> {
        let _ = write!(anstream::stderr(), "{prompt}");
        self.0.lock().await.recv().await
    }

    /// Anything but a yes is a no.
    pub async fn confirm(&mut self, question: &str) -> bool {
        self.discard_typed();
        let answer = self.line(&format!("{question} [y/N]: ")).await;
        answer.is_some_and(|answer| ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
    }

    /// Asks until the answer is clear. `None` when the terminal is closed.
    pub async fn answer(&mut self, can_always: bool) -> Option<Answer> {
        let [yes, session, always, no] = ["y", "s", "a", "n"].map(|key| paint(STRONG, key));
        let always =
            if can_always { format!("[{always}] always, until this request changes  ") } else { String::new() };
        loop {
            let prompt = format!("Allow? [{yes}] once  [{session}] for this agent connection  {always}[{no}] deny: ");
            match self.line(&prompt).await?.trim().to_lowercase().as_str() {
                "y" | "yes" | "o" | "once" => return Some(Answer::Once),
                "s" | "session" => return Some(Answer::Session),
                "a" | "always" if can_always => return Some(Answer::Always),
                "n" | "no" | "d" | "deny" => return Some(Answer::Deny),
                _ => {}
            }
        }
    }
}
