//! Takes a person's answer to a question on the terminal.

use std::io::{self, Write};
use std::sync::LazyLock;
use std::time::Duration;

use echolot_platform::terminal::{self, EchoOff, MAX_LINE_LENGTH};
use echolot_proto::approvals::{Answer, Question};
use echolot_proto::{Code, Error, Result};
use tokio::sync::{Mutex, mpsc};

use crate::output::{STRONG, paint};

/// A line that follows another within this time was pasted with it.
const PASTE_TIMEOUT: Duration = Duration::from_millis(50);

/// The lines that the person types. A thread reads them, so that waiting for one can be given up.
pub struct Keyboard {
    lines: &'static Mutex<mpsc::UnboundedReceiver<String>>,
}

impl Keyboard {
    pub fn open() -> Self {
        // The process has one reader, since a thread left over from an earlier question would swallow a line.
        static LINES: LazyLock<Mutex<mpsc::UnboundedReceiver<String>>> = LazyLock::new(|| {
            let (sender, receiver) = mpsc::unbounded_channel();
            std::thread::spawn(move || forward_typed_lines(&sender));
            Mutex::new(receiver)
        });
        Self { lines: &LINES }
    }

    /// Discards what has been typed so far, since that is no answer to a question that is yet to be shown.
    pub fn discard_typed(&mut self) {
        terminal::discard_unread_input();
        if let Ok(mut lines) = self.lines.try_lock() {
            while lines.try_recv().is_ok() {}
        }
    }

    /// Returns when the terminal is closed, and passes over whatever is typed until then.
    pub async fn closed(&mut self) {
        while self.line("").await.is_some() {}
    }

    /// Shows `prompt`, which must be safe to show, and returns the next line. Returns `None` if the terminal is closed.
    pub async fn line(&mut self, prompt: &str) -> Option<String> {
        let _ = write!(anstream::stderr(), "{prompt}");
        self.lines.lock().await.recv().await
    }

    /// Like [`Self::line`], for a choice. The line comes trimmed and in lower case.
    pub async fn choice(&mut self, prompt: &str) -> Option<String> {
        let line = self.line(prompt).await?;
        Some(line.trim().to_lowercase())
    }

    /// Reads a line that the terminal does not show.
    pub async fn secret_line(&mut self, prompt: &str) -> Result<String> {
        let _echo_off = EchoOff::start().map_err(|cause| Error::io("turn the terminal's echo off", cause))?;
        let line = self.line(prompt).await.unwrap_or_default();

        // A paste arrives at once, and its other lines must not go on to the shell.
        let next_line = tokio::time::timeout(PASTE_TIMEOUT, self.line("")).await;
        let has_more_lines = matches!(next_line, Ok(Some(next_line)) if !next_line.is_empty());
        if line.len() >= MAX_LINE_LENGTH || has_more_lines {
            return Err(Error::new(Code::Limit, "That is more than a terminal takes as one line, so it was not used.")
                .hint("Pipe the value in instead."));
        }
        Ok(line)
    }

    /// Asks for a yes or a no. Anything but a yes is a no.
    pub async fn confirm(&mut self, question: &str) -> bool {
        self.discard_typed();
        let choice = self.choice(&format!("{question} [y/N]: ")).await;
        matches!(choice.as_deref(), Some("y" | "yes"))
    }

    /// Asks whether to allow what an agent wants, until the answer is clear. Returns `None` if the terminal is closed.
    pub async fn ask_approval(&mut self, question: &Question) -> Option<Answer> {
        let prompt = approval_prompt(question);
        loop {
            match self.choice(&prompt).await?.as_str() {
                "y" | "yes" | "o" | "once" => return Some(Answer::Once),
                "s" | "session" if question.can_session() => return Some(Answer::Session),
                "a" | "always" if question.can_always => return Some(Answer::Always),
                "n" | "no" | "d" | "deny" => return Some(Answer::Deny),
                _ => {}
            }
        }
    }
}

fn forward_typed_lines(sender: &mpsc::UnboundedSender<String>) {
    for line in io::stdin().lines().map_while(Result::ok) {
        if sender.send(line).is_err() {
            return;
        }
    }
}

fn approval_prompt(question: &Question) -> String {
    let mut prompt = format!("Allow? [{}] once  ", paint(STRONG, "y"));
    if question.can_session() {
        prompt += &format!("[{}] for this agent connection  ", paint(STRONG, "s"));
    }
    if question.can_always {
        prompt += &format!("[{}] always, until this request changes  ", paint(STRONG, "a"));
    }
    prompt + &format!("[{}] deny: ", paint(STRONG, "n"))
}
