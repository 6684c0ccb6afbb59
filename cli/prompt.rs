//! Takes a person's answer to a question on the terminal.

use std::io::{self, Write};
use std::sync::LazyLock;

use echolot_proto::approvals::{Answer, Question};
use echolot_proto::{Code, Error, Result};
use rustix::termios::{LocalModes, OptionalActions, QueueSelector, Termios, tcflush, tcgetattr, tcsetattr};
use tokio::sync::{Mutex, mpsc};

use crate::output::{STRONG, paint};

/// A terminal cuts a longer line short, and says nothing.
const MAX_TYPED: usize = if cfg!(target_os = "macos") { 1_023 } else { 4_095 };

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

    /// For a secret: the terminal does not show it.
    pub async fn unseen_line(&mut self, prompt: &str) -> Result<String> {
        let _unseen = Unseen::start().map_err(|cause| Error::io("turn the terminal's echo off", cause))?;
        let line = self.line(prompt).await.unwrap_or_default();
        // A paste arrives at once, and its other lines must not go on to the shell.
        let more = tokio::time::timeout(std::time::Duration::from_millis(50), self.line("")).await;
        if line.len() >= MAX_TYPED || more.is_ok_and(|more| more.is_some_and(|more| !more.is_empty())) {
            return Err(Error::new(Code::Limit, "That is more than a terminal takes as one line, so it was not used.")
                .hint("Pipe the value in instead."));
        }
        Ok(line)
    }

    /// Anything but a yes is a no.
    pub async fn confirm(&mut self, question: &str) -> bool {
        self.discard_typed();
        let answer = self.line(&format!("{question} [y/N]: ")).await;
        answer.is_some_and(|answer| ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
    }

    /// Asks until the answer is clear. `None` when the terminal is closed.
    pub async fn answer(&mut self, question: &Question) -> Option<Answer> {
        let (can_session, can_always) = (question.can_session(), question.can_always);
        let [yes, session, always, no] = ["y", "s", "a", "n"].map(|key| paint(STRONG, key));
        let session = if can_session { format!("[{session}] for this agent connection  ") } else { String::new() };
        let always =
            if can_always { format!("[{always}] always, until this request changes  ") } else { String::new() };
        loop {
            let prompt = format!("Allow? [{yes}] once  {session}{always}[{no}] deny: ");
            match self.line(&prompt).await?.trim().to_lowercase().as_str() {
                "y" | "yes" | "o" | "once" => return Some(Answer::Once),
                "s" | "session" if can_session => return Some(Answer::Session),
                "a" | "always" if can_always => return Some(Answer::Always),
                "n" | "no" | "d" | "deny" => return Some(Answer::Deny),
                _ => {}
            }
        }
    }
}

/// Puts the terminal back as it was when it is dropped, also after Ctrl-C.
struct Unseen(Termios);

impl Unseen {
    fn start() -> io::Result<Self> {
        let before = tcgetattr(io::stdin())?;
        let mut quiet = before.clone();
        quiet.local_modes = (quiet.local_modes - LocalModes::ECHO) | LocalModes::ECHONL;
        tcsetattr(io::stdin(), OptionalActions::Now, &quiet)?;
        Ok(Self(before))
    }
}

impl Drop for Unseen {
    fn drop(&mut self) {
        let _ = tcsetattr(io::stdin(), OptionalActions::Flush, &self.0);
    }
}
